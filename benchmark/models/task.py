from functools import cached_property

from django.db import models

lazy from benchmark.tasks.spec import TaskSpec


class TaskSet(models.TextChoices):
    OWN = "own", "Your tasks"
    STANDARD = "standard", "Standard suite"


class Task(models.Model):
    """One version of a task. An edit makes a new row, so that an attempt still shows what was asked."""

    task_set = models.CharField(max_length=10, choices=TaskSet)
    task_class = models.CharField(max_length=64)
    name = models.CharField(max_length=200)  # its `id` in a tasks file
    current = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)
    suite_version = models.CharField(max_length=40, blank=True)

    # What lists and estimates need, so that they read no document.
    fingerprint = models.CharField(max_length=32)
    agent = models.CharField(max_length=200, blank=True)
    check_kind = models.CharField(max_length=20)
    excerpt = models.CharField(max_length=200)
    needs = models.CharField(max_length=100, blank=True)  # capabilities, with spaces between them
    size = models.PositiveIntegerField()  # of the request, in bytes
    attachments = models.PositiveIntegerField()
    input_tokens = models.PositiveIntegerField()
    answer_tokens = models.PositiveIntegerField()  # a guess
    output_limit = models.PositiveIntegerField(null=True)
    judged = models.BooleanField()

    document = models.TextField()  # JSON, as text because the order of its keys is part of the prompt

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["task_set", "task_class", "name"],
                condition=models.Q(current=True),
                name="one_current_version_of_a_task",
            )
        ]
        indexes = [models.Index(fields=["task_set", "task_class", "fingerprint", "current"])]

    def __str__(self) -> str:
        return f"{self.task_class}/{self.name}"

    @classmethod
    def of(cls, task_set: str) -> models.QuerySet[Task]:
        return cls.objects.filter(task_set=task_set, current=True)

    @classmethod
    def golden(cls, agent: str) -> models.QuerySet[Task]:
        return cls.of(TaskSet.OWN).filter(agent=agent)

    @cached_property
    def spec(self) -> TaskSpec:
        return TaskSpec.model_validate_json(self.document)
