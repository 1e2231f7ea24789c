"""The history of scores as the REST API gives it."""

from typing import cast

from benchmark.trends.flags import open_flags
from benchmark.trends.history import Point, points
from console.api.documents import usd
from console.api.shapes import trends as shapes


def history(task_class: str, family: str) -> shapes.History:
    only = {name: value for name, value in (("task_class", task_class.lower()), ("family", family)) if value}
    return {
        "scores": [measurement(point) for point in points(**only)],
        "flags": [cast(shapes.OpenFlag, flag.facts()) for flag in open_flags().filter(**only)],
    }


def measurement(point: Point) -> shapes.Measurement:
    score = point.score
    return {
        "task_class": score.task_class,
        "model": score.family,
        "source": score.source,
        "suite_version": score.suite_version,
        "measured_on": score.measured_on,
        "run": score.run or None,
        "tasks": score.tasks,
        "measured_since": score.measured_since,
        "quality": score.quality,
        "lower_bound": point.lower_bound,
        "upper_bound": point.upper_bound,
        "latency_ms_p95": score.latency_ms_p95,
        "cost_per_success_usd": usd(point.cost_per_success),
        "hold": score.hold or None,
        "flags": [flag.kind for flag in point.flags],
    }
