from typing import NamedTuple

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from benchmark.models import Candidate, Replay, Step
from benchmark.replay.cases import Case
from benchmark.replay.report import Report, reports_of
from benchmark.replay.texts import Said, said_in
from benchmark.replay.verdict import Finding
from benchmark.runs import progress
from console.accounts.roles import OPERATORS, READERS
from console.actions import replays as actions
from console.pages.access import Visit, allow
from console.pages.flow import posted
from console.pages.forms.replays import JudgementForm, ReplayForm, check_fields
from console.pages.prompts import passages, shown
from console.pages.runs import estimate_or_start

WORST_SHOWN = 3
PAGE_SIZE = 20


class Pair(NamedTuple):
    """A step laid out for a person to read."""

    step: Step
    prompt: list[tuple[str, str]]
    said: Said
    checks: list[tuple[str, str]]
    last_turn: tuple[str, str]


def pair_of(step: Step, agent: str) -> Pair | None:
    """None if its text has gone."""
    case = Case(agent, step.call, step.task)
    if not (said := said_in(step, agent)) or not case.body:
        return None
    prompt, golden = passages(case.body), shown(step.task).checks if step.task else []
    return Pair(step, prompt, said, golden, prompt[len(case.body["messages"]) - 1])


def pairs_of(step_ids: list[int], agent: str) -> list[Pair]:
    steps = Step.objects.select_related("call", "task").in_bulk(step_ids)
    return [pair for pk in step_ids if (pair := pair_of(steps[pk], agent))]


def plotted(finding: Finding) -> dict[str, str] | None:
    """Where the interval, the margin and zero lie along the width of their picture."""
    if not finding.interval:
        return None
    marks = finding.interval._asdict() | {"margin": -finding.margin, "zero": 0}
    reach = 1.15 * max(map(abs, marks.values()))
    return {name: f"{50 + 50 * value / reach:.1f}%" for name, value in marks.items()}


@allow(OPERATORS, write=OPERATORS)
def new(request: Visit) -> HttpResponse:
    return estimate_or_start(request, ReplayForm(posted(request), request.GET), "replays/new.html", "replay")


@allow(READERS)
def detail(request: Visit, pk: int) -> HttpResponse:
    replay = get_object_or_404(Replay.objects.select_related("run"), pk=pk)
    run, may_read = replay.run, request.user.role in OPERATORS
    steps = progress.attempts_made(run)
    context = {
        "replay": replay,
        "run": run,
        "order": run.order,
        "steps": steps,
        "done": progress.share_done(run, steps),
        "reports": [
            (
                report,
                plotted(report.finding),
                pairs_of(report.regressions[:WORST_SHOWN], replay.agent) if may_read else [],
            )
            for report in reports_of(replay)
        ],
    }
    return render(request, f"replays/detail.html{'#live' if request.htmx else ''}", context)


@allow(OPERATORS)
def regressions(request: Visit, pk: int) -> HttpResponse:
    candidate = get_object_or_404(Candidate, pk=pk)
    if candidate.replay.run.is_open:
        return redirect("replay", candidate.replay_id)
    page = Paginator(Report(candidate).regressions, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"candidate": candidate, "page": page, "pairs": pairs_of(list(page), candidate.replay.agent)}
    return render(request, "replays/regressions.html", context)


@allow(OPERATORS, write=OPERATORS)
def check_judge(request: Visit, pk: int) -> HttpResponse:
    candidate, form = get_object_or_404(Candidate, pk=pk), JudgementForm(posted(request))
    replay = candidate.replay
    if replay.run.is_open:
        return redirect("replay", replay.pk)
    report = Report(candidate)
    calibration = report.finding.calibration
    if form.is_valid():
        try:
            actions.check_judgement(request.user.email, candidate, *form.cleaned_data.values())
        except ValidationError as error:
            messages.error(request, error.message)
            return redirect(request.path)
        if calibration.left_in_round > 1:
            return redirect(request.path)
        messages.success(request, "That round is complete, and the verdict takes account of it.")
        return redirect("replay", replay.pk)
    step = actions.next_to_check(report)
    if not (pair := step and pair_of(step, replay.agent)):
        messages.info(request, "No judgement is left that can be checked.")
        return redirect("replay", replay.pk)
    answers = (pair.said.answer, pair.said.recorded)
    context = {
        "replay": replay,
        "calibration": calibration,
        "pair": pair,
        "answers": list(zip("AB", answers if pair.step.shown_first else answers[::-1], strict=True)),
        "rubric": check_fields(replay.checks)["rubric"],
    }
    return render(request, "replays/check.html", context)
