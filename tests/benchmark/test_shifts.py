from datetime import date
from math import comb

import pytest

from benchmark.trends.shifts import Sample, shifts, slower, worse
from routing.scoring.drift import Count, chance_of_so_few, fell
from tests.support.drift import caught, false_alarms


def imported(*qualities, tasks=150, p95=None):
    return [
        Sample(date(2027, 1, day), 0, Count(each * tasks, tasks), p95)
        for day, each in enumerate(qualities, 1)
    ]


def flagged(samples, test=worse):
    return [(shift.sample.measured_on.day, shift.standing) for shift in shifts(samples, test)]


def test_at_150_tasks_a_drop_of_15_points_is_caught_nine_times_in_ten_and_false_alarms_are_rare():
    def likely(quality):
        chances = {k: comb(150, k) * quality**k * (1 - quality) ** (150 - k) for k in range(151)}
        return [(Count(k, 150), chance) for k, chance in chances.items() if chance > 1e-6]

    def rate(before, after):
        return sum(p * q for old, p in likely(before) for new, q in likely(after) if fell(old, new))

    assert rate(0.85, 0.70) > 0.91
    assert rate(0.85, 0.85) < 0.04


def test_a_short_trial_of_whole_series_agrees():
    assert caught(150, before=2)["worse"] >= 0.9
    assert caught(30, drop=0, pace=2)["slower"] >= 0.9
    assert false_alarms(80, runs=6) <= 0.07  # 5%, and two standard errors of 400 comparisons


def test_the_chance_is_fishers_with_half_of_what_was_seen():
    assert chance_of_so_few(Count(3, 4), Count(1, 4)) == pytest.approx(1 / 70 + 16 / 70 / 2)
    assert not fell(Count(9e8, 10**9), Count(8.99e8, 10**9))  # certain, and of no account
    assert not fell(Count(396, 400), Count(2, 3))


@pytest.mark.parametrize(
    ("qualities", "flags"),
    [
        ((0.85, 0.82, 0.87, 0.84), []),
        ((0.85, 0.65, 0.66), [(2, True)]),
        ((0.85, 0.65, 0.86), [(2, False)]),
        ((0.95, 0.80, 0.60), [(2, False), (3, True)]),
        ((0.5, 0.5, 0.5, 0.9, 0.7), [(5, True)]),
        ((0.88, 0.85, 0.82, 0.77), [(4, True)]),
        ((0.85, 0.76, 0.82, 0.83), [(2, False)]),
    ],
)
def test_a_flag_stands_until_the_model_recovers(qualities, flags):
    assert flagged(imported(*qualities)) == flags


def test_an_imported_p95_counts_only_on_enough_tasks():
    for tasks, flags in ((150, [(1, True)]), (30, [])):
        series = imported(0.9, tasks=tasks, p95=500) + imported(0.9, tasks=tasks, p95=900)
        assert flagged(series, slower) == flags
