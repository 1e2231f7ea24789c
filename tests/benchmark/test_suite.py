import hashlib
from collections import Counter
from functools import cache

import pytest

from benchmark import suite
from benchmark.grading.answers import Answer
from benchmark.grading.grader import grade

pytestmark = pytest.mark.parametrize("task_class", suite.CLASSES)
# Scores on one version of the suite must be scores on the same tasks.
DIGESTS = {
    "1.0.0": {
        "extraction": "4ae77157d2b26a32",
        "classification": "285cbbeef25ed99a",
        "retrieval_qa": "ed59e8949645d4ae",
        "tool_use": "390f85ca3ae26b67",
        "coding": "0ecc47b9f7f7f3a2",
        "long_context": "5061af77055066d4",
        "summarising": "45580a13e03c1cb0",
        "drafting": "b0d2147c1b89645f",
    }
}


@cache
def examples(task_class):
    return list(suite.examples(task_class))


def answer(given):
    return Answer(given) if isinstance(given, str) else given


def test_a_class_has_300_different_tasks_of_six_kinds_at_three_levels(task_class):
    tasks = [task for task, _ in examples(task_class)]
    assert len({str(task.body()) for task in tasks}) == len(tasks) >= 300
    levels_by_kind = Counter(kind for kind, _ in {tuple(task.id.split("-")[:2]) for task in tasks})
    assert len(levels_by_kind) >= 6
    assert set(levels_by_kind.values()) == {3}


def test_every_check_passes_a_right_answer_and_fails_a_plausible_wrong_one(task_class):
    for task, example in examples(task_class):
        right, wrong = (grade(task.check, answer(given)) for given in (example.right, example.wrong))
        assert right.passed, (task.id, right.explanation)
        assert not wrong.passed, task.id


def test_neither_repeating_the_task_nor_one_fixed_answer_gets_far(task_class):
    tasks = [task for task, _ in examples(task_class)][::5]
    echoes = sum(
        grade(task.check, Answer(str(task.body()["messages"][-1]["content"]))).passed for task in tasks
    )
    assert echoes == 0
    [(commonest, _)] = Counter(str(answer(each.right)) for _, each in examples(task_class)).most_common(1)
    assert sum(grade(task.check, Answer(commonest)).passed for task in tasks) < len(tasks) / 5


def test_no_task_changes_without_a_new_version(task_class):
    fingerprints = "".join(task.fingerprint() for task, _ in examples(task_class))
    assert hashlib.sha256(fingerprints.encode()).hexdigest()[:16] == DIGESTS[suite.VERSION][task_class]
