"""What a model's price and name suggest before anything has been measured."""

import re
from decimal import Decimal

MIDDLE_TIER = 3
QUALITY_BANDS = ((Decimal(10), 5), (Decimal(3), 4), (Decimal("0.5"), 3), (Decimal("0.1"), 2))
LATENCY_WORDS = {"nano": 5, "mini": 4, "haiku": 4, "flash": 4, "pro": 2, "opus": 2}
REGIONAL_PROFILE = re.compile(r"^(?:us|eu|apac|jp|au|ca|in|us-gov|global)\.(?=[a-z0-9-]+\.)")


def quality_tier(usd_per_mtok_out: Decimal | None) -> int:
    if usd_per_mtok_out is None:
        return MIDDLE_TIER
    return next((tier for floor, tier in QUALITY_BANDS if usd_per_mtok_out >= floor), 1)


def latency_tier(key: str) -> int:
    # Whole words only: there is a "mini" in "gemini".
    words = re.findall("[a-z]+", key.lower())
    return next((tier for word, tier in LATENCY_WORDS.items() if word in words), MIDDLE_TIER)


def family(key: str) -> str:
    """Regional profiles of one model share its evidence. Dated and quantised variants do not."""
    return REGIONAL_PROFILE.sub("", key)


def region(key: str, providers_region: str) -> str:
    """A profile runs anywhere in its geography. A global one, or one known by its ARN, could be anywhere."""
    if profile := REGIONAL_PROFILE.match(key):
        return profile[0].removesuffix(".").replace("global", "")
    return "" if "inference-profile/" in key else providers_region
