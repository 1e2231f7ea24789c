"""Keeps the flags in step with the measurements."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from django.db.models import Q, QuerySet

from benchmark.models import Run, Task
from benchmark.results import review as reviewing
from benchmark.results.tally import counting_attempts, results_by_run
from benchmark.suite import VERSION
from benchmark.trends.models import Delivery, Flag, Webhook
from benchmark.trends.shifts import TESTS, Answered, Sample, shifts
from models_registry.models import Model, Score
from models_registry.models.model import ENABLED
from routing.models import RoutingSettings
from routing.refutation import count_of

FINDINGS = ("measure", "before", "after", "tasks", "standing", "withdrawn")


def open_flags() -> QuerySet[Flag]:
    """Those that somebody should know of."""
    in_use = Model.objects.filter(ENABLED).values("family")
    flags = Flag.objects.filter(standing=True, dismissed_by="", family__in=in_use)
    published = RoutingSettings.load().options.use_published
    return flags if published else flags.exclude(source=Score.Source.PUBLISHED)


def review(source: str, task_class: str, families: Collection[str] | None = None, ending: int = 0) -> None:
    """For the transaction that changed the scores. Open runs are left out, but for the one `ending`."""
    only = Q() if families is None else Q(family__in=families)
    stored = Flag.objects.filter(only, source=source, task_class=task_class)
    known = {flag.identity: flag for flag in stored}
    stored.update(standing=False, withdrawn=True)
    new = []
    for flag in found(source, task_class, only, ending):
        if old := known.get(flag.identity):
            stored.filter(pk=old.pk).update(**{name: getattr(flag, name) for name in FINDINGS})
        else:
            flag.save()
        if flag.standing and (old is None or old.withdrawn):
            new.append((old or flag).pk)
    Delivery.objects.filter(flag__in=stored.filter(withdrawn=True), tries=0).delete()
    Delivery.objects.filter(flag__in=stored.filter(withdrawn=True)).update(due_at=None)
    if new and Webhook.objects.exists():
        deliveries = [Delivery(flag=flag) for flag in open_flags().filter(pk__in=new)]
        Delivery.objects.bulk_create(deliveries, ignore_conflicts=True)


def found(source: str, task_class: str, only: Q, ending: int) -> Iterator[Flag]:
    for family, suites in samples_of(source, task_class, only, ending).items():
        present = max(suites, key=lambda version: suites[version][-1].measured_on)
        for suite_version, samples in suites.items():
            for kind, test in TESTS.items():
                for sample, change, standing in shifts(samples, test):
                    yield Flag(
                        task_class=task_class,
                        source=source,
                        family=family,
                        suite_version=suite_version,
                        kind=kind,
                        measured_on=sample.measured_on,
                        run=sample.run,
                        tasks=sample.count.tasks,
                        standing=standing and suite_version == present,
                        **change._asdict(),
                    )


def samples_of(source: str, task_class: str, only: Q, ending: int) -> dict[str, dict[str, list[Sample]]]:
    """By family and suite version, the oldest first. Scores from runs overlap, so their results are read."""
    samples: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    scores = Score.objects.filter(only, source=source, task_class=task_class)
    place = {(score.family, score.run, score.measured_on): score.pk for score in scores}
    for score in scores.filter(run=0):
        sample = Sample(score.measured_on, 0, count_of(score), score.latency_ms_p95)
        samples[score.family][score.suite_version].append(sample)
    for family, sample in measured(source, task_class, only, ending):
        samples[family][VERSION].append(sample)
    for family, suites in samples.items():
        for each in suites.values():
            each.sort(key=lambda one: (one.measured_on, place.get((family, one.run, one.measured_on), 0)))
    return samples


def measured(task_set: str, task_class: str, only: Q, ending: int) -> Iterator[tuple[str, Sample]]:
    reviews = reviewing.by_run(task_set, task_class)
    unfinished = Run.objects.filter(status__in=Run.OPEN).exclude(pk=ending)
    attempts = counting_attempts(task_set, task_class, reviews).filter(only).exclude(run__in=unfinished)
    versions = Task.objects.filter(task_set=task_set, task_class=task_class).order_by("-created_at")
    added = dict(versions.values_list("fingerprint", "created_at"))
    for family, runs in results_by_run(task_set, task_class, attempts, reviews).items():
        for run, results in runs.items():
            answers = [Answered(added[mark], each.passed, each.latency_ms) for mark, each in results.items()]
            first, last = min(results.values()), max(results.values())
            yield family, Sample.of(last.at.date(), run, first.at, answers)
