"""Completes what was asked for into a replay, and prices it. Raises `ValidationError`, keyed by option."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from django.core.exceptions import ValidationError

from benchmark.grading import checks as grading
from benchmark.grading import judge as judging
from benchmark.models import Candidate, Replay, Run, Step, Task
from benchmark.replay import checks as agent_checks
from benchmark.replay.cases import Item, Work, needs_stand_in, work_of
from benchmark.replay.changes import answers_count_from
from benchmark.replay.verdict import DEFAULT_MARGIN, conversations_needed
from benchmark.runs.estimate import Estimate
from benchmark.runs.heat import JUDGE_BRIEF_TOKENS, MOST_SHARE_UNJUDGED, VERDICT_TOKENS
from benchmark.runs.order import Order
from benchmark.runs.ordering import checked_cap, named, strongest
from benchmark.runs.workspace import Shape, Workspace
from models_registry.money import Pico, dollars
from models_registry.words import counted
from routing.capture.store import calls_of
from routing.ledger import queries
from routing.models import Release
from routing.scoring.sentences import REASONS
from routing.scoring.snapshot import Model

NO_JUDGE = "none"
AS_JUDGE = " (as judge)"
CAPTURED = "captured"  # in place of a task set
LEAST_MARGIN, MOST_MARGIN = 0.5, 50  # in points
NOISY_VARIANCE = 2 * 0.85 * 0.15  # two models that pass 85% of calls, and fail on different ones
NOT_ANSWERED = ("failed", "refused", "cached")

State = Step.State


@dataclass(kw_only=True)
class ReplayEstimate(Estimate):
    replay: Replay  # not yet stored
    work: Work
    states: dict[str, dict[Item, State]] = field(default_factory=dict)  # of each candidate's steps
    judging: Pico = 0  # the part of the cost that falls away where answers need no judge

    @property
    def sentence(self) -> str:
        items = [item for item in self.work.items if not item.left_out]
        calls, golden = (sum(getattr(item, kind) is not None for item in items) for kind in ("call", "task"))
        judge = (
            f" That allows {dollars(self.judging)} for the judge to weigh every answer."
            if self.judging
            else ""
        )
        return (
            f"About {dollars(self.cost)} for {counted(calls, 'captured call')} and "
            f"{counted(golden, 'golden task')}, in {counted(len(self.work.conversations), 'conversation')}."
            f"{judge} The cap is {dollars(self.order.cap)}."
        )

    def store(self, run: Run) -> None:
        """The steps are fixed now, in a random order of conversations, so an early end slants nothing."""
        self.replay.run = run
        self.replay.save()
        conversations = random.sample(list(self.work.conversations.values()), len(self.work.conversations))
        cases = [(conversation, item) for conversation, items in enumerate(conversations) for item in items]
        # One may have expired or been removed since the estimate.
        calls = set(calls_of(self.replay.agent).select_for_update().values_list("pk", flat=True))
        tasks = set(Task.objects.filter(agent=self.replay.agent).values_list("pk", flat=True))
        for model_id, states in self.states.items():
            candidate = Candidate.objects.create(replay=self.replay, model=model_id)
            steps = (
                Step(
                    candidate=candidate,
                    call_id=item.call if item.call in calls else None,
                    task_id=item.task if item.task in tasks else None,
                    number=number,
                    conversation=conversation,
                    captured=item.call is not None,
                    draw=random.expovariate(1),
                    shown_first=random.random() < 0.5,
                    state=states[item],
                )
                for number, (conversation, item) in enumerate(cases)
            )
            Step.objects.bulk_create(steps, batch_size=500)


def estimate_for(
    agent: str,
    cap_usd: Decimal,
    models: Sequence[str],
    judge: str | None = None,
    margin: float = DEFAULT_MARGIN * 100,
    limit: int | None = None,
    checks: agent_checks.Document | None = None,
    recorded: str | None = None,
) -> ReplayEstimate:
    """`margin` is in points, and `limit` in conversations."""
    cap, workspace = checked_cap(cap_usd), Workspace()
    if not LEAST_MARGIN <= margin <= MOST_MARGIN:
        raise ValidationError({"margin": f"It must be from {LEAST_MARGIN} to {MOST_MARGIN} points."})
    candidates = {model.id: model for model in (named(workspace, name, "models") for name in models)}
    if not candidates:
        raise ValidationError({"models": "Name at least one candidate."})
    work = work_of(agent, limit)
    if not work.conversations:
        why = "".join(f" One was left out: {reason}." for reason in work.left_out)
        raise ValidationError({"agent": f"“{agent}” has no captured calls or golden tasks to replay.{why}"})
    asked = named(workspace, recorded, "recorded").id if recorded else None
    recorded = recorded_model(agent, work, candidates, asked)
    examiner = judge_for(workspace, judge, [*candidates, recorded], work)
    if not examiner and has_rubric(checks):
        raise ValidationError({"judge": "The agent's checks have a rubric, which needs a judge."})
    judge = examiner.id if examiner else None
    order = Order(cap, "replay", CAPTURED, {}, list(candidates), judge, limit, agent, recorded)
    replay = Replay(
        agent=agent, recorded=recorded, margin=margin / 100, checks=checks, monthly_calls=volume(agent)
    )
    result = ReplayEstimate(order, replay=replay, work=work)
    Pricing(result, workspace).fill_in()
    return result


def recorded_model(agent: str, work: Work, candidates: Collection[str], asked: str | None) -> str:
    """It answers the golden tasks that have no captured call, and the calls that a candidate served."""
    served = Counter(item.served_by for item in work.items if item.served_by)
    if asked:
        if not any(item.served_by in ("", asked, *candidates) for item in work.items):
            raise ValidationError({"recorded": f"{asked} served none of the captured calls."})
        return asked
    for release in Release.objects.filter(agent=agent):  # the latest first
        is_rechecked = release.model in candidates and (release.model in served or not release.end)
        if is_rechecked or not (served or release.end):
            return release.previous
    if not served:
        raise ValidationError({"recorded": "No call is captured, so name the model that the agent uses."})
    return served.most_common(1)[0][0]


def has_rubric(checks: agent_checks.Document | None) -> bool:
    return bool((check := agent_checks.load(checks)) and grading.rubric_of(check))


def judge_for(workspace: Workspace, asked: str | None, involved: list[str], work: Work) -> Model | None:
    """By default the strongest of the replay's own models, so that no other provider sees it unasked."""
    if asked:
        return None if asked == NO_JUDGE else named(workspace, asked, "judge")
    shapes = {for_judge(item) for item in work.items}
    models = [model for name in involved if (model := workspace.models.get(name)) and model.prices]
    barred = {model.id: sum(bool(workspace.obstacle(model.id, each)) for each in shapes) for model in models}
    return strongest([model for model in models if barred[model.id] == min(barred.values())])


def for_judge(item: Item) -> Shape:
    tokens = item.shape.input_tokens + 2 * item.answer_tokens + JUDGE_BRIEF_TOKENS
    needs = item.shape.needs & {"vision"}
    return item.shape._replace(needs=needs, input_tokens=tokens, output_limit=judging.OUTPUT_TOKENS)


def volume(agent: str) -> int:
    """The calls that a model answered for it in the last 30 days."""
    sums = queries.grouped(queries.Period.of(), "agent", measures=("decisions", *NOT_ANSWERED))[agent,]
    return max(sums["decisions"] - sum(sums[name] for name in NOT_ANSWERED), 0)


class Pricing:
    """Answers are taken to be as long as the recorded ones."""

    def __init__(self, result: ReplayEstimate, workspace: Workspace) -> None:
        self._result, self._workspace, self._order = result, workspace, result.order
        self._barred: Counter[tuple[str, str]] = Counter()
        self._unjudged = 0
        self._has_rubric = has_rubric(result.replay.checks)
        self._counts_from = {model_id: answers_count_from(model_id) for model_id in result.order.models}

    def fill_in(self) -> None:
        result, order = self._result, self._order
        result.states = {model_id: {} for model_id in order.models}
        for item in result.work.items:
            self._add(item)
        result.notes = [
            *(f"{counted(calls, 'call')} left out: {why}." for why, calls in result.work.left_out.items()),
            *(
                f"{who} is not given {counted(calls, 'call')}: it {why}."
                for (who, why), calls in self._barred.items()
            ),
        ]
        if not result.attempts:
            result.refusal = " ".join(["No candidate may be given any of these calls.", *result.notes[:3]])
        elif self._unjudged > MOST_SHARE_UNJUDGED * result.attempts:
            result.refusal = (
                f"The judge, {order.judge}, may not be given enough of the calls. Choose another."
            )
        elif result.cost > order.cap:
            result.refusal = (
                f"The estimate, {dollars(result.cost)}, is above the cap of {dollars(order.cap)}. "
                "Raise the cap, or limit the conversations."
            )
        if not (order.judge or result.replay.checks) and any(item.task is None for item in result.work.items):
            result.notes.append("With no judge or checks, any answer unlike the recorded one is a loss.")
        others = Counter(
            item.served_by for item in result.work.items if not needs_stand_in(item.served_by, order)
        )
        result.notes += [
            f"In {counted(calls, 'call')}, the recorded answer is that of {model_id}."
            for model_id, calls in others.items()
            if model_id != order.recorded
        ]
        least, noisy = (conversations_needed(result.replay.margin, each) for each in (0, NOISY_VARIANCE))
        result.notes.append(
            f"At this margin, finding an equal model safe takes {least:,} conversations if the two always "
            f"tie, and about {noisy:,} if one call in four is a win or a loss."
        )

    def _add(self, item: Item) -> None:
        result, recorded, judge = self._result, self._result.replay.recorded, self._order.judge
        stands_in = needs_stand_in(item.served_by, self._order)
        skipped = State.LEFT_OUT if item.left_out else None
        if stands_in and not skipped and self._obstacle(recorded, item.shape):
            skipped = State.UNMATCHED
        for model_id, states in result.states.items():
            states[item] = skipped or self._state(model_id, item, recorded if stands_in else item.served_by)
        takers = [model_id for model_id, states in result.states.items() if states[item] == State.WAITING]
        result.attempts += len(takers)
        for model_id in takers:
            if not (
                model_id == item.served_by
                and item.served_at
                and item.served_at >= self._counts_from[model_id]
            ):
                self._charge(model_id, item.shape, item.answer_tokens)
        if takers and stands_in:
            self._charge(recorded, item.shape, item.answer_tokens)
        if takers and judge and (self._has_rubric or not item.settled_by_its_check):
            if not self._obstacle(judge, for_judge(item), AS_JUDGE):
                result.judging += sum(
                    self._charge(judge, for_judge(item), VERDICT_TOKENS, AS_JUDGE) for _ in takers
                )
            else:
                self._unjudged += len(takers)

    def _state(self, model_id: str, item: Item, rival: str) -> State:
        if model_id == rival:
            self._barred[model_id, "is the recorded model there, so name another to compare it with"] += 1
            return State.UNMATCHED
        obstacle = self._obstacle(model_id, item.shape)
        return State.kept_by(obstacle) if obstacle else State.WAITING

    def _obstacle(self, model_id: str, shape: Shape, role: str = "") -> str | None:
        if obstacle := self._workspace.obstacle(model_id, shape):
            self._barred[model_id + role, REASONS[obstacle]] += 1
        return obstacle

    def _charge(self, model_id: str, shape: Shape, output_tokens: int, role: str = "") -> Pico:
        model = self._workspace.models[model_id]
        assert model.prices is not None, "a model without a price is given no call"
        cost = model.prices.cost(shape.input_tokens, output_tokens)
        self._result.cost += cost
        self._result.recipients[model.provider].add(model.key + role)
        return cost
