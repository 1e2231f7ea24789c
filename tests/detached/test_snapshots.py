import json

import pytest
from msgspec.structs import replace

from console.accounts.models import ApiKey
from console.actions import accounts, gateways
from console.detached import pins
from console.detached.messages import Trouble
from console.detached.signing import Signer
from console.feed import read_controls
from console.fleet import briefing
from models_registry.adapters.base import Endpoint
from models_registry.models import Check, Provider, Revision
from tests.support.rig import MOVED, refusal, served
from tests.support.rows import provider


def overhear(remote):
    heard = []
    remote.between = lambda path, body, console: heard.append(console(path, body)) or heard[-1]
    return heard


def swap_orders(remote, orders):
    remote.between = lambda path, body, console: json.dumps(
        json.loads(console(path, body)) | {"orders": orders}
    )


def signed_orders(remote):
    return briefing.signer().sign(briefing.orders(remote.row))


def test_it_decides_as_the_console_does_and_follows_changes(rig, remote):
    rig.apply(
        policies=[{"name": "capped", "when": {"agent": "faq"}, "max_cost_usd": 1, "deny_providers": ["far"]}],
        budgets=[{"monthly_usd": 100_000}],
    )
    remote.check_in()
    assert remote.follower.current().snapshot == read_controls().snapshot
    assert served(remote.call("big", routing=MOVED)) == "small"
    accounts.revoke_key("test", ApiKey.objects.get(name="app"))
    remote.check_in()
    assert refusal(remote.call()) == (401, "invalid_api_key")


def test_the_consoles_keys_stay_there_and_it_cannot_name_a_variable_to_read(
    rig, remote, upstream, monkeypatch
):
    monkeypatch.setenv("OTHER_SECRET", "from-the-console")
    remote.env["OTHER_SECRET"] = "not-for-providers"
    far = Provider.objects.get(name="far")
    far.set_api_key("stored-in-the-console")
    far.save()
    rig.apply(providers=[provider("local", upstream.url, api_key_env="OTHER_SECRET")])
    heard = overhear(remote)
    remote.check_in()
    assert upstream.url.encode() in heard[0] and b"the-console" not in heard[0]
    remote.call()
    assert upstream.headers[0]["Authorization"] == "Bearer its-own-secret"


def test_a_provider_that_moves_gets_nothing_until_the_gateway_agrees(rig, remote, upstream, caplog):
    rig.apply(providers=[provider("local", f"{upstream.origin}/elsewhere")])
    remote.check_in()
    assert refusal(remote.call(routing={"pin": True}))[1] == "no_candidates"
    assert served(remote.call("auto")) == "big" and upstream.called == ["big"]
    agreement = f"openai_compatible {upstream.origin}/elsewhere"
    assert f"POINTSMAN_PROVIDER_LOCAL='{agreement}'" in caplog.text
    remote.env["POINTSMAN_PROVIDER_LOCAL"] = agreement
    assert remote.start().follower.current().endpoints.keys() == {"local", "far"}


def test_a_pin_covers_every_setting_of_an_endpoint_but_its_time_out():
    class Regional(Endpoint, frozen=True):
        zone: str = ""

    endpoint = Regional("openai", "https://example.com/v1", zone="eu")
    env = {"POINTSMAN_PROVIDER_A_B": "openai https://example.com/v1 zone=eu", "POINTSMAN_KEY_A_B": "none"}
    assert pins.lack_of("a-b", replace(endpoint, timeout_seconds=5), env) is None
    assert pins.lack_of("a-b", replace(endpoint, zone="us"), env) == "moved"
    assert pins.lack_of("a-b", replace(endpoint, kind="future"), env) == "unknown_kind"
    assert pins.lack_of("other", endpoint, env) == "unpinned"
    assert pins.lack_of("a-b", endpoint, env | {"POINTSMAN_KEY_A_B": ""}) == "no_credential"


def test_only_bedrock_uses_the_machines_credentials_and_only_when_the_gateway_says_so():
    bedrock = Endpoint("bedrock", "https://example.com", ambient_credentials=True)
    for endpoint, lacks in (
        (bedrock, {"ambient": None, "none": "no_credential"}),
        (Endpoint("openai", "https://example.com"), {"ambient": "no_credential", "none": None}),
    ):
        for key, lack in lacks.items():
            env = {"POINTSMAN_PROVIDER_A": pins.pin_of(endpoint), "POINTSMAN_KEY_A": key}
            assert pins.lack_of("a", endpoint, env) == lack


def test_providers_whose_names_make_one_variable_get_no_key(rig, remote, upstream):
    rig.apply(providers=[provider("a-b", upstream.url), provider("a_b", upstream.url)])
    env = remote.env | {
        "POINTSMAN_PROVIDER_A_B": f"openai_compatible {upstream.url}",
        "POINTSMAN_KEY_A_B": "k",
    }
    controls, lacks = pins.localised(read_controls(), env)
    assert lacks == {"a-b": "same_name", "a_b": "same_name"} and controls.endpoints.keys() == {"local", "far"}


def test_altered_forged_and_misaddressed_snapshots_are_refused(rig, remote, remotes):
    other, held = remotes("us"), remote.follower.current()
    refusals = {
        signed_orders(remote).replace('"mode":"on"', '"mode":"off"'): "altered",
        Signer("A" * 43 + "=").sign(briefing.orders(remote.row)): "altered",
        "rubbish": "altered",
        signed_orders(other): "another gateway",
    }
    for orders, reason in refusals.items():
        swap_orders(remote, orders)
        with pytest.raises(Trouble, match=reason):
            remote.check_in()
    assert remote.follower.current() is held


def test_an_older_snapshot_is_refused_even_after_a_restart(rig, remote):
    old = signed_orders(remote)
    rig.apply(routing={"mode": "off"})
    remote.check_in()
    swap_orders(remote.start(), old)
    with pytest.raises(Trouble, match="older"):
        remote.check_in()
    assert served(remote.call("big", routing=MOVED)) == "big"


def test_a_snapshot_that_is_withheld_is_missed(rig, remote):
    rig.apply(routing={"mode": "off"})
    swap_orders(remote, None)
    with pytest.raises(Trouble, match="did not arrive"):
        remote.check_in()


def test_a_whole_answer_cannot_be_replayed(remote):
    heard = overhear(remote)
    remote.check_in()
    remote.between = lambda *_: heard[0]
    with pytest.raises(Trouble, match="replay"):
        remote.check_in()


def test_a_kept_snapshot_that_was_altered_is_not_used(remote):
    kept = remote.folder / "snapshot.signed"
    kept.write_text(kept.read_text().replace('"mode":"on"', '"mode":"off"'))
    assert remote.start().follower.revision is None


def test_a_console_restored_from_a_backup_is_told_why_it_is_not_obeyed(remote):
    Revision.objects.update(number=1)
    for _ in range(2):
        assert not remote.chore("Checking in", remote.follower.check_in)
    assert "restored from a backup" in " ".join(gateways.standings()[0].notes)


def test_the_consoles_health_checks_do_not_mark_a_provider_down(rig, remote):
    for _ in range(2):
        Check.objects.create(provider=Provider.objects.get(name="local"), error="No route.", answered=False)
    rig.refresh()
    remote.check_in()
    assert rig._controls.signals.by_model["local/small"].health == "down"
    assert remote.follower.current().signals.by_model == {}


def test_a_revoked_gateway_serves_nobody_and_a_new_token_delivers_its_records(rig, remote):
    remote.call()
    gateways.revoke("test", remote.row)
    remote.check_in()
    assert remote.call().status_code == remote.start().call().status_code == 401
    with pytest.raises(Trouble, match="revoked"):
        remote.deliver()
    remote.register("eu")
    remote.start().check_in()
    remote.deliver()
    assert rig.spent() == 140e-6 and remote.call().status_code == 200
