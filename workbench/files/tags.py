from django import template

from intake.kinds import KINDS
from journal.models import Batch

register = template.Library()


@register.filter
def file_kind(batch: Batch) -> str:
    return KINDS[batch.details["kind"]].label


@register.filter
def file_contents(batch: Batch) -> str:
    return KINDS[batch.details["kind"]].contents(batch.details)
