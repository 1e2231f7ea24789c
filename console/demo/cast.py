"""The made-up models."""

from typing import NamedTuple


class Toy(NamedTuple):
    provider: str
    usd_in: float
    usd_out: float
    quality_tier: int
    latency_tier: int
    skill: float  # the share of tasks that it gets right
    skill_in: dict[str, float]  # where that differs
    version: str = ""  # what its answers add to its name

    def seconds(self, output_tokens: int) -> float:
        return (0.6 + output_tokens / 35) / self.latency_tier


REGIONS = {"sim-east": "us", "sim-west": "eu", "sim-local": "eu"}
SIMPLE_WORK = ("extraction", "classification", "ticket_triage")
TOYS = {
    "toy-large": Toy("sim-east", 100, 400, 5, 2, 0.985, {}),
    "toy-classic": Toy("sim-east", 60, 240, 3, 2, 0.84, {"summarising": 0.95}),
    "toy-medium": Toy(
        "sim-west", 30, 120, 4, 3, 0.965, {"coding": 0.85, "long_context": 0.82, "drafting": 1}
    ),
    "toy-small": Toy("sim-west", 10, 40, 3, 4, 0.6, dict.fromkeys(SIMPLE_WORK, 0.96)),
    "toy-tiny": Toy("sim-local", 2, 8, 1, 5, 0.45, {"classification": 0.97, "ticket_triage": 0.76}),
}
# What its provider makes of it towards the end of the story.
UPDATED_CLASSIC = TOYS["toy-classic"]._replace(skill=0.62, latency_tier=1, version="-v2")
