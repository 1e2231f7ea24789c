"""Runs a model's code against tests, in a Monty process of its own: no files, network or environment."""

import ast
from textwrap import dedent

from pydantic_monty import CollectString, Monty, MontyError, MontyRuntimeError, ResourceLimits

from benchmark.grading.answers import Grade, fenced, quoted
from benchmark.grading.checks import Code
from benchmark.grading.dialect import for_sandbox

SECONDS = 5
LIMITS = ResourceLimits(max_feed_duration_secs=SECONDS, max_memory=128 * 2**20)
MOST_PRINTED = 2**20


def passes_tests(check: Code, text: str) -> Grade:
    printed = CollectString(MOST_PRINTED)
    stage = "The code could not be run"
    with Monty(max_processes=1, request_timeout=2 * SECONDS) as pool:
        try:
            with pool.checkout(limits=LIMITS, os_policy={"sleep": "zero"}) as sandbox:
                sandbox.feed_run(for_sandbox(code_in(text)), print_callback=printed)
                stage = "A test failed"
                sandbox.feed_run(for_sandbox(with_calls(check.expected)), print_callback=printed)
        except MontyError as error:
            cause = error.display("type-msg") if isinstance(error, MontyRuntimeError) else str(error)
            return Grade(False, f"{stage}: {quoted(cause)}.")
    return Grade(True, "The code passes every test.")


def code_in(text: str) -> str:
    """The blocks that define or import something; others tend to show a use or its output."""
    blocks = [content for language, content in fenced(text) if language in ("python", "python3", "py", "")]
    defining = [block for block in blocks if any(word in block for word in ("def ", "class ", "import "))]
    return "\n".join(map(dedent, defining or blocks[:1])) or text


def with_calls(tests: str) -> str:
    """Tests in pytest's manner would otherwise be defined and never run."""
    functions = [node.name for node in ast.parse(tests).body if isinstance(node, ast.FunctionDef)]
    return "\n".join([tests, *(f"{name}()" for name in functions if name.startswith("test"))])
