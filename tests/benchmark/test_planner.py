"""Small, seeded versions of the evidence trial."""

from random import Random
from statistics import fmean

import pytest
from hypothesis import given, strategies

from routing.scoring.bound import lower_bound, passes_needed
from tests.support.trial import Pool, trial


def outcomes(qualities, repetitions, tasks=30):
    rngs = map(Random, range(repetitions))
    results = [trial(Pool(qualities, rng), {"work": 0.8}, tasks, rng) for rng in rngs]
    return [fmean(each) for each in zip(*results, strict=True)]


@pytest.mark.parametrize("qualities", [[0.8], [0.79] * 10])
def test_models_at_or_just_under_the_bar_are_rarely_proven(qualities):
    missed, _ = outcomes(qualities, 100)
    assert missed <= 0.05


def test_one_good_model_is_found_among_many_bad_ones():
    missed, saved = outcomes([0.5, 0.6, 0.7, 0.75, 0.77, 0.92], 30)
    assert missed == 0 and saved > 0.85


@given(strategies.integers(1, 500), strategies.integers(0, 100), strategies.sampled_from([0, 0.8, 0.95]))
def test_the_planner_and_the_router_agree_on_what_is_a_proof(tasks, percent, confidence):
    bar = percent / 100
    needed = passes_needed(tasks, bar, confidence)
    assert needed > tasks or lower_bound(needed, tasks, confidence) >= bar
    assert needed == 0 or lower_bound(needed - 1, tasks, confidence) < bar
