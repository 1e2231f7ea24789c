"""Runs a model's code against tests, in a Monty process of its own: no files, network or environment."""

import re
from itertools import takewhile
from textwrap import dedent

from pydantic_monty import (
    CollectString,
    Monty,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    ResourceLimits,
)

from benchmark.grading.answers import Grade, Ungradable, fenced, quoted
from benchmark.grading.asserts import with_calls
from benchmark.grading.checks import Code
from benchmark.grading.dialect import for_sandbox

SECONDS = 5
LIMITS = ResourceLimits(max_feed_duration_secs=SECONDS, max_memory=128 * 2**20)
MOST_PRINTED = 2**20
HARMLESS = (
    "abc|calendar|collections|contextlib|difflib|enum|fractions|functools|heapq|io|itertools|numbers|operator"
    "|string|textwrap|typing"
)
SANDBOX_GAP = re.compile(
    rf"[Mm]onty[a-z ]* does not|is not yet supported in|(?:named|from) '(?:{HARMLESS})[.']"
)
DEFINES = re.compile(r"^ *(?:def|class) ", re.MULTILINE)


def passes_tests(check: Code, text: str) -> Grade:
    """Raises `Ungradable` for sound Python that the sandbox cannot run."""
    printed = CollectString(MOST_PRINTED)
    stage = "The code could not be run"
    with Monty(max_processes=1, request_timeout=2 * SECONDS) as pool:
        try:
            with pool.checkout(limits=LIMITS, os_policy={"sleep": "zero"}) as sandbox:
                sandbox.feed_run(for_sandbox(code_in(text), is_answer=True), print_callback=printed)
                stage = "A test failed"
                sandbox.feed_run(
                    for_sandbox(with_calls(check.expected), is_answer=False), print_callback=printed
                )
        except MontyError as error:
            if isinstance(error, MontyCrashedError) and not error.timed_out:
                raise Ungradable("The sandbox was stopped from outside, or crashed.") from None
            cause = error.display("type-msg") if isinstance(error, MontyRuntimeError) else str(error)
            if SANDBOX_GAP.search(cause):
                raise Ungradable(f"The sandbox lacks what this code needs: {quoted(cause)}.") from None
            return Grade(False, f"{stage}: {quoted(cause)}.")
    return Grade(True, "The code passes every test.")


def code_in(text: str) -> str:
    """The blocks that define something, and the imports before them; others show a use or its output."""
    blocks = [content for language, content in fenced(text) if language in ("python", "python3", "py", "")]
    imports = [
        block for block in takewhile(lambda block: not DEFINES.search(block), blocks) if "import " in block
    ]
    kept = imports + [block for block in blocks if DEFINES.search(block)]
    return "\n".join(map(dedent, kept or blocks[:1])) or text
