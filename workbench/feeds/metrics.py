"""Prometheus metrics. They are read from the database and the broker, so any web process gives the same ones."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, SupportsFloat

from celery import current_app
from django.db.models import Count
from kombu.exceptions import KombuError
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError

from escalation.queries import cases, risk
from intake.domain.queues import QUEUES
from intake.queries import alerts, health, stalls
from journal import queries
from recon.domain import states
from recon.queries import books


def exposition() -> bytes:
    return generate_latest(_Metrics())


class _Metrics(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now, overview = queries.now(), health.overview()
        service, depths = stalls.service(now), _queue_depths()
        stopped = service.stopped_queues
        by_state = dict.fromkeys(states.NAMES.values(), 0)
        for letter, count in books.counts_by_state().items():
            by_state[states.NAMES[letter]] += count
        by_class = cases.still_open().values_list("kind", "tier").annotate(Count("id"))
        exposure = risk.state("venue")
        feeds = [((feed.venue, feed.side, feed.source), feed) for feed in overview.feeds]
        source = ["venue", "side", "source"]

        yield _single("lag_seconds", "Age of the oldest batch not yet folded.", overview.backlog.lag.total_seconds())
        yield _single("backlog_rows", "Rows stored but not yet folded.", overview.backlog.rows)
        yield _gauge("fills", "Fills by state, such as waiting.", ["state"], by_state.items())
        yield _gauge("open_exceptions", "Open exceptions.", ["class", "tier"], by_class)
        yield _single("overdue_exceptions", "Past their deadline.", cases.still_open().filter(due_at__lte=now).count())
        for name in ("gross_value", "net_cash"):
            rows = [(row["venue"], row["currency"] or "", row[name]) for row in exposure]
            yield _gauge(f"risk_{name}", "Of the open exceptions.", ["venue", "currency"], rows)
        yield _single("writes_failing", "Whether a write has failed lately.", service.writes_failing)
        yield _single("broker_up", "Whether the broker answers.", depths is not None)
        yield _gauge("queue_depth", "Messages in the broker.", ["queue"], (depths or {}).items())
        yield _gauge("queue_up", "Whether a worker answers.", ["queue"], [(q, q not in stopped) for q in QUEUES])
        quiet = [(*labels, (now - feed.heard_at).total_seconds()) for labels, feed in feeds if feed.heard_at]
        yield _gauge("feed_quiet_seconds", "Time since a feed was heard.", source, quiet)
        yield _gauge("feed_outage", "Whether it is in an outage.", source, [(*k, f.state != "live") for k, f in feeds])
        yield _single("missed_statements", "Statements past their deadline.", len(overview.missed))
        yield _single("set_aside", "Orders, venues and files set aside.", health.count_set_aside())
        yield _single("undelivered_alerts", "Deliveries in the outbox.", alerts.undelivered())


def _single(name: str, meaning: str, value: SupportsFloat) -> GaugeMetricFamily:
    return _gauge(name, meaning, [], [(value,)])


def _gauge(name: str, meaning: str, labels: Sequence[str], rows: Iterable[Sequence[Any]]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"tieout_{name}", meaning, labels=labels)
    for *values, number in rows:
        gauge.add_metric(values, float(number))
    return gauge


def _queue_depths() -> dict[str, int] | None:
    try:
        with current_app.connection_for_read() as connection:
            channel = connection.ensure_connection(max_retries=0).default_channel
            return {queue: channel.queue_declare(queue).message_count for queue in QUEUES}
    except (KombuError, RedisError, OSError):
        return None
