from typing import Any

from django import forms
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from escalation.models import Case
from escalation.queries import positions
from journal import queries
from journal.errors import Missing
from journal.models import Batch
from recon.domain.positions.findings import book_id_of
from recon.models import Position
from recon.queries.positions import Records
from workbench.kit.forms import cleaned
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of

_SHOWING = {"": Q(), "differing": ~Q(rest=0) | ~Q(explained=0), "unexplained": ~Q(rest=0)}


class PositionFilter(forms.Form):
    clearer = forms.CharField(required=False)
    account = forms.CharField(required=False)
    symbol = forms.CharField(required=False)
    show = forms.ChoiceField(
        required=False, choices=[("", "All"), ("differing", "Those that differ"), ("unexplained", "Unexplained")]
    )

    def positions(self) -> QuerySet[Position]:
        asked = cleaned(self)
        wanted = {"clearer": asked["clearer"], "account": asked["account"], "symbol__icontains": asked["symbol"]}
        found = Position.objects.filter(
            _SHOWING[asked["show"]], **{name: value for name, value in wanted.items() if value}
        )
        return positions.in_order(found)


@allow("read")
def position_list(request: PageRequest) -> HttpResponse:
    form = PositionFilter(request.GET)
    with queries.snapshot():
        page = page_of(request, form.positions())
        still_open = positions.exceptions_on([row.id for row in page.rows]).filter(status=Case.Status.OPEN)
        case_ids = {book_id_of(case.book_id): case.id for case in still_open}
        statements = (
            Position.objects.values("clearer", "date", "opening_date", "from_firm")
            .annotate(count=Count("id"), unexplained=Count("id", filter=~Q(rest=0)))
            .order_by("clearer", "date")
        )
        context = {
            "form": form,
            "page": page,
            "rows": [(row, case_ids.get(row.id)) for row in page.rows],
            "statements": list(statements),
            "uncompared": Records().firms_uncompared(),
        }
    return render(request, "positions/positions.html", context)


@allow("read")
def position_page(request: PageRequest, position_id: int) -> HttpResponse:
    with queries.snapshot():
        position = Position.objects.filter(id=position_id).first()
        if position is None:
            raise Missing("Neither record has that position any longer.")
        workings = positions.workings(position)
        batch_ids = [
            *(batch_id for batch_id, _, _ in workings.files),
            *(row["batch_id"] for row in workings.adjustments),
        ]
        batches = Batch.objects.in_bulk(filter(None, batch_ids))
        context: dict[str, Any] = {
            "position": position,
            "workings": workings,
            "files": [(batches[batch_id], is_firms, day) for batch_id, is_firms, day in workings.files],
            "adjustments": [(row, batches.get(row["batch_id"])) for row in workings.adjustments],
            "explaining": Case.objects.filter(id__in=(position.explained_by or "").split()).order_by("id"),
            "cases": positions.exceptions_on([position.id]),
        }
        return render(request, "positions/position.html", context)


urlpatterns = [
    path("positions/", position_list, name="positions"),
    path("positions/<int:position_id>/", position_page, name="position"),
]
