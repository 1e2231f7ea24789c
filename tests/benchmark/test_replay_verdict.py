import random

import pytest

from benchmark.replay.verdict import LOSS, TIE, WIN, Finding, Mark, conversations_needed
from tests.support import replay_trial as trial


def alone(*outcomes, margin=0.09):
    return Finding([Mark(number, outcome) for number, outcome in enumerate(outcomes)], margin)


def checked(count, of=300, person=TIE, readable=True):
    """A judge that saw only ties."""
    marks = [Mark(each, TIE, True, each, person if each < count else None, readable) for each in range(of)]
    return Finding(marks, 0.09)


@pytest.mark.parametrize("world", [trial.independent, trial.all_or_nothing])
def test_a_worse_model_is_seldom_safe_and_an_equal_one_usually_is(world):
    assert trial.verdicts(150, trial.exact, world, 0.75)["safe"] <= 0.05
    assert trial.verdicts(150, trial.exact, world, 0.85)["safe"] >= 0.8


def test_a_lenient_judge_would_pass_a_worse_model_if_it_were_believed():
    assert trial.verdicts(20, trial.believed, trial.independent, 0.75, trial.lenient)["safe"] > 0.9
    assert trial.verdicts(20, trial.judged, trial.independent, 0.75, trial.lenient, 160)["safe"] <= 0.05


def test_more_steps_of_the_same_conversations_are_no_more_evidence():
    once = trial.exact(random.Random(1), trial.independent, 0.85)
    assert Finding(once.marks * 10, 0.09).interval == pytest.approx(once.interval)


def test_a_few_ties_prove_nothing_and_the_finding_says_how_many_would():
    few = alone(*[TIE] * 20, margin=0.03)
    assert (few.verdict, few.conversations_to_settle, few.conversations_needed) == ("unknown", 111, 111)
    assert [alone(*[TIE] * count, margin=0.03).verdict for count in (110, 111)] == ["unknown", "safe"]
    assert conversations_needed(0.09, variance=0.255) == 248


def test_worse_needs_a_sure_loss_that_may_exceed_the_margin():
    assert alone(*[LOSS] * 40, *[TIE] * 160).verdict == "worse"
    assert alone(*[LOSS] * 8, *[TIE] * 392).verdict == "safe"
    assert alone(LOSS, LOSS, WIN).verdict == alone().verdict == "unknown"


def test_a_step_that_could_not_be_scored_may_have_gone_either_way():
    finding = alone(*[None] * 30, *[TIE] * 270)
    assert finding.verdict == "unknown" and finding.conversations_to_settle is None
    assert finding.interval.lower < -0.1 and finding.interval.upper > 0.1


def test_checking_the_judge_counts_in_whole_rounds_and_narrows_the_interval():
    lower = {count: checked(count).interval.lower for count in (20, 39, 40, 300)}
    assert (
        lower[20] == lower[39] < lower[40] < lower[300] == pytest.approx(alone(*[TIE] * 300).interval.lower)
    )
    assert [checked(count).verdict for count in (0, 19, 20, 40)] == ["unknown"] * 3 + ["safe"]
    assert [checked(count).calibration.left_in_round for count in (0, 25, 160)] == [20, 15, 140]
    assert checked(39, readable=False).interval == checked(39).interval


def test_a_judge_that_is_overturned_moves_the_estimate():
    finding = checked(20, person=LOSS)
    assert (finding.verdict, finding.calibration.agreement) == ("worse", 0)
    assert finding.interval.difference == pytest.approx(-1)
