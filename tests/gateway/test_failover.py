import json
import socket

import openai
import pytest

from tests.support.install import eventually
from tests.support.provider import CUT, DONE, HANG, Reply, answer, chunk, error, frame, stream

HELLO = [{"role": "user", "content": "Hello"}]
OPENING = chunk(role="assistant", content="")
ERROR_FRAME = frame({"error": {"message": "Overloaded"}})


def attempts(record):
    return [(each["model"], each["error"]) for each in record["attempts"]]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (error(429), "rate_limited"),
        (error(529), "server_error"),
        (error(500), "server_error"),
        (error(401), "denied"),
        (error(404), "not_found"),
        (Reply([b"<html>Bad gateway</html>"], 502), "server_error"),
        (Reply([b"moved"], 307, {"Location": "/elsewhere"}), "not_found"),
        (Reply([CUT]), "cut_off"),
    ],
)
def test_a_backup_answers_and_the_reply_and_record_name_it(gateway, upstream, reply, failure, streamed):
    upstream.scripts["small"] = reply
    response = gateway.call(stream=streamed)
    record = gateway.record(response)
    assert (response.status_code, response.headers["x-pointsman-model"]) == (200, "mid")
    assert (record["chosen"], record["served_by"], record["cost_usd"]) == ("small", "mid", 0.00028)
    assert attempts(record) == [("small", failure), ("mid", None)]
    assert record["gates"]["excluded_failover"] == 1


@pytest.mark.parametrize("reply", [error(200), answer({"choices": []}), Reply([b"{not json"])])
def test_a_200_without_an_answer_fails_over(gateway, upstream, reply):
    upstream.scripts["small"] = reply
    assert gateway.call().json()["model"] == "mid"


@pytest.mark.parametrize("ending", [ERROR_FRAME, CUT, DONE, b"data: {oops\n\n"])
def test_a_stream_that_fails_before_content_is_replaced_by_one_clean_stream(gateway, upstream, ending):
    clean = gateway.call("mid", stream=True).content
    upstream.scripts["small"] = stream(b": waiting\n\n", OPENING, 0.02, ending)
    assert gateway.call(stream=True).content == clean


@pytest.mark.parametrize(
    ("ending", "failure"),
    [
        ([CUT], "cut_off"),
        ([], "cut_off"),
        ([HANG], "timeout"),
        ([b": still here\n\n", 0.2] * 20, "timeout"),
        ([b"data: {oops\n\n"], "bad_reply"),
        ([ERROR_FRAME, DONE], "server_error"),
    ],
)
def test_a_stream_that_fails_after_content_ends_in_an_error_and_is_never_spliced(
    gateway, upstream, ending, failure
):
    upstream.scripts["impatient"] = stream(chunk(content="Half an"), *ending)
    response = gateway.call("big", stream=True, routing={"task_class": "impatient"})
    content, last = response.text.strip().split("\n\n")
    assert "Half an" in content
    assert json.loads(last.removeprefix("data: "))["error"]["code"] == f"provider_{failure}"
    record = gateway.record(response)
    assert (record["status"], attempts(record)) == ("failed", [("impatient", failure)])
    assert record["usage_estimated"] and record["cost_usd"] > 0


def test_the_sdk_raises_on_a_broken_stream(gateway, upstream):
    upstream.scripts["small"] = stream(chunk(content="Half"), CUT)
    with pytest.raises(openai.APIError, match="closed the connection"):
        list(gateway.sdk(gateway.caller).chat.completions.create(model="auto", messages=HELLO, stream=True))


@pytest.mark.parametrize(("first", "failure"), [("impatient", "timeout"), ("ghost", "unreachable")])
def test_the_callers_own_model_answers_when_a_provider_hangs_or_is_gone(gateway, upstream, first, failure):
    upstream.scripts["impatient"] = Reply([HANG])
    record = gateway.record(gateway.call("big", routing={"task_class": first}))
    assert attempts(record) == [(first, failure), ("big", None)]


def test_a_bad_request_is_returned_without_trying_backups(gateway, upstream):
    upstream.scripts["small"] = error(400, "Bad temperature.", param="temperature", code="invalid_value")
    response = gateway.call()
    assert (response.status_code, upstream.called) == (400, ["small"])
    assert response.json()["error"] == {
        "message": "Bad temperature.",
        "type": "invalid_request_error",
        "param": "temperature",
        "code": "invalid_value",
    }


def test_a_rejection_that_routing_caused_goes_back_to_the_named_model(gateway, upstream):
    upstream.scripts["small"] = error(400, "Unsupported parameter.")
    assert gateway.call("big", routing={"task_class": "extraction"}).is_success
    assert upstream.called == ["small", "big"]


def test_an_overflow_goes_to_a_larger_window(gateway, upstream):
    upstream.scripts["small"] = error(400, type="exceed_context_size_error")
    assert gateway.call().is_success
    assert upstream.called == ["small", "big"]


def test_an_account_out_of_credit_is_not_tried_again(gateway, upstream):
    upstream.scripts["small"] = error(429, type="insufficient_quota")
    assert gateway.call().is_success
    assert upstream.called == ["small", "impatient"]


def test_when_every_model_fails_the_error_is_final(gateway, upstream):
    upstream.scripts = dict.fromkeys(("small", "mid", "big"), error(500))
    response = gateway.call("big", routing={"task_class": "extraction"})
    assert (response.status_code, response.headers["x-should-retry"]) == (502, "false")
    record = gateway.record(response)
    assert (record["status"], record["served_by"], record["cost_usd"]) == ("failed", None, 0)


def test_a_pinned_model_has_no_backup_and_its_rate_limit_is_passed_on(gateway, upstream):
    upstream.scripts["org/reasoner"] = error(429, headers={"Retry-After": "7"})
    response = gateway.call("org/reasoner", routing={"pin": True})
    assert (response.status_code, response.headers["retry-after"]) == (429, "7")
    assert upstream.called == ["org/reasoner"]


def test_a_providers_refusal_of_its_key_is_not_shown_as_the_callers(gateway, upstream):
    upstream.api_key = "another"
    response = gateway.call("small")
    assert response.status_code == 502
    assert "provider-secret" not in response.text


@pytest.mark.parametrize("padding", [0, 100_000])
@pytest.mark.parametrize("reply", [Reply([HANG]), stream(chunk(content="Half"), HANG)])
def test_a_caller_who_leaves_cancels_the_provider_and_is_recorded(gateway, upstream, reply, padding):
    upstream.scripts["small"] = reply
    agent = f"leaver-{len(reply.parts)}-{padding}"
    body = json.dumps({"model": "auto", "messages": HELLO, "stream": True, "routing": {"agent": agent}})
    body += " " * padding  # the server stops reading while it holds a large body
    head = f"POST /v1/chat/completions HTTP/1.1\r\nAuthorization: Bearer {gateway.caller}\r\nHost: x\r\n"
    with socket.create_connection(("127.0.0.1", gateway.http.base_url.port)) as connection:
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        eventually(lambda: upstream.calls)
    assert upstream.abandoned.wait(15)
    [record] = eventually(
        lambda: [
            each
            for each in gateway.api("/routing", gateway.admin).json()["decisions"]
            if each["agent"] == agent
        ]
    )
    assert (record["status"], upstream.called) == ("aborted", ["small"])
    assert "Traceback" not in gateway.log.read_text()


def test_an_overflow_on_the_routers_choice_always_leaves_the_named_model(gateway, upstream):
    upstream.scripts["small"] = error(400, code="context_length_exceeded")
    assert gateway.call("mid", routing={"task_class": "extraction"}).json()["model"] == "mid"


def test_a_failed_call_saves_nothing(gateway, upstream):
    upstream.scripts["small"] = stream(chunk(content="Half"), CUT)
    record = gateway.record(gateway.call("big", stream=True, routing={"task_class": "extraction"}))
    assert (record["status"], record["saving_usd"]) == ("failed", 0)


def test_a_providers_key_is_taken_out_of_its_error(gateway, upstream):
    upstream.scripts["small"] = error(400, "Bad request with provider-secret")
    assert gateway.call().json()["error"]["message"] == "Bad request with [the provider's key]"
