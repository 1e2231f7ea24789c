"""What providers bill beyond a model's prices. No price list that we keep has it, so it is estimated."""

from decimal import Decimal
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from models_registry.adapters.base import Document, Origin, Transcript
from models_registry.money import Pico, to_pico
from routing.scoring.snapshot import Model

SURCHARGED = frozenset({"service_tier", "speed", "tools", "web_search_options", "plugins"})
# Times the base price. LiteLLM's file mostly lists 1.7 to 2 for priority; 1 errs high for the other two.
TIER_FACTORS = {"priority": 2, "flex": 1, "scale": 1}
FAST_FACTOR = 2
PAID_TOOLS = ("web_search", "file_search", "code_interpreter", "code_execution", "image_generation")
TOOL_FEE = to_pico(Decimal("0.01"))  # for each use: the commonest price of a web search in that file


class Billed(Struct):
    """OpenRouter's usage. With the customer's own provider key, its cost is only OpenRouter's fee."""

    cost: Annotated[float, Meta(ge=0, le=1e4)]
    is_byok: bool = False


class Surcharge(Struct, frozen=True):
    factor: int = 1
    fee: Pico = 0
    fast: bool = False

    @classmethod
    def asked_by(cls, body: Document) -> Surcharge | None:
        kinds = [str(tool.get("type")) for tool in body.get("tools") or () if isinstance(tool, dict)]
        searches = body.get("web_search_options") is not None or body.get("plugins")
        fee = TOOL_FEE if searches or any(kind.startswith(PAID_TOOLS) for kind in kinds) else 0
        factor, fast = TIER_FACTORS.get(str(body.get("service_tier"))), body.get("speed") == "fast"
        return cls(factor or 1, fee, fast) if factor or fee or fast else None

    def on(self, model: Model, origin: Origin | None, moved: bool) -> Surcharge | None:
        """None if what is asked for does not reach this model, or it is free."""
        reaches = origin.protocol not in model.lacks if origin else not model.lacks >= {"chat", "responses"}
        if not (reaches and model.prices and model.prices.cost(1, 1)):
            return None
        return Surcharge(FAST_FACTOR, self.fee) if self.fast and not moved else self

    def added_to(self, cost: Pico, uses: int | None = None) -> Pico:
        """Where uses are not counted, there is taken to be one."""
        return cost * self.factor + self.fee * (1 if uses is None else uses)


def billed(transcript: Transcript) -> Pico | None:
    try:
        usage = msgspec.json.decode(transcript.raw_usage or b"", type=Billed)
    except ValueError:
        return None
    return None if usage.is_byok else to_pico(Decimal(str(usage.cost)))
