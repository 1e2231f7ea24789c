"""The kinds of provider that Pointsman can call."""

from typing import NamedTuple

from models_registry.adapters.base import Adapter
from models_registry.adapters.openai_chat import OpenAIChat


class Kind(NamedTuple):
    label: str
    adapter: Adapter
    base_url: str = ""  # the default
    price_list: str = ""  # its name in the catalogue


KINDS = {
    "openai": Kind("OpenAI", OpenAIChat(renames_max_tokens=True), "https://api.openai.com/v1", "openai"),
    "openai_compatible": Kind("OpenAI-compatible", OpenAIChat()),
}
