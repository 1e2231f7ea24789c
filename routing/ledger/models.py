from django.db import models

from routing.ledger.measures import Place

QUARTER_HOUR, DAY = 900, 86_400
# Figures are kept for these combinations only: all dimensions at once make too many rows for a quick page.
CUTS = {
    "all": (),
    "why": ("mode", "reason"),
    "agent": ("agent",),
    "work": ("task_class", "model", "provider"),
    "key": ("key", "requested"),
    "asked": ("task_class", "requested"),
}
EVERY_DIMENSION = "place"  # a cut by the day alone, which tells a search on which days to look


class Dimensions(models.Model):
    """A `Place`."""

    task_class = models.CharField(max_length=64)
    requested = models.CharField(max_length=300)
    model = models.CharField(max_length=200)
    provider = models.CharField(max_length=50)
    key = models.CharField(max_length=100)
    agent = models.CharField(max_length=300)
    mode = models.CharField(max_length=10)
    reason = models.CharField(max_length=40)

    class Meta:
        abstract = True

    @property
    def place(self) -> Place:
        return Place(*(getattr(self, name) for name in Place._fields))


class Entry(Dimensions):
    """One call. The record is the truth; the dimensions are there to search by."""

    id = models.CharField(primary_key=True, max_length=24)
    status = models.CharField(max_length=10)
    record_json = models.TextField()
    passed = models.BooleanField(null=True)  # the caller's verdict
    quarter = models.BigIntegerField(default=0)  # the start of its quarter of an hour
    marks = models.IntegerField(default=0)  # a bit for each of its `Measures` that is not zero

    class Meta:
        # One index answers every search, because each further one would slow the writer.
        indexes = [
            models.Index(fields=["quarter", "id", "status", "marks", *Place._fields], name="entry_search")
        ]

    def __str__(self) -> str:
        return self.id


class Total(Dimensions):
    """The `Measures` of a day in UTC or a quarter of an hour, from which any time zone's days can be made."""

    cut = models.CharField(max_length=10)
    span = models.IntegerField()
    start = models.BigIntegerField()  # in seconds since the epoch

    decisions = models.BigIntegerField()
    routed = models.BigIntegerField()
    changed = models.BigIntegerField()
    escalated = models.BigIntegerField()
    cached = models.BigIntegerField()
    failed = models.BigIntegerField()
    refused = models.BigIntegerField()
    cost = models.BigIntegerField()
    shadowed = models.BigIntegerField()
    shadow_changed = models.BigIntegerField()
    shadow_saving = models.BigIntegerField()
    graded = models.BigIntegerField()
    quality = models.BigIntegerField()
    bar = models.BigIntegerField()
    referenced = models.BigIntegerField()
    reference_cost = models.BigIntegerField()
    saving = models.BigIntegerField()
    cache_saving = models.BigIntegerField()
    escalation_cost = models.BigIntegerField()
    failure_cost = models.BigIntegerField()
    classifier_cost = models.BigIntegerField()
    reports = models.BigIntegerField()
    passes = models.BigIntegerField()
    reported_cost = models.BigIntegerField(default=0)
    shifted = models.BigIntegerField(default=0)

    class Meta:
        # Agents are many, so a search for one does not read the quarters of all the others.
        indexes = [
            models.Index(
                fields=["cut", "span", "agent", "start"],
                condition=models.Q(cut="agent", span=QUARTER_HOUR),
                name="agent_quarters",
            )
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["cut", "span", "start", *Place._fields], name="one_total_per_place"
            )
        ]

    def __str__(self) -> str:
        return f"{self.cut} from {self.start}"


class ModelDay(models.Model):
    """How a model's attempts went on one day in UTC. What a caller did wrong is left out."""

    start = models.BigIntegerField()
    model = models.CharField(max_length=300)
    answers = models.BigIntegerField()
    failures = models.BigIntegerField()
    log_pace = models.FloatField()  # summed over the answers
    cooling_until = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["start", "model"], name="one_day_per_model")]

    def __str__(self) -> str:
        return f"{self.model} from {self.start}"


class ObservedDay(models.Model):
    """One day's `Observation`s."""

    start = models.BigIntegerField()
    mechanism = models.CharField(max_length=40)
    model = models.CharField(max_length=300)
    instead = models.CharField(max_length=300)
    calls = models.BigIntegerField()
    cost_change = models.BigIntegerField()
    same_answers = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["start", "mechanism", "model", "instead"], name="one_day_per_move"
            )
        ]

    def __str__(self) -> str:
        return f"{self.mechanism} from {self.start}"


class EarlyOutcome(models.Model):
    """A caller's verdict that arrived before the record of its call."""

    decision = models.CharField(max_length=24)
    key = models.CharField(max_length=100, blank=True)  # whose call it must be; blank from an admin
    passed = models.BooleanField(null=True)
    call_json = models.TextField(default="{}")  # an `OwnCall`
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.decision


class SpoolMark(models.Model):
    """What a machine has said of its spool, for as long as that has any file in it."""

    spool = models.CharField(primary_key=True, max_length=32)
    machine = models.CharField(max_length=300)
    oldest = models.FloatField()  # no call in it is older
    noted_at = models.FloatField()

    def __str__(self) -> str:
        return self.machine
