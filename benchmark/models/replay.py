from datetime import datetime

from django.db import models

from benchmark.models.run import Run
from benchmark.models.task import Task
from routing.models import CapturedCall

WIDEST_MARGIN_THAT_PROVES = 0.1


class Replay(models.Model):
    """A run whose work is one agent's own. It has its run's number."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="replay")
    agent = models.CharField(max_length=200, db_index=True)
    recorded = models.TextField()  # the ID of the model that the candidates are compared with
    margin = models.FloatField()  # what a candidate may lose and be safe: 0.03 is 3 points
    monthly_calls = models.PositiveBigIntegerField(default=0)  # in the 30 days before it began
    checks = models.JSONField(null=True)  # the agent's own, as a task's `check`

    class Meta:
        ordering = ["-run_id"]

    def __str__(self) -> str:
        return f"replay {self.pk}"

    @property
    def is_lenient(self) -> bool:
        return self.margin > WIDEST_MARGIN_THAT_PROVES


class Candidate(models.Model):
    """One model in one replay."""

    class Verdict(models.TextChoices):
        SAFE = "safe"
        WORSE = "worse"
        UNKNOWN = "unknown", "Not yet known"

    replay = models.ForeignKey(Replay, models.CASCADE, related_name="candidates")
    model = models.CharField(max_length=251)  # its ID
    # It is set when the run ends, and again whenever a person checks a judgement.
    verdict = models.CharField(max_length=10, choices=Verdict, default=Verdict.UNKNOWN)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.model} in {self.replay}"

    @classmethod
    def latest(cls, agent: str, model_id: str) -> Candidate | None:
        """From the newest replay that proved it safe or worse. One that settled nothing overrules nothing."""
        settled = cls.objects.filter(replay__agent=agent, model=model_id).exclude(verdict=cls.Verdict.UNKNOWN)
        settled = settled.exclude(verdict=cls.Verdict.SAFE, replay__margin__gt=WIDEST_MARGIN_THAT_PROVES)
        return settled.select_related("replay__run").order_by("-replay_id").first()

    @property
    def measured_at(self) -> datetime:
        return self.replay.run.ended_at or self.replay.run.created_at


class Step(models.Model):
    """One candidate on one captured call or golden task. It holds no text, so it outlives them."""

    class State(models.TextChoices):
        WAITING = "waiting"
        AWAITING_JUDGE = "awaiting_judge"
        SCORED = "scored"
        UNSCORED = "unscored"  # no answer or no verdict could be had
        # The rest were skipped, and a report gives these causes.
        BARRED = "barred", "barred by a fence or a missing capability"
        TOO_LONG = "too_long", "too long for the model"
        UNMATCHED = "unmatched", "with no other model's answer to compare"
        LEFT_OUT = "left_out", "with a tool that a provider might execute"
        DELETED = "deleted", "deleted"

        @classmethod
        def kept_by(cls, obstacle: str) -> Step.State:
            return cls.TOO_LONG if obstacle == "context_too_small" else cls.BARRED

    class Scorer(models.TextChoices):
        GOLDEN = "golden", "The golden set"
        CHECKS = "checks", "The agent's checks"
        TOOLS = "tools", "Tool calls"
        COMPARISON = "comparison", "Plain comparison"
        JUDGE = "judge", "The judge"

    OPEN = (State.WAITING, State.AWAITING_JUDGE)
    SKIPPED = (State.BARRED, State.TOO_LONG, State.UNMATCHED, State.LEFT_OUT, State.DELETED)

    candidate = models.ForeignKey(Candidate, models.CASCADE, related_name="steps")
    call = models.ForeignKey(CapturedCall, models.SET_NULL, null=True, related_name="+")
    task = models.ForeignKey(Task, models.SET_NULL, null=True, related_name="+")
    number = models.PositiveIntegerField()  # of the call or task in its replay
    conversation = models.PositiveIntegerField()  # numbered at random
    captured = models.BooleanField()  # else it is a golden task alone, which says nothing about spend
    draw = models.FloatField()  # a person checks judgements in this order
    shown_first = models.BooleanField()  # the candidate's answer, to the judge and to that person

    state = models.CharField(max_length=20, choices=State, default=State.WAITING)
    scorer = models.CharField(max_length=10, choices=Scorer, blank=True)
    outcome = models.SmallIntegerField(null=True)  # 1, 0 or -1: the candidate wins, ties or loses
    saving = models.BigIntegerField(null=True)  # picodollars, against the recorded call
    confirmed = models.SmallIntegerField(null=True)  # the outcome by a person's word
    confirmed_by = models.CharField(max_length=300, blank=True)

    def __str__(self) -> str:
        return f"step {self.pk}"


class StepText(models.Model):
    """What was said in a step, encrypted. It goes when the captured call or the golden task does."""

    step = models.OneToOneField(Step, models.CASCADE, primary_key=True, related_name="text")
    call = models.ForeignKey(CapturedCall, models.CASCADE, null=True, related_name="+")
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="+")
    sealed = models.TextField()

    def __str__(self) -> str:
        return f"the text of step {self.pk}"
