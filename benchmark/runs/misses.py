"""Attempts that gave no result, and when there have been too many to go on."""

from dataclasses import dataclass

MOST_IN_A_ROW = 3
MOST_SHARE = 0.1
LEAST_TO_JUDGE_BY = 30


@dataclass
class Misses:
    uncounted: int = 0
    in_a_row: int = 0

    def add(self, counts_as_a_failure: bool = False) -> None:
        self.uncounted += not counts_as_a_failure
        self.in_a_row += 1

    @property
    def always(self) -> bool:
        return self.in_a_row >= MOST_IN_A_ROW

    def often(self, tried: int) -> bool:
        return self.uncounted > MOST_SHARE * max(tried, LEAST_TO_JUDGE_BY)
