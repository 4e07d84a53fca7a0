from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from rest_framework.request import Request

from intake.queries import clocks, feeds, health, stalls
from journal import queries
from journal.errors import Refused
from workbench.feeds import metrics
from workbench.kit.api.base import Guarded
from workbench.kit.charts import Chart, Series
from workbench.kit.guard import PUBLIC, PageRequest, allow

OUTAGES_SHOWN = 10


@allow(PUBLIC)
def healthz(request: HttpRequest) -> HttpResponse:
    """A stall fails only the strict check, as a load balancer must go on serving the page that says so."""
    try:
        service = stalls.service(queries.now())
    except (OperationalError, InterfaceError, Refused):
        return JsonResponse({"status": "down", "database": False}, status=503)
    answer = {
        "status": "ok" if service.is_well else "degraded",
        "database": True,
        "stopped_queues": list(service.stopped_queues),
        "behind": service.is_behind,
        "writes_failing": service.writes_failing,
    }
    return JsonResponse(answer, status=503 if not service.is_well and "strict" in request.GET else 200)


@extend_schema(exclude=True)
class Metrics(Guarded):
    needs = {"GET": "read"}

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(metrics.exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


@allow("read")
def banner(request: PageRequest) -> HttpResponse:
    return render(request, "feeds/banner.html")


@allow("read")
def feed_health(request: PageRequest) -> HttpResponse:
    overview = health.overview()
    venues = [clock.venue for clock in overview.clocks]
    venue = request.GET.get("venue") or next(iter(venues), None)
    context = {
        "health": overview,
        "outages": feeds.recent_outages(OUTAGES_SHOWN),
        "venue": venue,
        "skew": _skew_chart(venue) if venue in venues else None,
    }
    return render(request, "feeds/feeds.html", context)


def _skew_chart(venue: str) -> Chart | None:
    pairs = clocks.skew(venue)
    series = [
        Series("Venue's time less the firm's", [(at, skew / 1000) for at, skew, _ in pairs], "points"),
        Series("Window, late", [(at, window / 1000) for at, _, window in pairs], "step", "muted"),
        Series("Window, early", [(at, -window / 1000) for at, _, window in pairs], "step", "muted"),
    ]
    return Chart(f"Observed skew of {venue} against its window", series, unit="ms", height=240) if pairs else None


urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", Metrics.as_view(), name="metrics"),
    path("feeds/", feed_health, name="feeds"),
    path("feeds/banner/", banner, name="service-banner"),
]
