import json

import pytest

from tests.support.actions import import_scores
from tests.support.provider import DONE, answer, chunk, completion, error, stream
from tests.support.rig import MOVED, decision_of, refusal, served
from tests.support.rows import score

SCHEMA = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}
STRUCTURED = {
    "response_format": {"type": "json_schema", "json_schema": {"name": "invoice", "schema": SCHEMA}}
}
TOOLS = {"tools": [{"type": "function", "function": {"name": "pay", "parameters": SCHEMA}}]}
EMPTY = answer(completion(content=""))


def calling(arguments, name="pay"):
    return {
        "tool_calls": [{"id": "t1", "type": "function", "function": {"name": name, "arguments": arguments}}]
    }


def with_schema(schema):
    return {"response_format": {"type": "json_schema", "json_schema": {"name": "it", "schema": schema}}}


@pytest.mark.parametrize(
    ("asked", "message", "flaw"),
    [
        ({}, {"content": " \n"}, "empty"),
        ({}, {"content": None, "reasoning_content": "Hmm"}, "empty"),
        ({"response_format": {"type": "json_object"}}, {"content": "```json\n{}\n```"}, "invalid_json"),
        (STRUCTURED, {"content": '{"total": "12"}'}, "off_schema"),
        (TOOLS, calling('{"total": '), "broken_tool_call"),
        (TOOLS, calling("{}"), "broken_tool_call"),
        (TOOLS, calling('{"total": 1}', "refund"), "broken_tool_call"),
        (TOOLS | {"tool_choice": "required"}, {"content": "Paid."}, "no_tool_call"),
    ],
)
def test_a_bad_answer_is_escalated_once_and_the_cost_comes_off_the_saving(
    rig, upstream, asked, message, flaw
):
    upstream.scripts = {"small": answer(completion(**message)), "big": answer(completion("big", **message))}
    response = rig.call("big", routing=MOVED, **asked)
    assert (served(response), response.json()["model"], upstream.called) == ("big", "big", ["small", "big"])
    record = rig.record(response)
    assert [(each["purpose"], each["flaw"]) for each in record["attempts"]] == [
        ("answer", flaw),
        ("escalation", None),
    ]
    assert (record["escalation_usd"], record["saving_usd"]) == (0.0014, -0.00014)
    assert "so the call was escalated to big" in record["events"][0]
    totals = rig.api("/routing").json()["totals"]
    assert (totals["escalated"], totals["escalation_usd"], totals["saving_usd"]) == (1, 0.0014, -0.00014)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (STRUCTURED, {"content": '{"total": 12}'}),
        (STRUCTURED, {"content": None, "refusal": "I cannot help."}),
        (STRUCTURED | TOOLS, calling('{"total": 1}')),
        (TOOLS, {"content": "No tool is needed."}),
        ({}, {"content": "", "finish_reason": "content_filter"}),
        (with_schema({"type": "nonsense"}), {"content": "1"}),
        (with_schema({"$ref": "#"}), {"content": "1"}),
        (with_schema({"$ref": "elsewhere.json"}), {"content": "1"}),
        (
            with_schema(
                {"items": {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": "^(a|aa)+$"}}
            ),
            {"content": json.dumps(["a" * 90 + "b"])},
        ),
        (with_schema({"patternProperties": {"^(a|aa)+$": {}}}), {"content": json.dumps({"a" * 90 + "b": 1})}),
    ],
)
def test_an_answer_that_is_sound_or_cannot_be_judged_stands(rig, upstream, asked, message):
    upstream.scripts["small"] = answer(completion(**message))
    assert (served(rig.call("big", routing=MOVED, **asked)), upstream.called) == ("small", ["small"])


def test_only_an_unstreamed_call_that_the_evidence_rule_moved_is_escalated(rig, upstream):
    upstream.scripts["small"] = lambda body: stream(chunk("stop"), DONE) if body.get("stream") else EMPTY
    rig.call("big", routing=MOVED, stream=True)
    rig.call("small", routing=MOVED)
    rig.call("auto")
    rig.apply(routing={"escalation": False})
    rig.call("big", routing=MOVED)
    assert upstream.called == ["small"] * 4


def test_the_classs_target_is_used_unless_it_is_fenced(rig, upstream):
    upstream.scripts["small"] = EMPTY
    rig.apply(routing={"classes": {"extraction": {"escalate_to": "mid"}}})
    assert served(rig.call("big", routing=MOVED)) == "mid"
    rig.apply(routing={"exclude_models": ["mid"]})
    assert served(rig.call("big", routing=MOVED)) == "big"
    rig.apply(policies=[{"name": "near", "deny_providers": ["far"]}])
    assert served(rig.call("big", routing=MOVED)) == "small"


@pytest.mark.parametrize("obstacle", ["budget", "cap", "failure"])
def test_the_first_answer_stands_if_the_escalation_cannot_be_made(rig, upstream, obstacle):
    upstream.scripts = {
        "small": answer(completion(content="", usage={"prompt_tokens": 900, "completion_tokens": 20})),
        "big": error(500),
    }
    if obstacle == "budget":
        rig.apply(budgets=[{"daily_usd": 0.005}])
    response = rig.call(
        "big", max_tokens=20, routing=MOVED | {"max_cost_usd": 0.001 if obstacle == "cap" else 1}
    )
    record = rig.record(response)
    assert (response.status_code, served(response), record["status"]) == (200, "small", "ok")
    assert upstream.called == (["small", "big"] if obstacle == "failure" else ["small"])
    assert {"budget": "daily budget", "cap": "cost cap", "failure": "That failed"}[obstacle] in str(
        record["events"]
    )
    assert (record["cost_usd"], record["usage"]["input"]) == (0.00094, 900)


def test_a_caller_rejects_an_answer_and_its_retry_goes_to_the_target(rig):
    first = rig.call("big", routing=MOVED)
    retry = rig.call("big", stream=True, routing=MOVED | {"escalate_from": decision_of(first)})
    record = rig.record(retry)
    assert (served(retry), record["reason"], record["escalate_from"]) == (
        "big",
        "escalated",
        decision_of(first),
    )
    totals = rig.api("/routing").json()["totals"]
    assert (totals["escalated"], totals["saving_usd"]) == (1, -0.00014)


def test_a_retry_of_a_call_that_was_not_moved_is_no_escalation(rig):
    record = rig.record(rig.call("big", routing={"escalate_from": decision_of(rig.call("big"))}))
    assert (record["escalated"], record["saving_usd"]) == (False, 0)
    assert "nothing to escalate" in record["sentence"]
    assert refusal(rig.call("big", routing={"escalate_from": "the last one"})) == (400, "invalid_hint")


def report(rig, response, passed, key=None):
    return rig.api(f"/routing/decisions/{decision_of(response)}/outcome", {"passed": passed}, key or rig.key)


def reported(rig):
    rig.refresh()
    [table] = rig.api("/benchmark?task_class=extraction").json()["classes"]
    small = next(row for row in table["rows"] if row["model"] == "small")
    assert (small["reports"], small["reported_pass_rate"]) == (table["reports"], table["reported_pass_rate"])
    return table["reports"], table["reported_pass_rate"], table["reported_below_bar"]


def test_outcomes_make_a_pass_rate_that_is_flagged_below_the_bar(rig, admin):
    first, second = rig.call("big", routing=MOVED), rig.call("big", routing=MOVED)
    assert report(rig, first, True).status_code == 200  # before the ledger has the call
    assert reported(rig) == (1, 1, False)
    report(rig, second, False)
    report(rig, second, False)
    assert (reported(rig), rig.record(second)["passed"]) == ((2, 0.5, True), False)
    assert "which is below the bar" in admin.get("/league/?class=extraction").text
    report(rig, second, True)
    assert reported(rig) == (2, 1, False)


def test_an_outcome_is_taken_only_on_a_keys_own_answered_call(rig):
    stranger, answered, refused = rig.new_key("stranger"), rig.call("big", routing=MOVED), rig.call("nobody")
    report(rig, answered, False, stranger)
    assert reported(rig) == (0, None, False)
    assert [
        each.status_code for each in (report(rig, answered, False, stranger), report(rig, refused, False))
    ] == [404, 409]
    assert rig.api(f"/routing/decisions/{'0' * 24}/outcome", {"passed": True}).status_code == 404
    assert "passed" in report(rig, answered, "no").json()["error"]["message"]


def test_a_call_is_never_escalated_to_a_model_below_the_bar(rig, upstream):
    import_scores(score("small", 0.3))
    rig.refresh()
    upstream.scripts["mid"] = EMPTY
    first = rig.call("small", routing=MOVED)
    rig.call("small", routing=MOVED | {"escalate_from": decision_of(first)})
    assert upstream.called == ["mid", "big", "big"]


def test_a_retry_has_backups_and_a_cooling_target_is_left_alone(rig, upstream):
    upstream.scripts = {"small": EMPTY, "big": error(429)}
    assert served(rig.call("big", routing=MOVED | {"escalate_from": "0" * 24})) == "mid"
    rig.call("big", routing=MOVED)
    assert upstream.called == ["big", "mid", "small"]
