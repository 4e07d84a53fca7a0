from itertools import islice

from django.http import HttpResponseBase
from django.shortcuts import render

from compliance.queries import reports
from workbench.compliance.forms import ReportForm, unanswered
from workbench.kit.downloads import download
from workbench.kit.guard import PageRequest, allow

ROWS_SHOWN = 100


@allow("read")
def report(request: PageRequest, name: str = "ageing") -> HttpResponseBase:
    form, chosen = ReportForm(request.GET), reports.named(name)
    if (asked := form.asked_or_shown(request)) is None:
        return unanswered(request, form, "Reports")
    scope = reports.Scope(**asked)
    if format := request.GET.get("as"):
        return download(lambda: chosen.table(scope), name, format)
    rows = list(islice(chosen.rows(scope), ROWS_SHOWN + 1))
    context = {
        "form": form,
        "reports": reports.REPORTS,
        "report": chosen,
        "headings": [(column.removesuffix("_seconds"), kind) for column, kind in chosen.columns.items()],
        "rows": [list(zip(chosen.columns.values(), row, strict=True)) for row in rows[:ROWS_SHOWN]],
        "is_cut": len(rows) > ROWS_SHOWN,
    }
    return render(request, "compliance/report.html", context)
