"""A scheduler's log, in which runs overlap and failures are retried."""

from random import Random
from typing import NamedTuple

from benchmark.suite.business import clock, some_weekday
from benchmark.suite.example import Example, Level
from benchmark.suite.extraction.record import Field, record

JOBS = (
    *("payroll-export", "stock-sync", "invoice-mailer", "ledger-backup", "price-import", "search-index"),
    *("usage-report", "contact-dedupe", "tax-rates", "order-archive", "renewal-reminders", "bank-feed"),
)
FAULTS = ("connection refused", "disk quota exceeded", "lock wait timed out", "checksum mismatch")
WARNINGS = ("slow response, continuing", "row skipped", "cache unavailable, reading from source")


class Run(NamedTuple):
    job: str
    number: int
    host: str
    start: int  # minutes after midnight
    end: int
    error: str | None
    dry: bool = False


def events(rng: Random, run: Run, level: Level) -> list[tuple[int, str]]:
    """Only a run's first line names its job, except in the easiest logs."""
    name = f"job={run.job}" if level is Level.EASY else f"run={run.number}"
    job = "" if level is Level.EASY else f" job={run.job}"
    ending = f"ERROR {name} failed code={run.error} {rng.choice(FAULTS)}"
    lines = [
        (run.start, f"INFO {name} started{job} host={run.host}{' mode=dry-run' if run.dry else ''}"),
        (run.end, ending if run.error else f"INFO {name} completed"),
    ]
    if level is not Level.EASY and rng.random() < 0.3:
        lines.append((run.start + 2, f"WARN {name} code=E{rng.randint(100, 399)} {rng.choice(WARNINGS)}"))
    return lines


def failed_jobs(rng: Random, level: Level) -> Example:
    jobs = rng.sample(JOBS, (2, 5, 8)[level])
    failing = jobs[: rng.randint(level or 1, 1 + level * 3 // 2)]
    numbers = iter(rng.sample(range(100, 1000), 40))
    runs, failures = [], []
    for job in jobs:
        now = rng.randint(60, 130)
        outcomes = [(True, False)] * rng.randint(0, level) + [(job in failing, False)]
        if level is Level.HARD and rng.random() < 0.4:
            outcomes.append((job not in failing, True))
        for fails, dry in outcomes:
            error = f"E{rng.randint(400, 899)}" if fails else None
            runs.append(
                Run(job, next(numbers), f"app{rng.randint(1, 9)}", now, now + rng.randint(4, 35), error, dry)
            )
            now = runs[-1].end + rng.randint(2, 12)
        last = next(run for run in reversed(runs) if not run.dry)
        if last.error:
            failures.append(
                {"job": job, "host": last.host, "code": last.error, "minutes": last.end - last.start}
            )
    lines = sorted(line for run in runs for line in events(rng, run, level))
    material = "\n".join(
        [f"Scheduler log, {some_weekday(rng)}", *(f"{clock(at)} {text}" for at, text in lines)]
    )
    if level is Level.EASY:
        fields = {
            "job": Field("the name of the job that failed", failures[0]["job"]),
            "code": Field("its error code, with the letter", failures[0]["code"]),
        }
        return record(material, "Extract the failure from this log.", fields, job=jobs[-1])
    meaning = (
        'a list with one object for each such job: "job" (its name) and, for that last run, "host", "code" '
        '(the code it failed with, including the letter) and "minutes" (from start to failure, as an integer)'
    )
    request = "Extract the jobs whose last run failed." + " Dry runs do not count as runs." * (
        level is Level.HARD
    )
    return record(material, request, {"failures": Field(meaning, failures)}, failures=failures[1:])
