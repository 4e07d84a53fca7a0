"""Descriptions of charts over time, which the chart tag hands to static/js/charts.js."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import cycle
from typing import Any, Literal

TONES = ("accent", "warn", "teal", "good", "bad", "muted")

Moment = datetime | int  # A whole number is microseconds since the epoch.


@dataclass(frozen=True)
class Series:
    label: str
    points: Sequence[tuple[Moment, Decimal | float | None]]
    shape: Literal["line", "step", "area", "bars", "points", "dashed"] = "line"
    tone: str = ""


@dataclass(frozen=True)
class Chart:
    """`label` is read to those who cannot see the chart. `spans` are stretches of time to shade."""

    label: str
    series: Sequence[Series]
    unit: str = ""
    spans: Sequence[tuple[Moment, Moment]] = ()
    height: int = 180

    def description(self) -> dict[str, Any]:
        values = [{_seconds(moment): value for moment, value in series.points} for series in self.series]
        times = sorted({time for by_time in values for time in by_time})
        return {
            "times": times,
            "unit": self.unit,
            "height": self.height,
            "spans": [[_seconds(start), _seconds(end)] for start, end in self.spans],
            "series": [
                {
                    "label": series.label,
                    "shape": series.shape,
                    "tone": series.tone or tone,
                    "values": [None if (value := by_time.get(time)) is None else float(value) for time in times],
                }
                for series, by_time, tone in zip(self.series, values, cycle(TONES))
            ],
        }


def _seconds(moment: Moment) -> float:
    return moment / 1e6 if isinstance(moment, int) else moment.timestamp()
