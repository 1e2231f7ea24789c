import re
from pathlib import Path

from models_registry.money import dollars
from routing.scoring.sentences import percent
from tests.support.scoring import ask, model, route, rows, score, snapshot

PAGE = (Path(__file__).parents[3] / "docs/routing.md").read_text()


def test_the_manuals_worked_decision_is_the_routers():
    lines = re.findall(r"^\|(.* \d+ of \d+ .*)\|$", PAGE, re.MULTILINE)
    models, scores, said = [], {}, {}
    for key, usd_in, usd_out, passed, output, *results in (map(str.strip, line.split("|")) for line in lines):
        passes, tasks = map(int, passed.split(" of "))
        models.append(model(key, usd_in, usd_out))
        scores[key], said[key] = score(passes / tasks, tasks, output_tokens=int(output)), results
    decision = ask(snapshot(models, scores, mode="on", default_bar=0.85), "large", input_tokens=2000)

    places = dict(zip(route(decision), ("chosen", "backup", "backup"), strict=True))
    assert said == {
        key: [
            percent(row.lower_bound),
            dollars(row.estimated_cost),
            dollars(row.expected_cost) if row.kept else "",
            places.get(key, f"`{row.reason}`"),
        ]
        for key, row in rows(decision).items()
    }
    assert f"> {decision.sentence}\n" in PAGE
