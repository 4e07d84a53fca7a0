from collections import defaultdict

from intake.domain import statements
from recon.domain.sources import Venue
from recon.models import ReportedDay
from recon.queries.stored import View


def owed() -> list[statements.Owed]:
    """The statements that have yet to come, the most pressing first."""
    view, reports = View.at(), defaultdict(list)
    for report in view.reports(ReportedDay.objects.values_list("venue", flat=True).distinct()):
        reports[report.venue].append(report)
    found = [item for name in reports for item in statements.owed(Venue(name, view.settings, reports[name], []))]
    return sorted(found, key=lambda item: (item.due_us, item.label, item.day))
