import json
import tomllib

import pytest
from django.core.exceptions import ValidationError

from console.accounts.models import Change
from console.actions import config, problems, providers
from console.actions.models import switch_models
from models_registry.catalogue.litellm import COSTS
from models_registry.models import Alias, Model, Provider, Revision
from routing import snapshot
from routing.models import RoutingSettings
from tests.support.actions import apply
from tests.support.rows import days_ago, model, provider

pytestmark = pytest.mark.django_db

TIERS = [{"above_tokens": 200_000, "usd_per_mtok_in": 2.5, "usd_per_mtok_out": 15}]
FULL = {
    "providers": [provider("z", region="eu", api_key_env="LOCAL_KEY"), provider()],
    "models": [
        model("small", 0.000001, 0.1, "z", long_context=TIERS, retires_on=days_ago(-9), quality_tier=5),
        model("small", usd_per_mtok_cached=0.025, family="tiny"),
    ],
    "aliases": [{"name": "fast", "model": "local/small"}],
    "routing": {"mode": "on", "residency": "EU", "classes": {"extraction": {"bar": 0.9, "pin": "fast"}}},
}


def complaint(text):
    with pytest.raises(ValidationError) as raised:
        config.apply("test", text.encode() if isinstance(text, str) else text)
    return problems.one_line(raised.value)


def test_an_export_rebuilds_the_same_install_and_holds_no_secret(monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", "sk-secret")
    apply(**FULL)
    exported = config.export()
    assert config.apply("test", exported.encode())[0] == []
    assert "sk-secret" not in exported and [
        each["provider"] for each in tomllib.loads(exported)["models"]
    ] == ["z", "local"]
    for table in (RoutingSettings, Alias, Provider):
        table.objects.all().delete()
    config.apply("test", exported.encode())
    assert config.export() == exported


def test_applying_twice_changes_nothing_more():
    apply(**FULL)
    assert apply(**FULL)[0] == []


def test_only_what_the_file_names_changes():
    apply(**FULL)
    changes, _ = apply(routing={"classes": {"extraction": {"pin": ""}}, "weights": {"cost": 1}})
    assert changes[0].differences() == [("weights.cost", 0.4, 1), ("classes.extraction.pin", "fast", None)]
    assert RoutingSettings.load().options.classes["extraction"].bar == 0.9


def test_a_dry_run_shows_the_difference_and_keeps_nothing():
    changes, _ = config.apply("test", b'[routing]\nmode = "on"', dry_run=True)
    assert changes[0].differences() == [("mode", "off", "on")]
    assert (RoutingSettings.load().options.mode, Change.objects.count(), Revision.current()) == ("off", 0, 0)


def test_a_key_is_stored_from_the_environment_and_the_servers_own_comes_first(monkeypatch):
    assert "LOCAL_KEY is not set" in apply(**FULL)[1][0]
    monkeypatch.setenv("LOCAL_KEY", "at-apply")
    apply(**FULL)
    monkeypatch.delenv("LOCAL_KEY")
    apply(**FULL)
    assert Provider.objects.get(name="z").endpoint().api_key == "at-apply"
    monkeypatch.setenv("LOCAL_KEY", "at-run")
    assert Provider.objects.get(name="z").endpoint().api_key == "at-run"


START = '[[providers]]\nname = "p"\nkind = "openai"\n[[models]]\nprovider = "p"\nkey = "a"\n'


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        ("context = ", "line 7"),
        ("contxt = 1", "models[1].contxt: There is no such field"),
        ("context = 1.5", "models[1].context"),
        ("context = -1", "models[1] (a).context"),
        ("usd_per_mtok_in = -1", "models[1].usd_per_mtok_in"),
        ("usd_per_mtok_in = 1e-7", "6 decimal places"),
        ("usd_per_mtok_in = nan", "models[1].usd_per_mtok_in"),
        ("context = true", "models[1].context: This cannot be true"),
        ('context = "128.000"', "without separators"),
        ("retires_on = 0", "year-month-day"),
        ("[routing]\ndefault_bar = true", "routing.default_bar"),
        ("[routing.classes.A]\n[routing.classes.a]", "“a” is there more than once"),
        ('[[providers]]\nname = "q"\nkind = "openai"\napi_key_env = "sk-abc"', "not the key itself"),
        ('[[aliases]]\nname = "b"\nmodel = "a"\n[routing]\nexclude_models = ["b"]', "routing.exclude_models"),
        ("quality_tier = 6", "quality_tier"),
        ('capabilities = ["telepathy"]', "telepathy"),
        ('[[models]]\nprovider = "q"\nkey = "b"', "models[2] (b).provider: No provider is named “q”"),
        ('[[models]]\nprovider = "p"\nkey = "a"', "“p/a” is there more than once"),
        ('[[providers]]\nname = "q"\nkind = "pigeon"', "providers[2] (q).kind"),
        ('[[providers]]\nname = "q"\nkind = "openai_compatible"', "providers[2] (q).base_url"),
        ('[[providers]]\nname = "q"\nkind = "openai"\nbase_url = "http://u:pw@host"', "passwords"),
        ('[routing]\nmode = "maybe"', "routing.mode"),
        ("[routing.classes.x]\nbar = 90", "routing.classes.x.bar"),
        ('[routing.classes.x]\npin = "b"', "routing.classes.x.pin: No model is named “b”"),
        ("[routing]\nweights = {cost = 0, latency = 0, quality = 0}", "routing.weights"),
        ('[routing]\ndefualt_bar = ""', "routing.defualt_bar"),
    ],
)
def test_an_invalid_file_changes_nothing_and_names_the_place(rest, said):
    assert said in complaint(f"{START}{rest}\n")
    assert (Provider.objects.count(), Model.objects.count(), Change.objects.count()) == (0, 0, 0)


def test_a_file_saved_on_windows_reads_the_same():
    config.apply("test", START.replace("\n", "\r\n").encode("utf-8-sig"))
    assert str(Model.objects.get()) == "p/a"


def test_an_export_holds_what_follows_discovery_without_freezing_it(upstream):
    def discover(usd):
        entry = {"litellm_provider": "openai", "max_input_tokens": 9, "deprecation_date": "2030-01-01"}
        prices = {"m": entry | dict.fromkeys(COSTS, usd / 1e6)}
        providers.refresh_catalogue("test", "prices.json", json.dumps(prices).encode())
        providers.discover("test", Provider.objects.get())

    def facts():
        row = Model.objects.get()
        return row.usd_per_mtok_in, row.usd_per_mtok_out, row.quality_tier, row.retires_on

    upstream.listing = ["m"]
    apply(providers=[provider(base_url=upstream.url)])
    discover(1)
    apply(models=[{"provider": "local", "key": "m", "usd_per_mtok_in": 1, "retires_on": ""}])
    exported = config.export().encode()
    discover(10)
    assert config.apply("test", exported)[0] == []
    assert facts() == (1, 10, 5, None)

    Provider.objects.all().delete()
    config.apply("test", exported)
    assert facts() == (1, 1, 3, None)
    discover(10)
    assert facts() == (1, 10, 5, None)

    edited = tomllib.loads(exported.decode())
    edited["models"][0]["usd_per_mtok_out"] = 4
    apply(**edited)
    discover(20)
    assert facts() == (1, 4, 4, None)


def test_an_export_keeps_the_owner_of_a_shared_key():
    apply(
        providers=[provider("z"), provider("a")], models=[model("m", provider=p, enabled=False) for p in "za"]
    )
    switch_models("test", Model.objects.all(), on=True)
    exported = config.export().encode()
    Provider.objects.all().delete()
    config.apply("test", exported)
    assert snapshot.build().names["m"] == "z/m"


def test_an_unset_variable_does_not_erase_a_stored_key(monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", "sk-secret")
    apply(providers=[provider(api_key_env="LOCAL_KEY")])
    apply(providers=[provider(api_key_env="NOT_SET_ANYWHERE")])
    assert Provider.objects.get().endpoint().api_key == "sk-secret"
    apply(providers=[provider(api_key_env="")])
    assert Provider.objects.get().endpoint().api_key == ""


def test_regions_may_be_one_string():
    apply(routing={"residency": "EU, us"})
    assert RoutingSettings.load().options.residency == ["eu", "us"]


def test_with_prune_an_older_export_undoes_all_that_came_since():
    apply(
        **FULL,
        policies=[{"name": "kept", "when": {"agent": "bot"}, "cache": True}],
        budgets=[{"daily_usd": 5}],
    )
    older = config.export()
    assert config.apply("test", older.encode(), prune=True)[0] == []
    apply(
        models=[model("new")],
        aliases=[{"name": "other", "model": "new"}],
        policies=[
            {"name": "kept", "max_cost_usd": 1, "enabled": False},
            {"name": "new", "force_model": "new"},
        ],
        budgets=[{"monthly_usd": 50}, {"key": "app", "daily_usd": 1}],
        webhook={"url": "http://127.0.0.1:9/"},
        routing={
            "default_bar": 0.5,
            "classes": {"coding": {"bar": 0.7}, "extraction": {"max_latency_ms": 9}},
        },
    )
    config.apply("test", older.encode(), prune=True)
    with pytest.raises(ValidationError, match="empty"):
        config.apply("test", b"", prune=True)
    assert not Model.objects.get(key="new").enabled
    Model.objects.filter(key="new").delete()
    assert config.export() == older


@pytest.mark.parametrize("named", [{}, {"api_key_env": "UNSET_KEY"}])
def test_a_stored_key_never_goes_to_another_server(monkeypatch, named):
    monkeypatch.setenv("LOCAL_KEY", "sk-secret")
    apply(providers=[provider(api_key_env="LOCAL_KEY")])
    apply(providers=[provider(base_url="http://127.0.0.1:9/v2", **named)])
    with pytest.raises(ValidationError, match="never goes to another server"):
        apply(providers=[provider(base_url="http://127.0.0.2:9/v1", **named)])
    assert Provider.objects.get().base_url == "http://127.0.0.1:9/v2"
    monkeypatch.setenv("OTHER_KEY", "sk-other")
    apply(providers=[provider(base_url="http://127.0.0.2:9/v1", api_key_env="OTHER_KEY")])
    assert Provider.objects.get().endpoint().api_key == "sk-other"
