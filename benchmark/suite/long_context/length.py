"""How long a document is."""

from random import Random

from benchmark.suite.example import Level

# Most easy tasks fit a window of 4,096 tokens together with their answer.
TOKENS = {Level.EASY: (2400, 3200), Level.MEDIUM: (7500, 9000), Level.HARD: (18500, 23000)}


def entry_count(rng: Random, level: Level, tokens_each: int) -> int:
    """`tokens_each` is measured with a tokeniser that spends a token on every digit, as small models do."""
    return rng.randint(*TOKENS[level]) // tokens_each
