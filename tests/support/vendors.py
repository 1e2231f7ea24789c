"""A scripted provider in each protocol. A request that its vendor's own schema refuses gets a 400."""

import json
import struct
from dataclasses import dataclass, field
from functools import cache
from zlib import crc32

import botocore.session
from anthropic.types.message_create_params import MessageCreateParams
from botocore.validate import ParamValidator
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from openai.types.chat.completion_create_params import CompletionCreateParams
from openai.types.responses.response_create_params import ResponseCreateParams
from pydantic import ConfigDict, TypeAdapter

from tests.support.provider import CUT, DONE, answer, chunk, completion, frame, stream

ARGUMENTS = '{"city": "Zürich"}'
SIGNATURE = "c2lnbmVk"
PARAMS = {"chat": CompletionCreateParams, "messages": MessageCreateParams, "responses": ResponseCreateParams}


@dataclass
class Script:
    """Every answer is of 100 tokens in, 30 of them cached and 10 written, and 20 out."""

    text: list = field(default_factory=lambda: ["It is ", "sunny."])
    call: str | None = None  # the ID of a call of `weather`, which comes with signed thinking
    error: tuple | None = None  # a status and a message
    breaks: str | None = None  # after the first word: with an "error", or by a "cut"


@cache
def validator(wire):
    adapter = TypeAdapter(PARAMS[wire], config=ConfigDict(extra="forbid", arbitrary_types_allowed=True))
    return Draft202012Validator(adapter.json_schema())


@cache
def converse_shape():
    return (
        botocore.session.get_session()
        .get_service_model("bedrock-runtime")
        .operation_model("Converse")
        .input_shape
    )


def fault_in(wire, body):
    if wire == "converse":
        return ParamValidator().validate(body | {"modelId": "any"}, converse_shape()).generate_report()
    error = best_match(validator(wire).iter_errors(body))
    return error and f"{error.json_path}: {error.message[:300]}"


class Vendors:
    def __init__(self, upstream):
        self.script, self.requests, self.checks = Script(), [], True
        self.scripts = {}  # by wire, in place of `script`
        paths = {"chat": ".*/chat/completions", "messages": "/v1/messages", "responses": ".*/responses"}
        for wire, path in (paths | {"converse": "/model/.*/converse(-stream)?"}).items():
            upstream.routes[path] = lambda request, raw, wire=wire: self._serve(wire, request, raw)

    @property
    def body(self):
        return self.requests[-1].body

    def _serve(self, wire, request, raw):
        body, script = json.loads(raw), self.scripts.get(wire, self.script)
        self.requests.append(Sent(wire, str(request.url), request.headers, body, raw))
        if error := (self.checks and (fault := fault_in(wire, body)) and (400, fault)) or script.error:
            said = {"message": error[1]}
            return answer(
                said if wire == "converse" else {"type": "error", "error": said | {"type": "scripted"}},
                error[0],
            )
        whole, events, failure = WIRES[wire](script, body.get("model"))
        if not (body.get("stream") or request.path.endswith("stream")):
            return answer(whole)
        if script.breaks:
            first = next(place for place, event in enumerate(events) if script.text[0].encode() in event)
            events = [*events[: first + 1], CUT if script.breaks == "cut" else failure]
        return stream(*events)


@dataclass
class Sent:
    wire: str
    url: str
    headers: dict
    body: dict
    raw: bytes


def chat(script, model):
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    usage["prompt_tokens_details"] = {"cached_tokens": 30, "cache_write_tokens": 10}
    call = {"id": script.call, "type": "function", "function": {"name": "weather", "arguments": ARGUMENTS}}
    finish, calls = ("tool_calls", {"tool_calls": [call]}) if script.call else ("stop", {})
    events = [chunk(role="assistant", content=""), *(chunk(content=word) for word in script.text)]
    if script.call:
        events.append(
            chunk(tool_calls=[call | {"index": 0, "function": {"name": "weather", "arguments": ""}}])
        )
        events += [chunk(tool_calls=[{"index": 0, "function": {"arguments": part}}]) for part in halves()]
    last = {
        "id": "c",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": model,
        "choices": [],
        "usage": usage,
    }
    whole = completion(model, usage, finish, content="".join(script.text), **calls)
    return whole, [*events, chunk(finish), frame(last), DONE], frame({"error": {"message": "Overloaded"}})


def halves():
    return ARGUMENTS[:7], ARGUMENTS[7:]


def event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def messages(script, model):
    usage = {
        "input_tokens": 60,
        "cache_read_input_tokens": 30,
        "cache_creation_input_tokens": 10,
        "output_tokens": 20,
    }
    text = {"type": "text", "text": "".join(script.text)}
    blocks = [(text, {"text": ""}, [{"type": "text_delta", "text": word} for word in script.text])]
    if script.call:
        thought = {"type": "thinking", "thinking": "Hmm.", "signature": SIGNATURE}
        thoughts = [
            {"type": "thinking_delta", "thinking": "Hmm."},
            {"type": "signature_delta", "signature": SIGNATURE},
        ]
        use = {"type": "tool_use", "id": script.call, "name": "weather", "input": json.loads(ARGUMENTS)}
        parts = [{"type": "input_json_delta", "partial_json": part} for part in halves()]
        blocks = [
            (thought, {"thinking": "", "signature": ""}, thoughts),
            *blocks,
            (use, {"input": {}}, parts),
        ]
    stop = {"stop_reason": "tool_use" if script.call else "end_turn", "stop_sequence": None}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "from_the_future": 1}
    events = [
        event("message_start", message=head | {"content": [], "usage": usage | {"output_tokens": 1}}),
        event("ping"),
    ]
    for index, (block, empty, deltas) in enumerate(blocks):
        events.append(event("content_block_start", index=index, content_block=block | empty))
        events += [event("content_block_delta", index=index, delta=delta) for delta in deltas]
        events.append(event("content_block_stop", index=index))
    events += [event("message_delta", delta=stop, usage={"output_tokens": 20}), event("message_stop")]
    whole = head | stop | {"content": [block for block, _, _ in blocks], "usage": usage}
    return whole, events, event("error", error={"type": "overloaded_error", "message": "Overloaded"})


def responses(script, model):
    usage = {
        "input_tokens": 100,
        "output_tokens": 20,
        "total_tokens": 120,
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    usage["input_tokens_details"] = {"cached_tokens": 30, "cache_write_tokens": 10}
    part = {"type": "output_text", "text": "".join(script.text), "annotations": []}
    items = [
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}
    ]
    if script.call:
        thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
        call = {
            "type": "function_call",
            "id": "fc_1",
            "call_id": script.call,
            "name": "weather",
            "arguments": ARGUMENTS,
        }
        items = [thought, *items, call]
    head = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": model,
        "from_the_future": 1,
        "output": [],
    }
    head |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    steps = [("created", {"response": head})]
    for index, item in enumerate(items):
        place = {"item_id": item["id"], "output_index": index}
        empty = {name: type(item[name])() for name in ("content", "arguments") if name in item}
        steps.append(("output_item.added", {"output_index": index, "item": item | empty}))
        if "content" in item:
            steps.append(("content_part.added", place | {"content_index": 0, "part": part | {"text": ""}}))
            steps += [
                ("output_text.delta", place | {"content_index": 0, "delta": word, "logprobs": []})
                for word in script.text
            ]
        if "arguments" in item:
            steps += [("function_call_arguments.delta", place | {"delta": each}) for each in halves()]
        steps.append(("output_item.done", {"output_index": index, "item": item}))
    whole = head | {"status": "completed", "output": items, "usage": usage}
    steps.append(("completed", {"response": whole}))
    events = [
        event(f"response.{kind}", sequence_number=n, **fields) for n, (kind, fields) in enumerate(steps)
    ]
    failed = head | {"status": "failed", "error": {"code": "server_error", "message": "Overloaded"}}
    return whole, events, event("response.failed", sequence_number=99, response=failed)


def aws_event(kind, payload, role="event"):
    pairs = {":message-type": role, f":{role}-type": kind}
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH{len(value)}s", len(name), name.encode(), 7, len(value), value.encode())
        for name, value in pairs.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", crc32(prelude)) + headers + body
    return message + struct.pack(">I", crc32(message))


def converse(script, model):
    usage = {"inputTokens": 60, "cacheReadInputTokens": 30, "cacheWriteInputTokens": 10, "outputTokens": 20}
    content, deltas = [{"text": "".join(script.text)}], [(1, {"text": word}) for word in script.text]
    use = {"toolUseId": script.call, "name": "weather"}
    if script.call:
        thought = {"text": "Hmm.", "signature": SIGNATURE}
        content = [
            {"reasoningContent": {"reasoningText": thought}},
            *content,
            {"toolUse": use | {"input": json.loads(ARGUMENTS)}},
        ]
        deltas = [*((0, {"reasoningContent": {name: text}}) for name, text in thought.items()), *deltas]
    events = [aws_event("messageStart", {"role": "assistant"})]
    events += [
        aws_event("contentBlockDelta", {"contentBlockIndex": index, "delta": delta})
        for index, delta in deltas
    ]
    if script.call:
        events.append(aws_event("contentBlockStart", {"contentBlockIndex": 2, "start": {"toolUse": use}}))
        events += [
            aws_event("contentBlockDelta", {"contentBlockIndex": 2, "delta": {"toolUse": {"input": each}}})
            for each in halves()
        ]
    stop = {"stopReason": "tool_use" if script.call else "end_turn"}
    events += [aws_event("messageStop", stop), aws_event("metadata", {"usage": usage})]
    whole = stop | {"output": {"message": {"role": "assistant", "content": content}}, "usage": usage}
    return whole, events, aws_event("modelStreamErrorException", {"message": "Overloaded"}, "exception")


WIRES = {"chat": chat, "messages": messages, "responses": responses, "converse": converse}
