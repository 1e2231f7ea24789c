"""The embeddings of a few prompts, packed into bytes, and the search for the nearest."""

import numpy as np

MOST = 1000
KEY_BYTES = 32


def packed(key: str, vector: list[float]) -> bytes:
    """A byte for each number moves a cosine by about 0.0001."""
    numbers = np.array(vector)
    return key.encode() + bytes(np.round(numbers * 127 / (np.abs(numbers).max() or 1)).astype(np.int8).data)


def with_row(index: bytes, row: bytes) -> bytes:
    return (index + row)[-MOST * len(row) :]


def nearest(index: bytes, row: bytes, least: float) -> list[tuple[float, str]]:
    """The similarity and key of each that is at least that near, the nearest and then the newest first."""
    rows = np.frombuffer(index + row, np.int8).reshape(-1, len(row))
    vectors = rows[:, KEY_BYTES:].astype(np.float32)
    lengths = np.maximum(np.linalg.norm(vectors, axis=1), 1)
    cosines = np.minimum(vectors[:-1] @ vectors[-1] / (lengths[:-1] * lengths[-1]), 1).astype(float).round(4)
    places = sorted(np.flatnonzero(cosines >= least), key=lambda place: (-cosines[place], -place))
    return [(float(cosines[place]), rows[place, :KEY_BYTES].tobytes().decode()) for place in places]
