"""The filters that pages and the API share."""

from typing import Any

import django_filters as filters
from django.db.models import QuerySet

from rebates.domain.terms import Cause
from rebates.models import Posting, Statement
from workbench.kit.forms import choices, cleaned


class Strict(filters.FilterSet):
    def rows(self) -> Any:
        cleaned(self.form)
        return self.qs


class StatementFilter(Strict):
    partner = filters.CharFilter(label="Partner", lookup_expr="iexact")
    programme = filters.CharFilter(label="Programme", lookup_expr="iexact")
    period = filters.CharFilter(label="Period", lookup_expr="iexact")
    state = filters.ChoiceFilter(
        label="State", method="in_state", empty_label="Any", choices=choices(("open", "closed", "awaiting-approval"))
    )

    def in_state(self, rows: QuerySet[Statement], _: str, state: str) -> QuerySet[Statement]:
        return rows.exclude(unapproved=0) if state == "awaiting-approval" else rows.filter(closed=state == "closed")


class PostingFilter(Strict):
    kind = filters.ChoiceFilter(label="Kind", empty_label="Any", choices=Posting.Kind.choices)
    deal_id = filters.CharFilter(label="Deal", lookup_expr="iexact")
    check = filters.NumberFilter("check_id", label="Check", max_value=2**62, min_value=0, decimal_places=0)


class HoldFilter(Strict):
    cause = filters.ChoiceFilter(label="Cause", empty_label="Any", choices=choices(Cause))
    detail = filters.CharFilter(label="Detail", lookup_expr="iexact")
