"""What a task's answer must satisfy. Each kind of check holds its main value in `expected`."""

import ast
import json
from decimal import Decimal
from typing import Annotated, Any, Literal

import regex
from jsonschema import Draft202012Validator, SchemaError
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

MOST_PATTERN_CHARACTERS = 2000


def as_text(value: Any) -> Any:
    """In JSON, people write 42 or true for the text that they expect."""
    return json.dumps(value) if isinstance(value, int | float) else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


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
    expected: Annotated[Text, Field(max_length=MOST_PATTERN_CHARACTERS)]

    @field_validator("expected")
    @classmethod
    def compiles(cls, pattern: str) -> str:
        try:
            regex.compile(pattern)
        except (regex.error, RecursionError) as error:
            raise ValueError(f"This is not a regular expression: {error}") from None
        return pattern


class Numeric(Base):
    kind: Literal["numeric"] = "numeric"
    expected: Decimal = Field(max_digits=40)
    tolerance: Decimal = Field(Decimal(0), ge=0, max_digits=40)


class Choice(Base):
    kind: Literal["choice"] = "choice"
    expected: Text
    choices: Texts = []

    @model_validator(mode="after")
    def is_a_choice(self) -> "Choice":
        if self.choices and self.expected.casefold() not in map(str.casefold, self.choices):
            raise ValueError(f"“{self.expected}” is not one of the choices")
        return self


class JsonFields(Base):
    """The answer may have more fields. A field that is expected to be null may be absent."""

    kind: Literal["json"] = "json"
    expected: Annotated[dict[str, JsonValue], Field(min_length=1)] | list[JsonValue]
    any_order: bool = False


class JsonSchema(Base):
    kind: Literal["schema"] = "schema"
    expected: dict[str, JsonValue] = Field(min_length=1)

    @field_validator("expected")
    @classmethod
    def is_a_schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        try:
            Draft202012Validator.check_schema(schema)
        except SchemaError as error:
            raise ValueError(f"This is not a JSON Schema: {error.message}") from None
        return schema


class ExpectedCall(Base):
    name: Text
    arguments: dict[str, JsonValue] = {}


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
            nodes = ast.walk(ast.parse(tests))
        except (SyntaxError, RecursionError, MemoryError) as error:
            raise ValueError(f"The tests are not valid Python: {error}") from None
        if not any(isinstance(node, ast.Assert | ast.Raise) for node in nodes):
            raise ValueError("The tests have no `assert`, so every answer would pass")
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
