"""The pieces of a chat request with tools."""

import json
from collections.abc import Iterable
from random import Random
from string import ascii_letters, digits
from typing import Any

from benchmark.grading.answers import Answer, Call
from benchmark.grading.checks import All, Contains, ExpectedCall, ToolCall
from benchmark.suite.business import companies, shuffled
from benchmark.suite.example import Example

Json = dict[str, Any]

TEXT: Json = {"type": "string"}
WHOLE: Json = {"type": "integer"}
FLAG: Json = {"type": "boolean"}
DATE: Json = {"type": "string", "description": "YYYY-MM-DD"}
TIME: Json = {"type": "string", "description": "HH:MM, on the 24-hour clock"}
CENTS: Json = {"type": "integer", "description": "In cents"}


def one_of(values: Iterable[str]) -> Json:
    return {"type": "string", "enum": list(values)}


def array(items: Json) -> Json:
    return {"type": "array", "items": items}


def record(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def tool(name: str, description: str, /, **parameters: Json) -> Json:
    function = {"name": name, "description": description, "parameters": record(**parameters)}
    return {"type": "function", "function": function}


def call(name: str, /, **arguments: Any) -> ExpectedCall:
    return ExpectedCall(name=name, arguments=arguments)


def user(text: str) -> Json:
    return {"role": "user", "content": text}


def assistant(text: str) -> Json:
    return {"role": "assistant", "content": text}


def exchange(rng: Random, made: ExpectedCall, result: Json) -> list[Json]:
    """An earlier call and what it returned."""
    call_id = "".join(rng.choices(ascii_letters + digits, k=9))  # the only form that every provider takes
    function = {"name": made.name, "arguments": json.dumps(made.arguments)}
    calls = [{"id": call_id, "type": "function", "function": function}]
    return [
        {"role": "assistant", "content": None, "tool_calls": calls},
        {"role": "tool", "tool_call_id": call_id, "content": json.dumps(result)},
    ]


def request(rng: Random, role: str, rules: str, tools: list[Json], messages: list[Json]) -> Json:
    system = (
        f"You are the {role} assistant at {companies(rng, 1)[0]}. Carry out requests with your tools, "
        f"without asking for confirmation. {rules}"
    )
    return {
        "messages": [{"role": "system", "content": system.strip()}, *messages],
        "tools": shuffled(rng, tools),
    }


def answer(calls: list[ExpectedCall]) -> Answer:
    return Answer(calls=[Call(each.name, json.dumps(each.arguments)) for each in calls])


def acting(asked: Json, right: list[ExpectedCall], wrong: list[ExpectedCall]) -> Example:
    return Example(request=asked, check=ToolCall(expected=right), right=answer(right), wrong=answer(wrong))


def declining(asked: Json, reply: str, cited: list[str], wrong: ExpectedCall) -> Example:
    """The reply must give its reason, or a model that never calls a tool would pass."""
    check = All(expected=[ToolCall(expected=[]), Contains(expected=[cited])])
    return Example(request=asked, check=check, right=reply, wrong=answer([wrong]))
