import hashlib
import hmac
import re
from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError

from console.actions import providers
from models_registry.adapters import openai_errors
from models_registry.adapters.services import bedrock
from models_registry.models import Model, Provider
from routing import snapshot
from tests.support.actions import apply
from tests.support.bench import import_tasks, run_to_end, sums
from tests.support.provider import answer
from tests.support.rows import model, provider
from tests.support.vendors import WIRES

HAIKU = "anthropic.claude-haiku-4-5-20251001-v1:0"


def discovered(name):
    row = Provider.objects.get(name=name)
    providers.discover("test", row)
    assert providers.try_provider(row).startswith("Connected. The provider lists")
    return {each.key: each for each in row.models.filter(listed=True)}


def test_anthropics_list_is_paged_and_its_own_facts_come_first(vendors, upstream):
    can = {"image_input": {"supported": True}, "structured_outputs": {"supported": False}}
    pages = {
        None: {
            "data": [{"id": "claude-sonnet-5-5", "max_input_tokens": 5000}],
            "has_more": True,
            "last_id": "a",
        },
        "a": {
            "data": [
                {"id": "claude-new", "max_tokens": 900, "capabilities": can},
                {"id": "old", "lifecycle": "retired"},
            ]
        },
    }
    upstream.routes["/v1/models"] = lambda request, _: answer(pages[request.query.get("after_id")])
    sonnet, new = discovered("claude").values()
    assert (sonnet.context, sonnet.priced, {"no_forced_tool", "no_prefill"} < {*sonnet.traits}) == (
        5000,
        True,
        True,
    )
    assert (new.max_output, new.capabilities, new.priced) == (900, ["streaming", "tools", "vision"], False)


def test_bedrocks_profiles_share_a_family_and_have_their_own_prices_and_regions(vendors, upstream):
    summaries = [
        {"modelId": HAIKU, "inferenceTypesSupported": ["INFERENCE_PROFILE"], "outputModalities": ["TEXT"]},
        {
            "modelId": "amazon.nova-lite-v1:0",
            "inferenceTypesSupported": ["ON_DEMAND"],
            "outputModalities": ["TEXT"],
        },
        {
            "modelId": "amazon.painter",
            "inferenceTypesSupported": ["ON_DEMAND"],
            "outputModalities": ["IMAGE"],
        },
    ]
    pages = {None: ("eu", "a+b/="), "a+b/=": ("global", None)}

    def profiles(request, _):
        prefix, token = pages[request.query.get("nextToken")]
        return answer(
            {"inferenceProfileSummaries": [{"inferenceProfileId": f"{prefix}.{HAIKU}"}], "nextToken": token}
        )

    upstream.pages["/foundation-models"] = answer({"modelSummaries": summaries})
    upstream.routes["/inference-profiles"] = profiles
    rows = discovered("aws")
    eu, anywhere = rows[f"eu.{HAIKU}"], rows[f"global.{HAIKU}"]
    assert (len(rows), eu.family, anywhere.family) == (3, HAIKU, HAIKU)
    assert eu.usd_per_mtok_in == anywhere.usd_per_mtok_in * Decimal("1.1")
    assert {snapshot.model_from(row).region for row in rows.values()} == {"eu-west-1", "eu", ""}


def expected_signature(sent, secret):
    """Worked out from AWS's description of Signature Version 4, and not with the library that signed it."""
    scope, names = re.search(
        r"Credential=\w+/(\S+), SignedHeaders=(\S+),", sent.headers["Authorization"]
    ).groups()
    path = "/model/eu.a-v1%253A0/converse"
    headers = "".join(f"{name}:{sent.headers[name]}\n" for name in names.split(";"))
    canonical = "\n".join(["POST", path, "", headers, names, hashlib.sha256(sent.raw).hexdigest()])
    text = "\n".join(
        [
            "AWS4-HMAC-SHA256",
            sent.headers["X-Amz-Date"],
            scope,
            hashlib.sha256(canonical.encode()).hexdigest(),
        ]
    )
    key = f"AWS4{secret}".encode()
    for step in (*scope.split("/"), text):
        key = hmac.digest(key, step.encode(), "sha256")
    return scope.partition("/")[2], key.hex()


def test_bedrock_takes_an_api_key_an_access_key_or_if_told_the_environments(rig, vendors, monkeypatch):
    for name, value in {
        "ACCESS_KEY_ID": "AMBIENT",
        "SECRET_ACCESS_KEY": "around",
        "EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    bedrock.ambient_session.cache_clear()
    rig.apply(models=[model("eu.a-v1:0", provider="aws")])
    rig.call("eu.a-v1:0")
    assert vendors.requests[-1].headers["Authorization"] == "Bearer vendor-secret"
    monkeypatch.setenv("VENDOR_KEY", "AKIDEXAMPLE:se/cret")
    for ambient, secret in ((False, "se/cret"), (True, "around")):
        rig.apply(providers=[{"name": "aws", "ambient_credentials": ambient}])
        assert rig.call("eu.a-v1:0").is_success
        sent = vendors.requests[-1]
        assert expected_signature(sent, secret) == (
            "eu-west-1/bedrock/aws4_request",
            sent.headers["Authorization"][-64:],
        )


@pytest.mark.parametrize(
    ("fields", "address"),
    [
        ({"kind": "bedrock", "region": "US-EAST-1"}, "https://bedrock-runtime.us-east-1.amazonaws.com"),
        ({"kind": "azure", "base_url": "https://ours.example.com/"}, "https://ours.example.com/openai/v1"),
        ({"kind": "anthropic"}, "https://api.anthropic.com/v1"),
    ],
)
def test_an_address_is_completed(db, fields, address):
    apply(providers=[{"name": "it", **fields}])
    assert Provider.objects.get().base_url == address


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "bedrock", "region": "eu"},
        {
            "kind": "bedrock",
            "region": "eu-west-1",
            "base_url": "https://bedrock-runtime.us-east-1.amazonaws.com",
        },
        {"kind": "openai", "ambient_credentials": True},
    ],
)
def test_a_region_that_would_mislead_residency_is_refused(db, fields):
    with pytest.raises(ValidationError):
        apply(providers=[{"name": "it", **fields}])


def test_an_azure_deployment_gets_the_facts_of_its_family(rig, vendors, upstream):
    upstream.listing = ["gpt-4o"]
    ours = {"provider": "azure", "key": "ours", "family": "gpt-5.6", "enabled": True}
    apply(providers=[provider("azure", upstream.url, kind="azure", api_key_env="VENDOR_KEY")], models=[ours])
    discovered("azure")
    assert "responses_for_tools" in Model.objects.get(key="ours").traits
    rig.refresh()
    assert rig.call("ours").is_success and vendors.requests[-1].headers["api-key"] == "vendor-secret"


def test_openrouter_lists_its_own_prices_and_ollama_is_free_with_a_small_window(rig, vendors, upstream):
    priced = {
        "id": "a/b",
        "pricing": {"prompt": "0.0000001", "completion": "0.000002"},
        "supported_parameters": ["tools"],
    }
    upstream.listing = [
        priced,
        {"id": "a/auto", "pricing": {"prompt": "-1", "completion": "-1"}},
        {"id": "a/odd", "pricing": 1},
    ]
    apply(providers=[provider(kind, upstream.url, kind=kind) for kind in ("openrouter", "ollama")])
    rows = discovered("openrouter")
    assert rows["a/b"].capabilities == ["streaming", "tools"]
    assert {key: row.usd_per_mtok_in for key, row in rows.items()} == {
        "a/b": Decimal("0.1"),
        "a/auto": None,
        "a/odd": None,
    }
    assert (discovered("ollama")["a/b"].context, discovered("ollama")["a/b"].usd_per_mtok_out) == (4096, 0)
    rig.apply(models=[{"provider": "ollama", "key": "a/b", "enabled": True}])
    rig.call("ollama/a/b", max_completion_tokens=7)
    assert (vendors.body["max_tokens"], "max_completion_tokens" in vendors.body) == (7, False)


@pytest.mark.parametrize(
    ("status", "error", "failure"),
    [
        (
            429,
            {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}},
            "no_credit",
        ),
        (400, {"type": "invalid_request_error", "message": "Your credit balance is too low"}, "no_credit"),
        (400, {"message": "prompt is too long: 300000 tokens"}, "overflow"),
        (None, {"type": "throttlingException"}, "rate_limited"),
        (None, {"type": "validationException", "message": "Input is too long"}, "overflow"),
        (None, {"type": "overloaded_error"}, "server_error"),
    ],
)
def test_each_providers_errors_are_classified(status, error, failure):
    assert openai_errors.classified(error, status).failure == failure


def test_a_run_uses_the_same_adapters(vendors):
    vendors.script.text = ["2"]
    import_tasks(sums(2))
    run = run_to_end(plan="full", models=list(WIRES))
    assert (run.status, {each.wire for each in vendors.requests}) == ("completed", set(WIRES))
    assert run.attempts.filter(state="graded", input_tokens=100).count() == 8
