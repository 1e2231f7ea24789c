"""One family's scores in one class over time: a line for each source, broken at each change of suite."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from html import escape
from itertools import pairwise
from typing import NamedTuple

from benchmark.trends.history import Point
from console.pages.charts import AXIS, LAYOUT, SYMBOLS, Figure, bar_line
from models_registry.models import Version
from models_registry.money import dollars
from routing.scoring.sentences import percent

COLOURS = {"own": "var(--accent)", "standard": "var(--info)", "published": "var(--muted)"}
NAMES = {"own": "Your tasks", "standard": "Standard suite", "published": "Published"}
LEAST_MARGIN = timedelta(4)


class Measure(NamedTuple):
    value: Callable[[Point], float | None]
    said: Callable[[Point], str]
    flag: str
    axis: Figure


QUALITY = Measure(
    lambda point: point.score.quality,
    lambda point: (
        f"{percent(point.score.quality)} of {point.score.tasks:,} tasks "
        f"({percent(point.lower_bound)} to {percent(point.upper_bound)})"
    ),
    "worse",
    {"tickformat": ".0%"},
)
LATENCY = Measure(
    lambda point: point.score.latency_ms_p95,
    lambda point: f"{point.score.latency_ms_p95:,.0f} ms",
    "slower",
    {"ticksuffix": " ms", "tickformat": ",~f", "rangemode": "tozero"},
)
COST = Measure(
    lambda point: None if point.cost_per_success is None else point.cost_per_success / 1e12,
    lambda point: dollars(point.cost_per_success or 0),
    "",
    {"tickformat": "$~r", "rangemode": "tozero"},
)


def over_time(
    measure: Measure, points: list[Point], versions: list[Version], bar: float | None = None
) -> Figure | None:
    lines: dict[tuple[str, str], list[Point]] = defaultdict(list)
    for point in points:
        if measure.value(point) is not None:
            lines[point.score.source, point.score.suite_version].append(point)
    if not lines:
        return None
    traces: list[Figure] = []
    for (source, _), line in lines.items():
        named = any(each["legendgroup"] == source for each in traces)
        traces.append(trace(measure, source, line) | {"showlegend": not named})
    days = [point.score.measured_on for point in points]
    marks = suite_changes(points) | {
        each.first_seen.date(): "New version" for each in versions if each.first_seen.date() >= days[0]
    }
    first, last = days[0], max([days[-1], *marks])
    margin = max((last - first) / 20, LEAST_MARGIN)
    span = {
        "type": "date",
        "range": [str(first - margin), str(last + margin)],
        "nticks": 7,
        "showgrid": False,
    }
    layout = LAYOUT | {
        "showlegend": measure is QUALITY,
        "margin": {"l": 60, "r": 24, "t": 36 if measure is QUALITY else 8, "b": 36},
        "xaxis": AXIS | span | {"tickformat": "%b %Y" if (last - first).days > 300 else "%-d %b"},
        "yaxis": AXIS | measure.axis,
        "shapes": [
            *map(upright, marks, marks.values(), strict=True),
            *([] if bar is None else [bar_line(bar)]),
        ],
    }
    return {"data": traces, "layout": layout}


def trace(measure: Measure, source: str, line: list[Point]) -> Figure:
    flagged = [any(flag.kind == measure.flag for flag in point.flags) for point in line]
    figure = {
        "type": "scatter",
        "name": NAMES[source],
        "legendgroup": source,
        "mode": "lines+markers",
        "x": [str(point.score.measured_on) for point in line],
        "y": [measure.value(point) for point in line],
        "line": {"color": COLOURS[source], "width": 1.5},
        "marker": {
            "symbol": SYMBOLS[source],
            "size": [12 if each else 8 for each in flagged],
            "color": ["var(--bad)" if each else COLOURS[source] for each in flagged],
            "opacity": 1,
            "line": {"width": 0},
        },
        "cliponaxis": False,
        "hoverinfo": "text",
        "hovertext": [
            f"{point.score.measured_on}<br>{measure.said(point)}"
            + (f"<br>Flagged as {measure.flag}" if each else "")
            for point, each in zip(line, flagged, strict=True)
        ],
    }
    return figure | {"error_y": intervals(line)} if measure is QUALITY else figure


def intervals(line: list[Point]) -> Figure:
    return {
        "array": [point.upper_bound - point.score.quality for point in line],
        "arrayminus": [point.score.quality - point.lower_bound for point in line],
        "color": "var(--neutral)",
        "thickness": 1,
        "width": 3,
    }


def suite_changes(points: list[Point]) -> dict[date, str]:
    """Each is marked halfway between the scores on its two sides."""
    marks = {}
    for source in NAMES:
        for old, new in pairwise(point.score for point in points if point.score.source == source):
            if old.suite_version != new.suite_version:
                marks[old.measured_on + (new.measured_on - old.measured_on) / 2] = (
                    f"Suite {new.suite_version}"
                )
    return marks


def upright(day: date, text: str) -> Figure:
    return {
        "type": "line",
        "x0": str(day),
        "x1": str(day),
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": "var(--neutral)", "width": 1, "dash": "dot"},
        "label": {
            "text": escape(text, False),
            "textposition": "start",
            "xanchor": "left",
            "yanchor": "bottom",
            "padding": 4,
            "font": {"size": 11},
        },
    }
