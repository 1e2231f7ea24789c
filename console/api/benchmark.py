"""League tables, runs and estimates as the REST API, MCP and `--json` give them."""

from typing import cast

from benchmark import suite
from benchmark.models import Run
from benchmark.results import league, review
from benchmark.runs.estimate import Estimate
from benchmark.trends.models import Trigger
from console.api.documents import Document, key, usd
from console.api.shapes import benchmark as shapes

LATEST_RUNS = 10
COLUMNS = (
    *("task_class", "bar", "model", "source", "verdict", "counts", "picked", "quality", "lower_bound"),
    *("upper_bound", "tasks", "more_tasks", "cost_per_success_usd", "cost_per_task_usd", "on_frontier"),
    *("latency_ms_p95", "input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens"),
    *("suite_version", "measured_on", "age_days", "explanation"),
    *("reported_pass_rate", "reports", "reported_below_bar"),
)


def overview(task_class: str) -> shapes.Benchmark:
    return {
        "suite_version": suite.VERSION,
        "classes": [table(found) for found in league.League().tables(task_class)],
        "runs": [run(found) for found in Run.objects.all()[:LATEST_RUNS]],
    }


def table(found: league.Table) -> shapes.LeagueTable:
    decision = found.decision
    return {
        "task_class": found.task_class,
        "bar": found.bar,
        "baseline": key(found.baseline),
        "picked": key(decision.chosen) if decision else None,
        "sentence": decision.sentence if decision else None,
        "rows": [row(each) for each in found.rows],
        **reported(found.reported),
    }


def reported(found: league.Reported) -> shapes.Reported:
    return {"reported_pass_rate": found.rate, "reports": found.reports, "reported_below_bar": found.below_bar}


def row(found: league.Row) -> shapes.LeagueRow:
    score = found.stored
    return {
        "model": score.family,
        "models": [model.id for model in found.models],
        "source": score.source,
        "verdict": found.verdict,
        "explanation": found.explanation,
        "counts": found.counts,
        "picked": found.picked,
        "quality": score.quality,
        "lower_bound": found.lower_bound,
        "upper_bound": found.upper_bound,
        "tasks": score.tasks,
        "more_tasks": found.more_tasks,
        "cost_per_success_usd": usd(found.cost_per_success),
        "cost_per_task_usd": usd(found.cost_per_task),
        "on_frontier": found.on_frontier,
        "latency_ms_p95": score.latency_ms_p95,
        "tokens": score.tokens,
        "suite_version": score.suite_version,
        "measured_on": score.measured_on,
        "age_days": found.age_days,
        **reported(found.reported),
    }


def flat_rows(tables: list[league.Table]) -> list[Document]:
    return [
        {"task_class": found.task_class, "bar": found.bar, **row(each)}
        | {f"{name}_tokens": mean for name, mean in each.stored.tokens.items()}
        for found in tables
        for each in found.rows
    ]


def run(found: Run) -> shapes.Run:
    order = found.order
    return {
        "id": found.pk,
        "status": found.status,
        "plan": order.plan,
        "tasks": order.task_set,
        "models": order.models,
        "judge": order.judge,
        "cap_usd": usd(order.cap),
        "spent_usd": usd(found.spent),
        "calls": found.calls,
        "started_at": found.created_at,
        "why": [each.sentence for each in Trigger.objects.filter(renewal__run=found)],
        "ended_at": found.ended_at,
        "notes": found.notes,
        "classes": [outcome(each) for each in found.report],
        "reviews": [
            {
                "task_class": each.task_class,
                "state": each.state,
                "sample": len(each.sample),
                "reviewed": len(each.reviewed),
                "agreement": each.agreement,
            }
            for each in review.reviews_of(found)
        ],
    }


def outcome(stored: Document) -> shapes.ClassOutcome:
    still_open: list[shapes.OpenQuestion] = [
        {"model": each["model"], "more_tasks": each["more_tasks"], "cost_usd": usd(each["cost"])}
        for each in stored["open"]
    ]
    return cast(shapes.ClassOutcome, {**stored, "open": still_open})


def estimate(found: Estimate) -> Document:
    return {
        "status": "refused" if found.refusal else "estimated",
        "cap_usd": usd(found.order.cap),
        "estimate_usd": usd(found.cost),
        "least_cap_usd": usd(found.least_cap),
        "attempts": found.attempts,
        "providers": found.providers,
        "notes": found.notes,
    }
