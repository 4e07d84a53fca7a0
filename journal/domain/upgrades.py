"""The one place that knows how earlier releases wrote their entries.

Stored bytes never change: an old body is brought up to date each time that it is read. A step takes a body of one
version and returns the next. It works on plain JSON, so that it goes on working when the event's class changes.
"""

from collections.abc import Callable, Mapping
from typing import Any

Body = Mapping[str, Any]

# By kind and the version that the step reads. The first release wrote no version, which counts as 1.
_STEPS: dict[tuple[str, int], Callable[[Body], Body]] = {}


def upgraded(kind: str, body: Body, written: int, wanted: int) -> Body:
    for version in range(written, wanted):
        body = _STEPS[kind, version](body)
    return body
