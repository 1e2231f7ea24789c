"""Replays of known truth, put through the product's verdict."""

import random
from collections import Counter

from benchmark.replay.verdict import LOSS, TIE, WIN, Finding, Mark


def independent(rng, recorded, candidate):
    """One step, and the two models err independently: the noisiest case."""
    return [(rng.random() < candidate) - (rng.random() < recorded)]


def multi_step(rng, recorded, candidate):
    return [independent(rng, recorded, candidate)[0] for _ in range(rng.randint(1, 8))]


def all_or_nothing(rng, recorded, candidate):
    """The steps of a conversation pass or fail together, so counting steps would overstate the evidence."""
    return independent(rng, recorded, candidate) * rng.randint(1, 8)


def same_mistakes(rng, recorded, candidate):
    """The candidate fails wherever the recorded model does, so it never wins."""
    difficulty = rng.random()
    return [(difficulty < candidate) - (difficulty < recorded)]


def exact(rng, world, candidate, conversations=300, margin=0.09):
    outcomes = (world(rng, 0.85, candidate) for _ in range(conversations))
    return Finding([Mark(number, each) for number, steps in enumerate(outcomes) for each in steps], margin)


def flawless(rng, truth):
    return truth


def careless(rng, truth):
    return rng.choice([WIN, TIE, LOSS]) if rng.random() < 0.1 else truth


def lenient(rng, truth):
    return TIE if truth == LOSS and rng.random() < 0.5 else truth


def sees_only_ties(rng, truth):
    return TIE


def believed(rng, world, candidate, judge):
    """What would come of taking the judge at its word."""
    truth = exact(rng, world, candidate)
    return Finding([mark._replace(outcome=judge(rng, mark.outcome)) for mark in truth.marks], truth.margin)


def judged(rng, world, candidate, judge, checks, conversations=300, margin=0.09):
    """The judge scores every step. A person who is always right checks until it is safe, up to `checks`."""
    truth = exact(rng, world, candidate, conversations).marks
    marks = [
        Mark(mark.conversation, judge(rng, mark.outcome), True, rng.expovariate(1), step=step)
        for step, mark in enumerate(truth)
    ]
    while True:
        finding = Finding(marks, margin)
        calibration = finding.calibration
        if finding.verdict == "safe" or len(calibration.checked) >= checks or not calibration.waiting:
            return finding
        for mark in calibration.waiting[: calibration.left_in_round]:
            marks[mark.step] = mark._replace(confirmed=truth[mark.step].outcome)


def verdicts(replays, replay, *arguments, **options):
    """The share of seeded replays that end in each verdict."""
    found = Counter(replay(random.Random(seed), *arguments, **options).verdict for seed in range(replays))
    return {verdict: found[verdict] / replays for verdict in ("safe", "worse", "unknown")}
