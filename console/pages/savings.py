import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.accounts.roles import READERS
from console.actions.payback import payback
from console.pages import savings_charts
from console.pages.access import allow
from console.pages.charts import with_plotly
from console.pages.decisions import LABELS, behind
from console.pages.forms.ranges import range_of
from routing.ledger import queries
from routing.ledger.search import BLANK, DIMENSIONS
from routing.ledger.waterfall import Waterfall

MOST_ROWS = 50


@allow(READERS)
@with_plotly
def index(request: HttpRequest) -> HttpResponse:
    days = range_of(request.GET)
    period, by = days.period, request.GET.get("by", "")
    by = by if by in DIMENSIONS else DIMENSIONS[0]
    totals, groups = queries.totals(period), queries.breakdown(period, by)
    waterfall = Waterfall.of(totals)
    steps = savings_charts.steps(waterfall, period)
    rows = sorted(groups.items(), key=lambda group: -group[1]["cost"])[:MOST_ROWS]
    context = {
        "range": days,
        "period": period,
        "totals": totals,
        "calls": behind(period),
        "steps": steps,
        "unreferenced": totals["decisions"] - totals["referenced"],
        "unreferenced_cost": totals["cost"] - waterfall.spend,
        "share_saved": totals["saving"] / waterfall.reference if waterfall.reference else None,
        "payback": payback(period),
        "waterfall": json.dumps(savings_charts.waterfall(steps)),
        "over_time": json.dumps(savings_charts.over_time(period, queries.by_day(period, "cost", "saving"))),
        "by": by,
        "billing": by in ("model", "provider"),
        "dimensions": {name: LABELS[name] for name in DIMENSIONS},
        "rows": [(value, sums, behind(period, **{by: value or BLANK})) for value, sums in rows],
        "rows_left_out": len(groups) - len(rows),
    }
    return render(request, "savings/index.html", context)
