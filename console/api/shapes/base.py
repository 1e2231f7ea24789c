from decimal import Decimal
from typing import Annotated, Any, TypedDict

from pydantic import Field, WithJsonSchema

Usd = Annotated[Decimal, WithJsonSchema({"type": "number"})]


def about(description: str) -> Any:
    return Field(description=description)


class Problem(TypedDict):
    message: Annotated[str, about("What is wrong, in a sentence.")]
    type: Annotated[str, about("The kind of error, as OpenAI names it.")]
    param: Annotated[str | None, about("The field at fault, if it is known.")]
    code: Annotated[str, about("For programs, such as `invalid_api_key`, `wrong_role` or `not_found`.")]


class Error(TypedDict):
    error: Problem
