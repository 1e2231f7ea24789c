import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from routing.scoring.bound import clears, lower_bound, more_tasks_needed


@given(st.integers(1, 10**6), st.floats(0, 1), st.sampled_from([0.5, 0.95, 0.999]))
def test_the_bound_is_under_the_share_and_rises_with_evidence(tasks, share, confidence):
    passes = round(share * tasks)
    bound = lower_bound(passes, tasks, confidence)
    assert 0 <= bound <= passes / tasks
    assert (
        lower_bound(passes + 1, tasks + 1, confidence) >= bound >= lower_bound(passes, tasks + 1, confidence)
    )


def test_three_passes_prove_little_and_a_thousand_tasks_prove_much():
    assert lower_bound(3, 3, 0.95) < 0.3
    assert 0.91 < lower_bound(950, 1000, 0.95) < 0.95


@pytest.mark.parametrize(("truth", "least", "most"), [(0.8, 0, 0.05), (0.92, 0.95, 1)])
def test_looking_after_every_task_seldom_proves_a_model_at_the_bar(truth, least, most):
    rng = random.Random(7)

    def proven():
        passes = 0
        return any(clears(passes := passes + (rng.random() < truth), n, 0.8, 0.95) for n in range(1, 301))

    assert least <= sum(proven() for _ in range(600)) / 600 <= most


def test_no_number_of_tasks_settles_a_share_exactly_at_the_bar():
    assert more_tasks_needed(0.8, 100, 0.8, 0.95) is None
    assert more_tasks_needed(1.0, 100, 1.0, 0.95) is None
