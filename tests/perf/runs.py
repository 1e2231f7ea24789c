"""Times imports, runs and their pages with few tasks and with many. See docs/performance.md."""

import json

import tomli_w

from tests.perf.timing import print_table, signed_in
from tests.support.provider import answer, completion
from tests.support.rows import model, provider

SIZES = (1_000, 10_000, 100_000)
MODELS = [f"model-{number}" for number in range(1, 7)]
MATERIAL = "The invoice of 3 March lists 14 items, and two of them were returned unopened. " * 4
ATTEMPTS = 10_000


def measures(install, upstream, size):
    models = [model(key, price, price) for price, key in enumerate(MODELS, 1)]
    config = {
        "providers": [provider(base_url=upstream.url)],
        "models": models,
        "routing": {"default_bar": 0.9},
    }
    install.apply(tomli_w.dumps(config))
    upstream.reset()
    upstream.scripts = dict.fromkeys(MODELS, answer(completion(content="12")))
    rows = (f'{n},kept,How many were kept?,"Order {n}. {MATERIAL}",{12 + (n % 16 == 0)}' for n in range(size))
    sheet = "\n".join(["id,task_class,instruction,material,expected", *rows])

    def run(*options, calls=1):
        result = json.loads(install.run("benchmark", "run", "--cap", "1000", "--json", *options).stdout)
        assert result["status"] == "completed" and result["calls"] >= calls, result

    yield "`pointsman tasks import`, CSV", lambda: install.run("tasks", "import", "-", stdin=sheet), 1
    yield "`pointsman tasks export`", lambda: install.run("tasks", "export"), 1
    yield "`pointsman benchmark run`, `prove`", run, 1
    full = ("--plan", "full", "--models", MODELS[1], "--limit", ATTEMPTS)
    yield (
        f"… `full`, one model, at most {ATTEMPTS:,} attempts",
        lambda: run(*full, calls=min(size, ATTEMPTS)),
        1,
    )

    get, post = signed_in(install)
    order = {"plan": "prove", "task_set": "own", "classes": "kept", "cap": 5}
    yield (
        "The form's estimate, six models",
        post("/runs/new/", **order, models=[f"local/{key}" for key in MODELS]),
        3,
    )
    yield "Tasks page", get("/tasks/"), 5
    yield "Search of the tasks' text", get("/tasks/?q=order+77"), 5
    yield "Run page", get("/runs/2/"), 5
    yield "Attempts page", get("/runs/2/attempts/"), 5
    yield "League table", get("/league/"), 5


if __name__ == "__main__":
    print_table("tasks", SIZES, measures)
