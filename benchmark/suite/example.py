"""What a generator of tasks gives."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from benchmark.grading.answers import Answer
from benchmark.grading.checks import Check


class Level(IntEnum):
    EASY = 0
    MEDIUM = 1
    HARD = 2


@dataclass(kw_only=True)
class Example:
    """A task, with a right answer and a plausible wrong one that show its check to work."""

    instruction: str = ""
    material: str = ""
    request: dict[str, Any] | None = None
    check: Check
    right: str | Answer
    wrong: str | Answer
