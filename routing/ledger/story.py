"""What happened to a call around its decision, in plain words."""

from collections.abc import Iterator

from models_registry.adapters.base import FAILURES
from models_registry.money import dollars
from routing.ledger.record import FLAWS, Advice, Record
from routing.scoring.decision import key_of, provider_of


def events(record: Record) -> list[str]:
    return [*classification(record), *answering(record), *verdict(record), *observations(record)]


def classification(record: Record) -> Iterator[str]:
    asked = next((errand for errand in record.errands if errand.purpose == "classifier"), None)
    if found := record.request.classified:
        cost = f"for {dollars(asked.cost)}" if asked else "as it had for the same prompt before"
        yield f"The call had no task class, and the classifier named {found}, {cost}."
    elif asked and asked.failure:
        yield f"The classifier's provider {FAILURES[asked.failure]}, so the class is unknown."
    elif asked and asked.status == "ok":
        yield "The classifier named no class."


def answering(record: Record) -> Iterator[str]:
    if record.hit:
        alike = record.hit.similarity
        request = f"a prompt with a similarity of {alike:.3f}" if alike else "the same request"
        model = key_of(record.served_by or "")
        yield f"The cache had the answer of {model} to {request}, so no model was asked."
        return
    first = next((each for each in record.attempts if each.status == "ok"), record.final)
    if record.advice:
        yield from advising(record, record.advice)
    elif first and record.served_by and first.model != record.decision.chosen:
        yield f"It failed, and the backup {key_of(first.model)} answered."
    if first and first.flaw:
        last, fault = record.attempts[-1], f"The answer of {key_of(first.model)} {FLAWS[first.flaw]}"
        if last is first:
            yield f"{fault}, but the call could not be escalated."
        else:
            failed = " That failed, so the first answer was returned." if last.failure else ""
            yield f"{fault}, so the call was escalated to {key_of(last.model)}.{failed}"
    if (final := record.final) and final.adapted:
        yield f"Adapted for {key_of(final.model)}: {', '.join(final.adapted)}."
    if final and final.surcharge is not None:
        share = f"an estimated {dollars(final.surcharge)}" if final.estimated else dollars(final.surcharge)
        yield f"Its service tier or built-in tools added {share} to the model's prices."
    if (cap := record.decision.max_cost) is not None and record.cost > cap and record.status == "ok":
        yield f"It cost {dollars(record.cost)}, which is over its cost cap of {dollars(cap)}."
    if record.refusal:
        yield record.refusal.sentence


def verdict(record: Record) -> Iterator[str]:
    if record.passed is not None:
        yield f"The caller reported that the answer {'passed' if record.passed else 'failed'}."


def advising(record: Record, advice: Advice) -> Iterator[str]:
    told = f"to use {key_of(advice.model or '')}" if advice.given else "to keep its own model"
    if not record.decision.route:
        told = "that the gateway would refuse the call, which Pointsman cannot stop"
    yield f"The agent calls the provider itself, and was told {told}."
    if record.served_by:
        yield f"It reported that it called {key_of(record.served_by)} at {provider_of(record.served_by)}."
    if not record.attempts:
        yield "No cost or saving is booked until it reports its usage."
    elif record.reference_cost is None:
        yield "That was its own choice, so the cost is booked and no saving is."


def observations(record: Record) -> Iterator[str]:
    if (seen := record.decision.observed) and seen.instead != seen.model:
        yield f"Routing adjustments only observe. In auto they would have chosen {key_of(seen.instead)}."
    if seen := record.marking:
        change = dollars(seen.cost_change)
        yield f"Cache markers only observe. In auto they would have changed its cost by about {change}."
    if seen := record.observed:
        answer = "the same answer" if seen.same_answer else "a differently worded or different answer"
        yield f"The semantic cache only observes. In auto it would have served {answer}."
