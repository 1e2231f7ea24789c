"""What a task's answer must satisfy. Each kind of check holds its main value in `expected`."""

import ast
import json
import re
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any, Literal

import regex
from jsonschema import Draft202012Validator, SchemaError
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

from benchmark.grading.asserts import tests_something, with_calls
from benchmark.grading.values import as_json, as_text

MOST_DIGITS = 40
MOST_PATTERN_CHARACTERS = 2000
MOST_PATTERN_STEPS = 50_000
PATTERN_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|\{\d+|.", re.DOTALL)


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def with_returns_escaped(pattern: Any) -> Any:
    """A carriage return in a pattern is meant, and would be taken for a line end."""
    if not isinstance(pattern, str) or "\r" not in pattern:
        return pattern
    return re.sub(r"\\.|\r", lambda found: r"\r" if found[0].endswith("\r") else found[0], pattern)


def steps_in(pattern: str) -> int:
    """Roughly its size once compiled: `regex` writes repeats out, so `a{99999999}` would fill the memory."""
    groups, last = [0], 0
    for token in PATTERN_TOKEN.findall(pattern):
        if token == "(":
            groups.append(0)
        elif token.startswith("{"):
            groups[-1] += last * int(token[1:] or 0)
        else:
            last = groups.pop() if token == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


@lru_cache(maxsize=64)
def check_schema(schema: str) -> None:
    """This takes milliseconds, and the tasks of a file mostly share their schemas."""
    try:
        Draft202012Validator.check_schema(json.loads(schema))
    except SchemaError as error:
        raise ValueError(f"This is not a JSON Schema: {error.message}") from None
    except RecursionError, OverflowError:
        raise ValueError("This schema is too complex") from None


JsonObject = Annotated[dict[str, Any], BeforeValidator(as_json)]
Text = Annotated[str, Field(min_length=1), BeforeValidator(as_text)]
Texts = Annotated[list[Text], BeforeValidator(as_list)]


class Base(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


class Exact(Base):
    kind: Literal["exact"] = "exact"
    expected: Text
    match_case: bool = False


class Contains(Base):
    """Each entry of `expected` must appear; an entry that is a list is met by any of its spellings."""

    kind: Literal["contains"] = "contains"
    expected: Annotated[
        list[Text | Annotated[list[Text], Field(min_length=1)]], Field(min_length=1), BeforeValidator(as_list)
    ]
    forbidden: Texts = []
    max_words: int | None = Field(None, ge=1)


class Regex(Base):
    kind: Literal["regex"] = "regex"
    expected: Annotated[
        Text, Field(max_length=MOST_PATTERN_CHARACTERS), BeforeValidator(with_returns_escaped)
    ]

    @field_validator("expected")
    @classmethod
    def compiles(cls, pattern: str) -> str:
        if "{" in pattern and steps_in(pattern) > MOST_PATTERN_STEPS:
            raise ValueError("This pattern repeats too many times")
        try:
            regex.compile(pattern)
        except Exception as error:  # mostly `regex.error`, but odd patterns raise many kinds
            raise ValueError(f"This is not a regular expression: {error}") from None
        return pattern


class Numeric(Base):
    kind: Literal["numeric"] = "numeric"
    expected: Decimal
    tolerance: Decimal = Field(Decimal(0), ge=0)

    @field_validator("expected", "tolerance")
    @classmethod
    def can_be_written_out(cls, number: Decimal) -> Decimal:
        if abs(number.adjusted()) >= MOST_DIGITS or len(number.as_tuple().digits) > MOST_DIGITS:
            raise ValueError(f"A number may have up to {MOST_DIGITS} digits")
        return number


class Choice(Base):
    kind: Literal["choice"] = "choice"
    expected: Text
    choices: Texts = []

    @field_validator("choices")
    @classmethod
    def offer_the_answer(cls, choices: list[str], info: ValidationInfo) -> list[str]:
        expected = info.data.get("expected")
        if choices and expected and expected.casefold() not in map(str.casefold, choices):
            raise ValueError(f"“{expected}” is not one of the choices")
        return choices


class JsonFields(Base):
    """The answer may have more fields. A field that is expected to be null may be absent."""

    kind: Literal["json"] = "json"
    expected: Annotated[Annotated[dict[str, Any], Field(min_length=1)] | list[Any], BeforeValidator(as_json)]
    any_order: bool = False


class JsonSchema(Base):
    kind: Literal["schema"] = "schema"
    expected: JsonObject = Field(min_length=1)

    @field_validator("expected")
    @classmethod
    def is_a_schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        check_schema(json.dumps(schema))
        return schema


class ExpectedCall(Base):
    name: Text
    arguments: JsonObject = {}


class ToolCall(Base):
    """These calls and no others, in any order. An empty list means that no tool may be called."""

    kind: Literal["tool_call"] = "tool_call"
    expected: Annotated[list[ExpectedCall], BeforeValidator(as_list)]


class Code(Base):
    """`expected` is Python that runs after the answer's code, and fails by raising."""

    kind: Literal["code"] = "code"
    expected: Text

    @field_validator("expected")
    @classmethod
    def can_fail(cls, tests: str) -> str:
        try:
            runnable = ast.parse(with_calls(tests))
        except (SyntaxError, RecursionError, MemoryError) as error:
            raise ValueError(f"The tests are not valid Python: {error}") from None
        if not tests_something(runnable):
            raise ValueError("The tests have no `assert`, or some would never run. Call what they define")
        return tests


class Rubric(Base):
    kind: Literal["rubric"] = "rubric"
    expected: Text


Single = Exact | Contains | Regex | Numeric | Choice | JsonFields | JsonSchema | ToolCall | Code | Rubric


class All(Base):
    kind: Literal["all"] = "all"
    expected: list[Annotated[Single, Field(discriminator="kind")]] = Field(min_length=1, max_length=20)


Check = Annotated[Single | All, Field(discriminator="kind")]


def parts(check: Check) -> list[Single]:
    return check.expected if isinstance(check, All) else [check]


def rubric_of(check: Check) -> str:
    """What a judge must see to, or nothing if none is needed."""
    return "\n".join(part.expected for part in parts(check) if isinstance(part, Rubric))
