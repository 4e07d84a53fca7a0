"""Times every page and endpoint that a person can read, on a large day with many open exceptions.

Requests go through the whole Django stack, against the real database, so the figures leave out only the network and the
web server. Each address is first asked of a web process that has served nothing, and then many times of another.
"""

import multiprocessing
import os
import statistics
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from random import Random
from typing import Any

from benchmarks import incident
from benchmarks.harness import timed
from benchmarks.worked_home import add_options, worked_home

TARGET_MS = 100
# A slow address gets fewer requests, so that it cannot hold up the run.
SECONDS_FOR_EACH = 3


@dataclass(frozen=True)
class Answer:
    ms: float
    queries: int
    is_download: bool


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--requests", type=int, default=20, help="for each address")
    parser.add_argument("--only", default="", help="time only the addresses that contain this")
    parser.add_argument("--incident", type=int, default=10_000, help="the size of the incident to decide; 0 for none")
    options = parser.parse_args()
    with worked_home(options.fills, options.seed, options.home) as home:
        home.set_up_django()
        report(options.seed, options.requests, options.only, options.incident)


def report(seed: int, requests: int, only: str = "", incident_size: int = 0) -> None:
    import_module("tieout.wsgi")  # It prepares a web process.
    from access.queries.people import account_named
    from benchmarks.addresses import READER, addresses
    from escalation.queries import cases
    from recon.models import ChildFill

    client = _client()
    client.force_login(account_named(READER))
    print(f"Seed {seed}: {ChildFill.objects.count():,} fills, {cases.still_open().count():,} open exceptions.\n")
    print("| Address | First ms | p50 ms | p95 ms | Queries |\n|---|--:|--:|--:|--:|")
    wanted = [(label, urls) for label, urls in addresses(Random(seed), requests + 2) if only in label]
    firsts, p95s = [], {}
    for label, first, answers in _in_web_processes(client.cookies, wanted):
        times_ms = sorted(answer.ms for answer in answers)
        p95 = times_ms[-1 - len(times_ms) // 20]
        queries = "-".join(map(str, sorted({pick(answer.queries for answer in answers) for pick in (min, max)})))
        figures = f"{first.ms:.0f} | {statistics.median(times_ms):.0f} | {p95:.0f} | {queries}"
        print(f"| `{label}`{' (a download)' * first.is_download} | {figures} |", flush=True)
        if not first.is_download:
            firsts.append(first.ms)
            p95s[label] = p95
    slow = [f"`{label}` {ms:.0f}" for label, ms in sorted(p95s.items(), key=lambda each: -each[1]) if ms >= TARGET_MS]
    print(f"\nDownloads aside, {len(p95s) - len(slow)} of {len(p95s)} addresses are under {TARGET_MS} ms at p95.")
    print(f"The others: {', '.join(slow) or 'none'}.")
    if firsts:
        print(f"A process's first view: median {statistics.median(firsts):.0f} ms, longest {max(firsts):.0f} ms.")
    if incident_size:
        incident.report(client, incident_size, venue=f"LATE{seed}")


def _in_web_processes(cookies: Any, wanted: list[tuple[str, list[str]]]) -> Iterator[tuple[str, Answer, list[Answer]]]:
    os.environ["POLARS_MAX_THREADS"] = "1"  # As `tieout web` sets it.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["tieout.wsgi", "django.test", "benchmarks.harness"])
    with processes.Pool(1) as busy_process:
        for label, urls in wanted:
            with processes.Pool(1) as new_process:
                first = new_process.apply(measure, (cookies, urls[0]))
            yield label, first, busy_process.apply(_repeat, (cookies, urls[1:]))


def _repeat(cookies: Any, urls: list[str]) -> list[Answer]:
    """The first only warms the process."""
    answers: list[Answer] = []
    for url in urls:
        answers.append(measure(cookies, url))
        if sum(answer.ms for answer in answers[1:]) > SECONDS_FOR_EACH * 1000:
            break
    return answers[1:]


def measure(cookies: Any, url: str) -> Answer:
    from django.db import connection

    asked = []

    def count(execute: Any, *arguments: Any) -> Any:
        asked.append(arguments[0])
        return execute(*arguments)

    client = _client()
    client.cookies = cookies
    with connection.execute_wrapper(count), timed() as timing:
        response = client.get(url)
        response.getvalue()
    if response.status_code >= 400:
        raise RuntimeError(f"{url} answered {response.status_code}.")
    return Answer(timing.seconds * 1000, len(asked), response.streaming)


@cache
def _client() -> Any:
    """With its middleware loaded, as a web server's is before its first request."""
    from django.test import Client

    client = Client(headers={"Host": "localhost"})
    client.handler.load_middleware()
    return client


if __name__ == "__main__":
    main()
