from django import template

from intake.kinds import KINDS
from journal.models import Batch
from workbench.files.wording import for_page

register = template.Library()
register.filter(for_page)


@register.filter
def file_kind(batch: Batch) -> str:
    return KINDS[batch.details["kind"]].label


@register.filter
def file_contents(batch: Batch) -> str:
    return KINDS[batch.details["kind"]].contents(batch.details)
