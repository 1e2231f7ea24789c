"""Conversations in which the next turn is the right call to a tool, or none."""

from benchmark.suite.tool_use.arguments import derive_arguments
from benchmark.suite.tool_use.choosing import choose_tool
from benchmark.suite.tool_use.errors import recover_from_error
from benchmark.suite.tool_use.missing import ask_or_act
from benchmark.suite.tool_use.nested import nested_arguments
from benchmark.suite.tool_use.parallel import parallel_calls
from benchmark.suite.tool_use.policy import follow_policy
from benchmark.suite.tool_use.results import use_result
from benchmark.suite.tool_use.revisions import changed_mind

KINDS = (
    choose_tool,
    derive_arguments,
    parallel_calls,
    use_result,
    recover_from_error,
    changed_mind,
    nested_arguments,
    follow_policy,
    ask_or_act,
)
OUTPUT_TOKENS = 1000
