"""Lets every page say that the last verification failed."""

from django import template

from compliance.queries import integrity

register = template.Library()
register.simple_tag(integrity.last_verdict)
