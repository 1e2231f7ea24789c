"""Holds a call under its cost cap, by limiting its output."""

from models_registry.money import Pico
from models_registry.prices import MAX_TOKENS
from routing.execution.attempt import most_input_tokens, most_output_tokens
from routing.execution.chat import Chat
from routing.scoring.request import DEFAULT_OUTPUT_TOKENS
from routing.scoring.snapshot import Model


def under(cap: Pico, model: Model, chat: Chat) -> Chat | None:
    """None if not even its input fits.

    The limit leaves room for the input's worst case, unless that would cut an answer of the expected length.
    """
    unlimited = most_output_tokens(model, chat.output_limit)
    safe = affordable(cap, model, most_input_tokens(model, chat.size, chat.attachments), chat.choices)
    if safe >= unlimited:
        return chat
    likely = affordable(cap, model, chat.input_tokens, chat.choices)
    limit = max(safe, min(likely, chat.output_limit or DEFAULT_OUTPUT_TOKENS))
    if model.context and not chat.output_limit:  # some servers refuse a limit that reaches past the window
        limit = min(limit, max(model.context - chat.input_tokens, 1))
    return chat.limited_to(min(limit, unlimited)) if limit >= 1 else None


def affordable(cap: Pico, model: Model, tokens_in: int, choices: int) -> int:
    """The output tokens of each choice that the cap pays for, after that input."""
    assert model.prices is not None, "Match drops every model without a price"
    rate = model.prices.rate_for(tokens_in)
    left = cap - tokens_in * rate.input
    if left < 0:
        return 0
    return left // (rate.output * choices) if rate.output else MAX_TOKENS
