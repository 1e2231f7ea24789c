"""The MCP server and its three tools, which only read."""

import json
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any, NamedTuple

from asgiref.sync import sync_to_async
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from pydantic import BaseModel, ConfigDict, TypeAdapter

from console.actions import problems
from console.api import benchmark, documents, errors, ledger
from console.api.documents import Document
from console.api.questions import Limit, Question
from console.api.shapes.base import about
from console.api.shapes.benchmark import Benchmark
from console.api.shapes.decisions import Executed
from console.api.shapes.report import Report

INSTRUCTIONS = (
    "Pointsman routes each LLM call to the cheapest model proven good enough for its task class. "
    "Money is in US dollars. Savings are estimates, and a shadow saving is never part of a real one."
)
READ_ONLY = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RoutingArguments(Question, Arguments):
    # Less than REST gives by default, since all of it goes into a model's context.
    limit: Annotated[Limit | None, about("How many decisions to list.")] = 10
    brief: Annotated[bool, Question.model_fields["brief"]] = True


class DecisionArguments(Arguments):
    id: Annotated[str, about("From `routing`, or a reply's X-Pointsman-Decision header.")]


class BenchmarkArguments(Arguments):
    task_class: Annotated[str, about("Gives only this class's table.")] = ""


class Tool(NamedTuple):
    description: str
    takes: type[Arguments]
    gives: Any
    answer: Callable[[Any], Document]


TOOLS = {
    "routing": Tool(
        "Calls, spend and estimated savings for a range of days, with breakdowns and recent decisions.",
        RoutingArguments,
        Report,
        ledger.report,
    ),
    "routing_decision": Tool(
        "One decision in full: each candidate and why it was kept or dropped, the attempts and the cost.",
        DecisionArguments,
        Executed,
        lambda asked: ledger.decision(asked.id),
    ),
    "benchmark": Tool(
        "For each task class, models' measured quality and cost against the bar; and the latest runs.",
        BenchmarkArguments,
        Benchmark,
        lambda asked: benchmark.overview(asked.task_class),
    ),
}
LISTING = [
    types.Tool(
        name=name,
        description=tool.description,
        input_schema=tool.takes.model_json_schema(),
        output_schema=TypeAdapter(tool.gives).json_schema(mode="serialization"),
        annotations=READ_ONLY,
    )
    for name, tool in TOOLS.items()
]


async def list_tools(context: ServerRequestContext[Any], page: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=LISTING)


async def call_tool(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> types.CallToolResult:
    if call.name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, f"There is no such tool. Use {', '.join(TOOLS)}.")
    return await sync_to_async(result_of)(TOOLS[call.name], call.arguments or {})


def result_of(tool: Tool, arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        with problems.at():
            asked = tool.takes.model_validate(arguments)
        text = documents.encode(tool.answer(asked)).decode()
    except errors.EXPECTED as error:
        said = errors.explained(error).message
        return types.CallToolResult(content=[types.TextContent(text=said)], is_error=True)
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=json.loads(text))


server = Server(
    "pointsman",
    version=version("pointsman"),
    instructions=INSTRUCTIONS,
    on_list_tools=list_tools,
    on_call_tool=call_tool,
)
