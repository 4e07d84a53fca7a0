from datetime import date, datetime

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from escalation.queries import risk
from intake.queries import quarantine
from journal import queries as journal
from journal.domain.time import DAY_US, HOUR_US, day_start_us, to_us
from journal.errors import Refused
from workbench.kit.charts import Chart, Series
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import Page
from workbench.today import queries

CHART_HEIGHT = 150


def asked_day(request: HttpRequest) -> date | None:
    try:
        return date.fromisoformat(text) if (text := request.GET.get("day")) else None
    except ValueError:
        raise Refused("A day is written like 2026-06-03.") from None


@allow("read")
def today(request: PageRequest) -> HttpResponse:
    now = journal.now()
    state = queries.today(now, asked_day(request))
    currency = request.GET.get("currency", state.risk[0]["currency"] if state.risk else None) or None
    context = {
        "today": state,
        "is_today": state.day == now.date(),
        "currency": currency,
        "quarantined": quarantine.still_quarantined().count(),
        "volume": _volume(state),
        "exposure": _exposure(state, currency, now) if state.risk else None,
    }
    return render(request, "today/today.html", context)


def _volume(state: queries.Today) -> Chart | None:
    if not state.hours:
        return None
    hours = [(hour_us + HOUR_US // 2, fills) for hour_us, fills in state.hours.items()]
    # Empty points at both ends keep the outer bars whole.
    margins = [(min(state.hours), None), (max(state.hours) + HOUR_US, None)]
    series = [
        Series("Fills", [*margins, *((at_us, fills.live) for at_us, fills in hours)], "bars"),
        Series(
            "Not tied out", [(at_us, fills.live - fills.by_state["matched"]) for at_us, fills in hours], "bars", "warn"
        ),
    ]
    return Chart("Fills in each hour", series, height=CHART_HEIGHT)


def _exposure(state: queries.Today, currency: str | None, now: datetime) -> Chart:
    start_us = min(state.hours, default=day_start_us(state.day))
    # The latest day runs on to the present, so that its line ends at the figure in the table.
    end_us = day_start_us(state.day) + DAY_US if state.next_day else max(to_us(now), start_us + HOUR_US)
    series = Series("Gross value", queries.exposure(currency, start_us, end_us), "area", "warn")
    return Chart("Gross value in exceptions over time", [series], currency or "", height=CHART_HEIGHT)


@allow("read")
def risk_state(request: PageRequest) -> HttpResponse:
    lines = sorted(risk.state("venue", "symbol"), key=lambda line: (line["currency"] or "", -line["gross_value"]))
    found = Paginator(lines, 100).get_page(request.GET.get("page"))
    before, after = f"?page={found.number - 1}", f"?page={found.number + 1}"
    page = Page(list(found), before if found.has_previous() else None, after if found.has_next() else None)
    return render(request, "today/risk.html", {"page": page})


urlpatterns = [
    path("", today, name="today"),
    path("risk/", risk_state, name="risk"),
]
