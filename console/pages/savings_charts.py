"""The waterfall, and spend over time. A bar's `customdata` is where a click on it leads."""

from datetime import date
from typing import NamedTuple

from console.pages.charts import AXIS, LAYOUT, Figure
from console.pages.decisions import behind
from models_registry.money import Pico, dollars
from routing.ledger.queries import Period, Sums
from routing.ledger.waterfall import Waterfall

# For each bar: its label, what it is, and the kind of call that is behind it.
BARS = {
    "reference": ("Reference cost", "The same tokens at each call's reference model", "referenced"),
    "routing": ("Routing", "Answers from other models", "routed"),
    "caching": ("Caching", "Cached answers and prompts, less embeddings", "caching"),
    "escalations": ("Escalations", "Second answers after bad ones", "escalated"),
    "failed_attempts": ("Failed attempts", "Billed before a backup took over", "failed_over"),
    "classifier": ("Classifier", "Naming task classes", "classified"),
    "spend": ("Actual spend", "", "referenced"),
}
DOLLARS = AXIS | {"tickformat": "$,~r"}
DAY_MS = 86_400_000
EPOCH = date(1970, 1, 1)


class Step(NamedTuple):
    label: str
    meaning: str
    amount: Pico
    is_total: bool
    url: str

    @property
    def text(self) -> str:
        return ("+" if self.amount > 0 and not self.is_total else "") + dollars(self.amount)


def steps(amounts: Waterfall, period: Period) -> list[Step]:
    return [
        Step(label, meaning, getattr(amounts, name), kind == "referenced", behind(period, kind=kind))
        for name, (label, meaning, kind) in BARS.items()
    ]


def waterfall(bars: list[Step]) -> Figure:
    trace = {
        "type": "waterfall",
        "x": [bar.label.replace(" ", "<br>") for bar in bars],
        "y": [bar.amount / 1e12 for bar in bars],
        "measure": ["absolute", *["relative"] * (len(bars) - 2), "total"],
        "text": [bar.text for bar in bars],
        "customdata": [bar.url for bar in bars],
        "textposition": "outside",
        "textfont": {"color": "var(--text)"},
        "cliponaxis": False,
        "hoverinfo": "none",
        "connector": {"line": {"color": "var(--line-strong)", "width": 1}},
        "decreasing": {"marker": {"color": "var(--accent)"}},
        "increasing": {"marker": {"color": "var(--bad)"}},
        "totals": {"marker": {"color": "var(--neutral)"}},
    }
    layout = LAYOUT | {"xaxis": AXIS | {"showgrid": False}, "yaxis": DOLLARS, "showlegend": False}
    return {"data": [trace], "layout": layout}


def over_time(period: Period, days: dict[date, Sums]) -> Figure:
    def trace(name: str, measure: str, colour: str | list[str]) -> Figure:
        return {
            "type": "bar",
            "name": name,
            "x": [day.isoformat() for day in days],
            "y": [sums[measure] / 1e12 for sums in days.values()],
            "width": 0.7 * DAY_MS,
            "marker": {"color": colour},
            "customdata": [behind(Period(day, day)) for day in days],
            "hovertext": [dollars(sums[measure]) for sums in days.values()],
            "hovertemplate": "%{hovertext}",
        }

    gain_or_loss = ["var(--bad)" if sums["saving"] < 0 else "var(--accent)" for sums in days.values()]
    xaxis = AXIS | {
        "type": "date",
        "showgrid": False,
        "tickformat": "%-d %b",
        "dtick": DAY_MS * -(-period.days // 8),
        "range": [
            (day - EPOCH).days * DAY_MS + half
            for day, half in ((period.since, -DAY_MS / 2), (period.until, DAY_MS / 2))
        ],
    }
    layout = LAYOUT | {"xaxis": xaxis, "yaxis": DOLLARS, "barmode": "relative", "hovermode": "x unified"}
    traces = [trace("Spend", "cost", "var(--neutral)"), trace("Estimated saving", "saving", gain_or_loss)]
    return {"data": traces, "layout": layout}
