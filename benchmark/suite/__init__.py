"""The standard suite. Each class is a package with its generators, `KINDS`, and its `OUTPUT_TOKENS`."""

from collections.abc import Iterator
from importlib import import_module
from itertools import cycle, islice, product
from random import Random

from benchmark.suite.example import Example, Level
from benchmark.tasks.spec import TaskSpec

# Any change to a task needs a new version, because scores on different tasks cannot be compared.
VERSION = "1.0.0"
CLASSES = (
    "extraction",
    "classification",
    "retrieval_qa",
    "tool_use",
    "coding",
    "long_context",
    "summarising",
    "drafting",
)
TASKS_PER_CLASS = 360


def examples(task_class: str) -> Iterator[tuple[TaskSpec, Example]]:
    module = import_module(f"{__name__}.{task_class}")
    mix = islice(cycle(product(module.KINDS, Level)), TASKS_PER_CLASS)
    for number, (kind, level) in enumerate(mix, 1):
        task_id = f"{kind.__name__}-{level.name.lower()}-{number:03}"
        example = kind(Random(f"{task_class}/{task_id}"), level)
        task = TaskSpec(
            id=task_id,
            task_class=task_class,
            instruction=example.instruction,
            material=example.material,
            request=example.request,
            max_output_tokens=module.OUTPUT_TOKENS,
            check=example.check,
        )
        yield task, example
