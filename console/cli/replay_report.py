"""A replay's report in the terminal. It has figures only: the answers are read in the console."""

import click

from benchmark.models import Run
from benchmark.replay.report import Report, points, reports_of
from console.api import benchmark as documents
from console.api.documents import Document, usd
from console.cli.printing import print_json, show_table, spending
from console.pages.filters import count, money, percent, signed_hundredths
from models_registry.words import counted


def show(run: Run, as_json: bool) -> None:
    replay, reports = run.replay, reports_of(run.replay)
    if as_json:
        terms = {"agent": replay.agent, "recorded": replay.recorded, "margin": replay.margin}
        figures = {"monthly_calls": replay.monthly_calls, "candidates": list(map(document, reports))}
        print_json({**documents.run(run), **terms, **figures})
        return
    status, calls = run.get_status_display().lower(), counted(run.calls, "call")
    click.echo(f"Replay {run.pk} of {replay.agent}: {status}. It spent {spending(run)} on {calls}.")
    figures_shown = ["Wins", "Ties", "Losses", "Conversations", "Points (95% interval)", "Saving a month"]
    show_table(["Candidate", "Verdict"], figures_shown, list(map(row, reports)))
    for report in reports:
        for line in remarks(report):
            click.echo(line)
    for note in run.notes:
        click.echo(f"Note: {note}")


def row(report: Report) -> list[str]:
    candidate, finding = report.candidate, report.finding
    interval = "{} ({} to {})".format(*map(signed_hundredths, finding.interval)) if finding.interval else "—"
    figures = map(count, (*report.record, finding.conversations))
    verdict = candidate.get_verdict_display().lower()
    return [candidate.model, verdict, *figures, interval, money(report.monthly_saving)]


def remarks(report: Report) -> list[str]:
    finding, calibration = report.finding, report.finding.calibration
    needed = counted(finding.conversations_needed, "conversation")
    lines = [
        report.sentence,
        f"  An equal model needs about {needed} at a margin of {points(finding.margin)}.",
    ]
    if report.unscored or report.skipped:
        lines.append(
            f"  Steps that could not be scored: {report.unscored:,}. Not given to it: {report.skipped:,}."
        )
    if calibration.checked:
        checked = counted(len(calibration.checked), "judgement")
        lines.append(f"  A person agreed with {percent(calibration.agreement)} of {checked}.")
    elif calibration.waiting:
        lines.append("  Nobody has checked the judge yet. That is done on the replay's page, under Runs.")
    return lines


def document(report: Report) -> Document:
    finding, calibration = report.finding, report.finding.calibration
    return {
        "model": report.candidate.model,
        "verdict": report.candidate.verdict,
        "sentence": report.sentence,
        **report.record._asdict(),
        "unscored": report.unscored,
        "skipped": report.skipped,
        "interval": finding.interval._asdict() if finding.interval else None,
        "conversations": finding.conversations,
        "conversations_needed": finding.conversations_needed,
        "judged": len(calibration.judged),
        "checked": len(calibration.checked),
        "agreement": calibration.agreement,
        "monthly_saving_usd": usd(report.monthly_saving),
    }
