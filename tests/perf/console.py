"""Times the commands and pages with few models and with many. See docs/performance.md."""

import re
import time

import tomli_w

from models_registry.catalogue.litellm import COSTS
from tests.perf.timing import print_table, signed_in
from tests.support.install import Install, bearer, eventually
from tests.support.provider import answer
from tests.support.rows import provider

SIZES = (50, 500, 5000)


def measures(install, upstream, size):
    """Each is a name, what to do, and how often."""
    upstream.listing = [f"maker-{number % 37}/model-{number}" for number in range(size)]
    prices = {
        key: {"litellm_provider": "openai"} | dict.fromkeys(COSTS, (number + 1) / 1e9)
        for number, key in enumerate(upstream.listing)
    }
    upstream.pages["/prices.json"] = answer(prices)
    install.apply(tomli_w.dumps({"providers": [provider(base_url=upstream.url)]}))
    install.run("catalogue", "refresh", f"{upstream.origin}/prices.json")
    key = install.key("client_admin")
    yield "`pointsman key list`", lambda: install.run("key", "list"), 3
    yield "`pointsman discover`, all new", lambda: install.run("discover", "local"), 1
    yield "`pointsman discover`, again", lambda: install.run("discover", "local"), 3
    yield "`pointsman config export`", lambda: install.run("config", "export"), 3
    exported = install.run("config", "export").stdout
    yield "`pointsman config apply`, unchanged", lambda: install.apply(exported), 1
    fresh = Install(install.home.with_name("fresh"))
    fresh.run("key", "list")
    yield "`pointsman config apply`, all new", lambda: fresh.apply(exported), 1

    get, post = signed_in(install)
    http, htmx = install.http, {"HX-Request": "true"}
    yield "Models page", get("/models/"), 9
    yield "Search and sort", get("/models/?q=model-1&sort=-out", htmx), 9
    yield "Enable all", post("/models/", bulk="enable-all"), 1
    eventually(lambda: len(http.get("/v1/models", headers=bearer(key)).json()["data"]) > size)
    yield "Routing page, all enabled", get("/routing/"), 5
    yield "Check a decision, all enabled", post("/routing/check/", text="Hello"), 5
    yield "A call to `auto`, all enabled", lambda: install.chat(key).raise_for_status(), 55
    time.sleep(2)
    yield "Decisions page", get("/decisions/"), 5
    pk, name = re.search(r'id="switch-(\d+)".*?Enable local/(.*?)"', http.get("/models/").text).groups()
    yield "One switch", post("/models/", disable=pk), 1
    yield (
        "… until the gateway obeys",
        lambda: eventually(lambda: http.get(f"/v1/models/{name}", headers=bearer(key)).status_code == 404),
        1,
    )


if __name__ == "__main__":
    print_table("models", SIZES, measures)
