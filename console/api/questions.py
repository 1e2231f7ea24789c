"""What may be asked of the ledger: a route's query string, or a tool's arguments."""

from datetime import date
from typing import Annotated, Any, Literal

from django.core.exceptions import ValidationError
from pydantic import BaseModel, Field, field_validator

from console.api.shapes.base import about
from routing.ledger.queries import Period
from routing.ledger.record import Status
from routing.ledger.search import KINDS
from routing.scoring.snapshot import Mode

Dimension = Literal["task_class", "model", "provider", "key", "agent", "mode", "reason"]
Kind = Literal[*KINDS]  # type: ignore[valid-type]
Limit = Annotated[int, Field(ge=0, le=1000)]
ONLY = "Lists only the decisions"


class Filters(BaseModel):
    task_class: Annotated[str | None, about(f"{ONLY} of this task class; `-` for those with none.")] = None
    model: Annotated[str | None, about(f"{ONLY} that this model (its key) served, or was last tried on.")] = (
        None
    )
    provider: Annotated[str | None, about(f"{ONLY} that this provider served, or was last tried on.")] = None
    key: Annotated[str | None, about(f"{ONLY} of the API key with this name.")] = None
    agent: Annotated[str | None, about(f"{ONLY} of this agent; `-` for those with none.")] = None
    mode: Annotated[Mode | None, about(f"{ONLY} made in this mode.")] = None
    reason: Annotated[str | None, about(f"{ONLY} with this reason code.")] = None
    status: Annotated[Status | None, about(f"{ONLY} that ended so.")] = None
    kind: Annotated[Kind | None, about(f"{ONLY} of this kind. `unreferenced` ones have no reference.")] = None


class Span(BaseModel):
    since: Annotated[date | None, about("The first day. By default the range is 30 days long.")] = None
    until: Annotated[date | None, about("The last day, included. By default, today.")] = None
    group_by: Annotated[
        Dimension | None, about("A breakdown to add to the usual four, or to give as CSV.")
    ] = None
    limit: Annotated[Limit | None, about("How many decisions to list: by default 50, or all as CSV.")] = None
    before: Annotated[str | None, about("For the next page: the ID of the last decision on this one.")] = None
    brief: Annotated[bool, about("Lists decisions without their candidates and attempts.")] = False


class Question(Filters, Span):
    @field_validator("*", mode="before")
    @classmethod
    def blank_is_absent(cls, value: Any) -> Any:
        return None if value == "" else value

    def period(self) -> Period:
        period = Period.of(self.since, self.until)
        if period.since > period.until:
            raise ValidationError({"since": "It is after `until`."})
        return period

    def filters(self) -> dict[str, str]:
        return self.model_dump(include=set(Filters.model_fields), exclude_none=True)
