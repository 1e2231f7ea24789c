"""Decides each recorded call under the saved state and under a draft, at one and the same time."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct, json
from msgspec.structs import replace

from models_registry.money import Pico
from routing.backtest.tally import Fate, Sums, Tally
from routing.execution import savings
from routing.ledger.record import Record
from routing.scoring import decide
from routing.scoring.decision import Decision
from routing.scoring.pipeline import wants_class
from routing.scoring.policy import combine, mode_for
from routing.scoring.request import Request
from routing.scoring.snapshot import Mode, Snapshot


class Terms(Struct, frozen=True):
    saved: Snapshot
    draft: Snapshot
    now: float


class ModeOnly(Struct):
    mode: Mode


class Recorded(Record):
    """A record with its decision left unread, which is most of its bytes."""

    decision: ModeOnly  # type: ignore[assignment]


read = json.Decoder(Recorded).decode


def compare(terms: Terms, records: Iterable[str]) -> Tally:
    saved, draft, now = terms.saved, terms.draft, terms.now
    only_policies_differ = replace(draft, policies=saved.policies) == saved
    tally: Tally = defaultdict(Sums)
    for record in map(read, records):
        request = brought_forward(record, now)
        asked, asked_again = as_seen_by(saved, request, record), as_seen_by(draft, request, record)
        before = decide(saved, asked, now, explain=False)
        same_inputs = (
            only_policies_differ
            and asked == asked_again
            and combine(saved.policies, asked) == combine(draft.policies, asked)
        )
        after = before if same_inputs else decide(draft, asked_again, now, explain=False)

        sums = tally[fate(before, after, request)]
        sums.calls += 1
        sums.example = max(sums.example, record.id)
        sums.hits += record.hit is not None
        old, new = cost(record, saved, before), cost(record, draft, after)
        if old is None or new is None:
            sums.unpriced += 1
        else:
            sums.cost_before += old
            sums.cost_after += new
    return tally


def brought_forward(record: Record, now: float) -> Request:
    """The call as if it came now, just as long after the earlier turns of its conversation."""
    request = record.request
    if not request.turns:
        return request
    return replace(request, turns=tuple([replace(t, at=now - (record.at - t.at)) for t in request.turns]))


def as_seen_by(snapshot: Snapshot, request: Request, record: Record) -> Request:
    """What the gateway adds to a call depends on the snapshot too."""
    if request.classified:
        unclassified = replace(request, classified=None)
        if not wants_class(snapshot, decide(snapshot, unclassified, record.at, explain=False)):
            request = unclassified
    if (request.turns or request.tool_loop_model) and record.decision.mode != "on":
        policy = combine(snapshot.policies, request)
        if mode_for(snapshot.settings.mode, policy, request) == "on":
            return request.had_the_router_been_on()
    return request


def fate(before: Decision, after: Decision, request: Request) -> Fate:
    """A call is the same work on both sides, so a class that either knows holds for both."""
    old, new = before.chosen or "", after.chosen or ""
    if old and new:
        return Fate(old, new, after.task_class or before.task_class or request.classified or "")
    if old or new:
        refusal = after if old else before
        return Fate(old, new, "", refusal.reason, refusal.sentence)
    return Fate("", "")


def cost(record: Record, snapshot: Snapshot, decision: Decision) -> Pico | None:
    """Of the call's real usage on the chosen model. None if no model finished an answer to it."""
    if record.hit:
        if not decision.route or decision.cacheable:
            return 0
        return savings.cost_on(snapshot.models[decision.route[0]], record)
    final = record.final
    if final is None or final.status != "ok" or final.usage is None:
        return None
    if not decision.route or not (prices := snapshot.models[decision.route[0]].prices):
        return 0
    lost = (
        0
        if decision.route[0] == final.model
        else savings.prefix_lost(record, snapshot.models[decision.route[0]])
    )
    return savings.cost_elsewhere(prices, final.usage, lost)
