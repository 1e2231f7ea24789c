"""Reads the answer to a request for an embedding."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from models_registry.adapters.base import ProviderError, Transcript
from models_registry.prices import Count, Usage


class Embedding(Struct):
    embedding: Annotated[list[float], Meta(min_length=1, max_length=8192)]


class EmbeddingUsage(Struct):
    prompt_tokens: Count | None = None


class Embeddings(Struct):
    data: Annotated[list[Embedding], Meta(min_length=1)]
    usage: EmbeddingUsage | None = None


def embedding_in(body: bytes, transcript: Transcript) -> list[float]:
    try:
        reply = msgspec.json.decode(body, type=Embeddings)
    except ValueError, RecursionError:
        raise ProviderError("bad_reply") from None
    if reply.usage and reply.usage.prompt_tokens:
        transcript.usage = Usage(reply.usage.prompt_tokens)
    return reply.data[0].embedding
