import json

import pytest
import tomli_w

from tests.support.install import Install, bearer, eventually, free_port
from tests.support.rows import model, provider, score

# So that no test of the shared gateway changes the next one's decisions.
STATELESS = {"cooldown_seconds": 0, "health_check_seconds": 0}


class Gateway(Install):
    """`auto` goes to small, then mid, then big. With a task class, big moves to small, then mid."""

    def call(self, model="auto", **fields):
        return self.chat(self.caller, model, **fields)

    def record(self, response):
        return self.decision(response, self.admin)

    def live_key(self, role, *options):
        key = self.key(role, *options)
        eventually(lambda: self.http.get("/v1/models", headers=bearer(key)).status_code != 401)
        return key


@pytest.fixture(scope="session")
def running_gateway(homes, tmp_path_factory, scripted_provider):
    url = scripted_provider.url
    gateway = homes.migrated(
        tmp_path_factory.mktemp("gateway") / "home", Gateway, LOCAL_KEY="provider-secret"
    )
    tiers = {"quality_tier": 3, "latency_tier": 3}
    special = {**tiers, "capabilities": ["streaming"]}
    config = {
        "providers": [
            provider("local", url, api_key_env="LOCAL_KEY"),
            provider("hasty", url, timeout_seconds=0.5),
            provider("strict", url, kind="openai"),
            provider("gone", f"http://127.0.0.1:{free_port()}/v1"),
        ],
        "models": [
            model(
                "small",
                1,
                2,
                context=8000,
                max_output=4000,
                **tiers,
                capabilities=["streaming", "tools", "json_mode"],
            ),
            model("mid", 2, 4, context=8000, **tiers),
            model("big", 10, 20, usd_per_mtok_cached=1, **tiers),
            model("impatient", 500, 500, "hasty", **special),
            model("org/reasoner", 600, 600, "strict", **special),
            model("ghost", 700, 700, "gone", **special),
            model("sleeping", enabled=False),
        ],
        "aliases": [{"name": "best", "model": "big"}],
        "routing": {"mode": "on", "default_bar": 0.8, "reference_model": "big", **STATELESS},
    }
    gateway.apply(tomli_w.dumps(config))
    scores = [score("small"), score("mid")]
    for key in ("impatient", "ghost"):  # a class of its own sends big's calls to each, with big as the backup
        scores += [score(key, task_class=key), score("big", 0.1, task_class=key)]
    gateway.run("evidence", "import", "-", stdin=json.dumps({"scores": scores}))
    gateway.caller, gateway.admin = gateway.key("caller"), gateway.key("client_admin")
    yield gateway.start()
    gateway.kill()


@pytest.fixture
def gateway(running_gateway, upstream):
    return running_gateway
