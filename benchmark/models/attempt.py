import random

import msgspec
from django.db import models
from django.utils import timezone

from benchmark.grading.answers import Answer
from benchmark.models.run import Run
from benchmark.models.task import Task, TaskSet


def draw() -> float:
    return random.random()


class Attempt(models.Model):
    """One model on one task."""

    class State(models.TextChoices):
        GRADED = "graded"
        AWAITING_JUDGE = "awaiting_judge"
        UNGRADED = "ungraded"
        REFUSED = "refused"  # rejected, or never answered in time; see `tally.counted_refusals`
        UNANSWERED = "unanswered"

    run = models.ForeignKey(Run, models.CASCADE, related_name="attempts")
    task = models.ForeignKey(Task, models.SET_NULL, null=True, related_name="attempts")
    task_set = models.CharField(max_length=10, choices=TaskSet)
    task_class = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=32)
    model = models.CharField(max_length=251)
    family = models.CharField(max_length=200)
    at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=20, choices=State)
    passed = models.BooleanField(null=True)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)  # the reasoning included
    cached_tokens = models.PositiveIntegerField(default=0)
    reasoning_tokens = models.PositiveIntegerField(default=0)
    latency_ms = models.PositiveIntegerField(null=True)
    cost = models.BigIntegerField(default=0)  # of the answer alone, in picodollars

    needs_judge = models.BooleanField(default=False)  # its task has a rubric
    judge_passed = models.BooleanField(null=True)
    draw = models.FloatField(default=draw)  # the lowest are the sample that a person reviews
    reviewed_by = models.CharField(max_length=300, blank=True)

    explanation = models.TextField(blank=True)
    answer_json = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["run", "task_class", "model", "fingerprint"], name="one_attempt_per_task_and_run"
            )
        ]
        indexes = [
            models.Index(fields=["task_set", "task_class", "family"]),
            models.Index(
                fields=["task_set", "task_class", "run", "draw"],
                condition=models.Q(needs_judge=True),
                name="attempts_with_a_rubric",
            ),
        ]

    def __str__(self) -> str:
        return f"attempt {self.pk}"

    @property
    def answer(self) -> Answer:
        return msgspec.json.decode(self.answer_json or "{}", type=Answer)

    @property
    def charges(self) -> models.QuerySet[Charge]:
        same = {"task_class": self.task_class, "fingerprint": self.fingerprint, "examinee": self.model}
        return self.run.charges.filter(**same).order_by("pk")


class Charge(models.Model):
    """One call to a provider. It is stored at its worst case before it is made, and settled afterwards."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="charges", db_index=False)
    task_class = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=32)
    examinee = models.CharField(max_length=251)
    judging = models.BooleanField()
    cost = models.BigIntegerField()
    call = models.JSONField()  # the ledger's `Attempt`: the model, its prices, the usage and how it ended

    class Meta:
        indexes = [models.Index(fields=["run", "fingerprint"])]

    def __str__(self) -> str:
        return f"charge {self.pk}"
