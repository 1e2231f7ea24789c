"""Plotly figures. Colours are the names of CSS tokens, which `charts.js` looks up."""

from html import escape
from typing import Any

from django.conf import settings
from django.views.decorators.csp import csp_override

from benchmark.results.league import Row, Table
from models_registry.money import dollars
from routing.scoring.sentences import percent

Figure = dict[str, Any]

TASKS_ON_THE_AXIS = 1000
MOST_LABELS = 12
SYMBOLS = {"own": "circle", "standard": "diamond", "published": "square"}
COLOURS = {
    "proven": "var(--good)",
    "unproven": "var(--warn)",
    "below_bar": "var(--bad)",
    "no_bar": "var(--info)",
}
AXIS = {"gridcolor": "var(--line)", "zeroline": False, "automargin": True, "fixedrange": True}
LAYOUT = {
    "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1.02, "yanchor": "bottom"},
    "margin": {"l": 60, "r": 24, "t": 36, "b": 48},
    "font": {"color": "var(--muted)", "size": 12},
    "paper_bgcolor": "var(--surface)",
    "plot_bgcolor": "var(--surface)",
    "hoverlabel": {
        "bgcolor": "var(--raised)",
        "bordercolor": "var(--line)",
        "font": {"color": "var(--text)"},
    },
}

# Plotly needs inline styles.
with_plotly = csp_override(settings.SECURE_CSP | {"style-src": ["'self'", "'unsafe-inline'"]})


def quality_against_cost(table: Table) -> Figure | None:
    rows = [row for row in table.rows if row.cost_per_task is not None]
    if not rows:
        return None
    frontier = sorted((row for row in rows if row.on_frontier), key=cost)
    line = {"color": "var(--accent)", "width": 1.5, "shape": "hv"}
    traces = [
        {"type": "scatter", "name": "Frontier", "mode": "lines", "line": line, "hoverinfo": "skip"}
        | at(frontier)
    ]
    for source in SYMBOLS:
        if points := [row for row in rows if row.stored.source == source]:
            traces.append(markers(source, points, crowded=len(rows) > MOST_LABELS))
    costs = [cost(row) for row in rows]
    wide = min(costs) > 0 and max(costs) > 20 * min(costs)
    scale = (
        {"type": "log", "dtick": "D2", "tickformat": "$~r"}
        if wide
        else {"range": [0, 1.15 * max(costs) or 1], "tickprefix": "$"}
    )
    layout = LAYOUT | {
        "xaxis": AXIS | scale | {"title": {"text": f"Cost of {TASKS_ON_THE_AXIS:,} tasks"}},
        "yaxis": AXIS | {"title": {"text": "Quality"}, "tickformat": ".0%"},
        "shapes": [] if table.bar is None else [bar_line(table.bar)],
    }
    return {"data": traces, "layout": layout}


def cost(row: Row) -> float:
    return (row.cost_per_task or 0) * TASKS_ON_THE_AXIS / 1e12


def at(rows: list[Row]) -> Figure:
    return {"x": [cost(row) for row in rows], "y": [row.stored.quality for row in rows]}


def markers(source: str, rows: list[Row], crowded: bool) -> Figure:
    labelled = [row.counts and (row.on_frontier or row.picked or not crowded) for row in rows]
    return at(rows) | {
        "type": "scatter",
        "name": source.capitalize(),
        "mode": "markers+text",
        # Plotly reads a little HTML in its labels.
        "text": [
            escape(row.stored.family, False) if shown else ""
            for row, shown in zip(rows, labelled, strict=True)
        ],
        "textposition": "top right",
        "textfont": {"color": "var(--text)"},
        "cliponaxis": False,
        "hoverinfo": "text",
        "hovertext": [
            f"{escape(row.stored.family, False)}<br>{percent(row.stored.quality)} of "
            f"{row.stored.tasks:,} tasks, {dollars(row.cost_per_task or 0)} each"
            for row in rows
        ],
        "marker": {
            "symbol": SYMBOLS[source],
            "size": [14 if row.picked else 9 for row in rows],
            "color": [COLOURS.get(row.verdict if row.counts else "", "var(--line-strong)") for row in rows],
        },
        "error_y": {
            "array": [row.upper_bound - row.stored.quality for row in rows],
            "arrayminus": [row.stored.quality - row.lower_bound for row in rows],
            "color": "var(--line-strong)",
            "thickness": 1,
            "width": 3,
        },
    }


def bar_line(bar: float) -> Figure:
    return {
        "type": "line",
        "name": f"Bar, {percent(bar)}",
        "showlegend": True,
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": bar,
        "y1": bar,
        "line": {"color": "var(--muted)", "width": 1, "dash": "dash"},
    }
