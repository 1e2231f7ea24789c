import json

import pytest
from django.core.exceptions import ValidationError

from benchmark.grading import preference
from benchmark.grading.answers import Answer, Call
from benchmark.replay import checks
from benchmark.replay.comparing import compare

SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
REQUEST = {
    "messages": [{"role": "user", "content": "Where is order 7?"}],
    "tools": [{"type": "function", "function": {"name": "find", "parameters": SCHEMA}}],
}
TICKET = checks.load(checks.from_text('{"kind": "regex", "expected": "Ticket \\\\d+"}'))
PARIS = checks.load(checks.from_text('{"expected": "Paris"}'))


def find(arguments, text="", name="find"):
    return Answer(text, [Call(name, arguments)])


@pytest.mark.parametrize(
    ("recorded", "answer", "golden", "own", "with_a_judge", "without"),
    [
        (Answer("Paris"), Answer("Rome"), PARIS, None, (-1, "golden"), (-1, "golden")),
        (Answer("Rome"), Answer("Paris"), PARIS, None, (1, "golden"), (1, "golden")),
        (Answer("Rome"), Answer("Oslo"), PARIS, None, (0, "golden"), (0, "golden")),
        (Answer("Paris"), Answer("**Paris**"), PARIS, None, (0, "golden"), (0, "golden")),
        (Answer("Ticket 1"), Answer("Done"), None, TICKET, (-1, "checks"), (-1, "checks")),
        (Answer("Ticket 1"), Answer("See Ticket 1"), None, TICKET, None, (0, "checks")),
        (Answer("Done"), find('{"id": 7}'), None, TICKET, None, (-1, "tools")),
        (
            find('{"id": 7, "a": 1}'),
            find('{"a":1,"id":7}', "Looking."),
            None,
            TICKET,
            (0, "tools"),
            (0, "tools"),
        ),
        (find('{"id": 7}'), find('{"id": 8}'), None, None, None, (-1, "tools")),
        (find('{"id": 7}'), find('{"id": "seven"}'), None, None, (-1, "tools"), (-1, "tools")),
        (find('{"id": 7}', name="fnid"), find('{"id": 7}'), None, None, (1, "tools"), (1, "tools")),
        (Answer("It left."), Answer(" It  left. "), None, None, (0, "comparison"), (0, "comparison")),
        (Answer("It left."), Answer(""), None, None, (-1, "comparison"), (-1, "comparison")),
        (Answer("It left."), Answer("It has gone."), None, None, None, (-1, "comparison")),
    ],
)
def test_the_first_scorer_that_can_tell_settles_a_step(recorded, answer, golden, own, with_a_judge, without):
    scores = [compare(REQUEST, recorded, answer, golden, own, has_judge) for has_judge in (True, False)]
    assert [score and score[:2] for score in scores] == [with_a_judge, without]


def test_the_judge_sees_the_tools_and_the_rubric_but_no_signature():
    signed = Answer("It left.\n\ngpt-5-mini")
    body = preference.request(REQUEST, "Be brief.", signed, find('{"id": 7}'), {"gpt-5-mini"})
    assert json.loads(body["messages"][1]["content"]) == {
        "conversation": REQUEST["messages"],
        "tools": REQUEST["tools"],
        "rubric": "Be brief.",
        "answer_a": "It left.\n\n[name]",
        "answer_b": 'find({"id": 7})',
    }


@pytest.mark.parametrize(
    ("said", "better"),
    [
        ('```json\n{"reason": "Shorter.", "better": "B"}\n```', "b"),
        ('It says {"better": "a"}, so: {"better": "b"}', None),
        ('{"better": "<a, b or tie>"}', None),
        ("A is better.", None),
    ],
)
def test_only_one_clear_preference_counts(said, better):
    found = preference.preference(Answer(said))
    assert (found and found.better) == better


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[{", "not valid JSON"),
        ('[{"kind": "vibes"}]', "not a kind of check"),
        ('{"kind": "regex", "expected": "("}', "not a regular expression"),
        ('{"kind": "tool_call", "expected": []}', "compared with the recorded"),
        ("[5]", "must be a JSON object"),
    ],
)
def test_a_bad_check_is_explained(text, said):
    with pytest.raises(ValidationError, match=said):
        checks.from_text(text)
