import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from benchmark.models import Task, TaskSet
from benchmark.results.league import League
from console.accounts.roles import OPERATORS, READERS
from console.actions import tasks as actions
from console.pages.access import Visit, allow
from console.pages.charts import quality_against_cost, with_plotly
from console.pages.flow import confirm


@allow(READERS)
@with_plotly
def index(request: HttpRequest) -> HttpResponse:
    league = League()
    if not league.classes:
        return render(request, "benchmark/league.html")
    asked = request.GET.get("class")
    table = league.table(asked if asked in league.classes else league.classes[0])
    figure = quality_against_cost(table)
    has_own_tasks = Task.of(TaskSet.OWN).filter(task_class=table.task_class).exists()
    context = {
        "classes": league.classes,
        "table": table,
        "unscored": "" if asked in league.classes else asked,
        "figure": figure and json.dumps(figure),
        "task_set": TaskSet.OWN if has_own_tasks else TaskSet.STANDARD,
        "orphaned": not has_own_tasks and any(row.stored.source == TaskSet.OWN for row in table.rows),
    }
    return render(request, "benchmark/league.html", context)


@allow(OPERATORS, write=OPERATORS)
def discard(request: Visit, task_class: str) -> HttpResponse:
    return confirm(
        request,
        f"Discard your own scores in {task_class}?",
        "Scores on the standard suite and published figures will route this class again.",
        "Discard",
        lambda: actions.discard_own_scores(request.user.email, task_class),
        f"Discarded your own scores in {task_class}.",
        "league",
    )
