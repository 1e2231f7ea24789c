import pytest

from tests.support.rows import model, provider
from tests.support.vendors import Vendors

PRICES = {"usd_per_mtok_cached": 0.1, "usd_per_mtok_cache_write": 2}


@pytest.fixture
def vendors(rig, upstream, monkeypatch):
    """A model for each wire, named after it. Every answer costs 123 µ$."""
    monkeypatch.setenv("VENDOR_KEY", "vendor-secret")
    keyed = {"api_key_env": "VENDOR_KEY"}
    rig.apply(
        providers=[
            provider("oai", upstream.url, kind="openai", **keyed),
            provider("claude", upstream.origin, kind="anthropic", **keyed),
            provider("aws", upstream.origin, kind="bedrock", region="eu-west-1", **keyed),
        ],
        models=[
            model("chat", **PRICES),
            model("responses", provider="oai", traits=["responses_only"], **PRICES),
            model("messages", provider="claude", **PRICES),
            model("converse", provider="aws", **PRICES),
        ],
    )
    return Vendors(upstream)
