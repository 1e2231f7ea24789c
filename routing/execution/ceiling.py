"""Holds a call under its cost cap, by limiting its output."""

from models_registry.money import Pico
from models_registry.prices import MAX_TOKENS
from routing.execution.attempt import most_input_tokens, most_output_tokens
from routing.execution.chat import Chat
from routing.scoring.request import DEFAULT_OUTPUT_TOKENS
from routing.scoring.snapshot import Model

WIDELY_ACCEPTED_LIMIT = 4096
ESTIMATE_MARGIN = 1.1
USUAL_TEMPLATE_TOKENS = 100


def under(cap: Pico, model: Model, chat: Chat, moved: bool = False) -> Chat | None:
    """None if not even its input fits. A built-in tool may go unused, so its fee alone refuses no call."""
    if not (surcharge := chat.surcharge and chat.surcharge.on(model, chat.origin, moved)):
        return within(cap, model, chat)
    with_fee = within((cap - surcharge.fee) // surcharge.factor, model, chat)
    return with_fee or within(cap // surcharge.factor, model, chat)


def within(cap: Pico, model: Model, chat: Chat) -> Chat | None:
    """It leaves room for the input's worst case, unless that would cut an answer of the expected length."""
    unlimited = most_output_tokens(model, chat.output_limit)
    most_in = most_input_tokens(model, chat.size, chat.attachments)
    safe = affordable(cap, model, most_in, chat.choices, cache_write=True)
    if safe >= unlimited:
        return chat.limited_to(chat.output_limit) if chat.output_limit else chat
    padded = round(chat.input_tokens * ESTIMATE_MARGIN) + USUAL_TEMPLATE_TOKENS
    likely = affordable(cap, model, padded, chat.choices) or affordable(
        cap, model, chat.input_tokens, chat.choices
    )
    if "state" in chat.relies_on:  # nothing says how much input its provider will add
        likely = 0
    limit = max(safe, min(likely, chat.output_limit or DEFAULT_OUTPUT_TOKENS))
    if not chat.output_limit:  # a limit that the caller never set must not be one that the server refuses
        room = max(model.context - chat.input_tokens, 1) if model.context else limit
        limit = min(limit, room, model.max_output or WIDELY_ACCEPTED_LIMIT)
    return chat.limited_to(min(limit, unlimited)) if limit >= 1 else None


def affordable(cap: Pico, model: Model, tokens_in: int, choices: int, cache_write: bool = False) -> int:
    """The output tokens of each choice that the cap pays for, after that input."""
    assert model.prices is not None, "Match drops every model without a price"
    rate = model.prices.rate_for(tokens_in)
    left = cap - tokens_in * max(rate.input, rate.cache_write if cache_write else 0)
    if left < 0:
        return 0
    return left // (rate.output * choices) if rate.output else MAX_TOKENS
