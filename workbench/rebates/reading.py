"""The pages that change nothing."""

from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from access.queries import proposals
from intake.queries import quarantine
from journal.domain.time import to_us
from journal.queries import now, snapshot
from rebates.domain.documents import statements as documents
from rebates.domain.log_events import CorrectionProposed
from rebates.domain.terms import Version, in_force
from rebates.queries import figures, holds, partners, periods, volumes
from rebates.queries.terms import terms_of
from workbench.kit.guard import PageRequest, allow
from workbench.kit.paging import page_of
from workbench.rebates import downloads
from workbench.rebates.charts import progress_chart
from workbench.rebates.filters import HoldFilter, PostingFilter, StatementFilter
from workbench.rebates.forms import ReasonForm

SHOWN = 10


def tabbed(request: PageRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    waiting = {
        "held": holds.holds().count(),
        "quarantined": quarantine.of_rebates().count(),
        "corrections": proposals.pending(CorrectionProposed),
        "awaiting": periods.awaiting_approval().count(),
        "accruing": periods.deals_waiting(),
    }
    return render(request, f"rebates/{template}.html", {**waiting, **context})


@allow("read")
def partner_list(request: PageRequest) -> HttpResponse:
    page = page_of(request, partners.names(request.GET.get("name", "")))
    return tabbed(request, "partners", {"page": page, "partners": partners.described([r["name"] for r in page.rows])})


@allow("read")
def partner(request: PageRequest) -> HttpResponse:
    found = partners.named(request.GET.get("name", ""))
    page = page_of(request, periods.statements().filter(partner=found.name))
    context = {
        "partner": found,
        "standing": found.latest,
        "chart": found.latest and progress_chart(found.latest),
        "under": partners.directly_under(found.name),
        "page": page,
    }
    return render(request, "rebates/partner.html", context)


@allow("read")
def statement_list(request: PageRequest) -> HttpResponse:
    chosen = StatementFilter(request.GET, periods.statements())
    return tabbed(request, "statements", {"form": chosen.form, "page": page_of(request, chosen.rows())})


@allow("read")
def statement(request: PageRequest, statement_id: int) -> HttpResponse:
    with snapshot():
        found = periods.statement(statement_id)
        [standing], shown = partners.standings([found]), figures.of(found)
        closing = periods.closing_of(found.programme, found.period)
        late = periods.posted_since(closing, found.id)
        chosen = PostingFilter(request.GET, periods.postings(found.id))
        page = page_of(request, chosen.rows(), 25)
        running = volumes.of(found.id, found.programme, [posting.deal_row for posting in page.rows])
        summary, *tables = documents.overview(shown)
        context = {
            "statement": found,
            "places": shown.programme.places,
            "payable": shown.balance.payable,
            "summary": summary,
            "tables": tables,
            "standing": standing,
            "chart": progress_chart(standing),
            "closing": closing,
            "late": [(posting, None) for posting in late[:SHOWN]],
            "late_count": late.count(),
            "reason_form": ReasonForm(),
            "form": chosen.form,
            "page": page,
            "postings": [(posting, running.after.get(posting.deal_row)) for posting in page.rows],
            "crossings": running.crossings,
            "check_count": periods.checks(found.id).count(),
            "adjustments": periods.adjustments(found.id),
        }
        return render(request, "rebates/statement.html", context)


@allow("read")
def document(request: PageRequest, statement_id: int) -> HttpResponse:
    return downloads.statement(statement_id, request.GET.get("format", "pdf"))


@allow("read")
def payouts(request: PageRequest) -> HttpResponseBase:
    return downloads.payouts(request.GET, request.GET.get("format", "xlsx"))


@allow("read")
def check_list(request: PageRequest, statement_id: int) -> HttpResponse:
    found = periods.statement(statement_id)
    return render(
        request, "rebates/checks.html", {"statement": found, "page": page_of(request, periods.checks(found.id))}
    )


@allow("read")
def period_list(request: PageRequest) -> HttpResponse:
    return tabbed(request, "periods", {"page": page_of(request, periods.periods()), "now_us": to_us(now())})


@allow("read")
def programme_list(request: PageRequest) -> HttpResponse:
    now_us = to_us(now())
    found = [
        (in_force(history, now_us), _latest_first(history)) for _, history in sorted(terms_of().programmes.items())
    ]
    return tabbed(request, "programmes", {"programmes": found})


def _latest_first(history: list[Version]) -> list[tuple[Version, bool]]:
    """Each with whether a correction has taken its place."""
    return [(version, in_force(history, version.effective_us) != version) for version in reversed(history)]


@allow("read")
def held_list(request: PageRequest) -> HttpResponse:
    chosen = HoldFilter(request.GET, holds.holds())
    page = page_of(request, chosen.rows())
    context = {
        "causes": holds.by_cause()[:SHOWN],
        "page": page,
        "rows": holds.described(page.rows),
        "reason_form": ReasonForm(),
        "matching": chosen.rows().count(),
    }
    return tabbed(request, "held", context)


@allow("read")
def dismissed_list(request: PageRequest) -> HttpResponse:
    page = page_of(request, holds.dismissals())
    return tabbed(
        request, "dismissed", {"page": page, "rows": holds.described_dismissals(page.rows), "reason_form": ReasonForm()}
    )


@allow("read")
def deal(request: PageRequest) -> HttpResponse:
    deal_id = request.GET.get("id", "").strip()
    with snapshot():
        arrivals, postings = holds.history(deal_id)
        context = {
            "deal_id": arrivals[0].row.deal_id,
            "arrivals": arrivals,
            "postings": [(posting, None) for posting in postings],
            "places": terms_of().versions[postings[-1].version_id].programme.places if postings else 2,
            "explanation": volumes.explanation(postings),
        }
    return render(request, "rebates/deal.html", context)


@allow("read")
def export(request: PageRequest) -> StreamingHttpResponse:
    return downloads.exported(request.GET, request.GET.get("format", "csv"))
