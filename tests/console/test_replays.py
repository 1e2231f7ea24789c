import json
import re

import pytest

from benchmark.models import Candidate, Run, Step
from console.accounts.models import Change
from console.actions import captures
from console.cli import replay_report
from routing.models import Capture
from tests.support.bench import finish, number_in, says
from tests.support.replays import prefers, reports

FORM = {"agent": "support", "models": ["local/small"], "cap": "1", "margin": "25"}


@pytest.fixture
def traffic(rig, upstream):
    """The agent has made 20 calls to the big model, which also judges, and sees only ties."""
    captures.save("test", Capture(agent="support", sample_percent=100))
    rig.refresh()
    upstream.scripts["big"] = lambda body: says(f"Recorded <b>{number_in(body)}</b>")
    for number in range(20):
        rig.call("big", f"What is {number} + 1?", routing={"agent": "support"})
    rig.refresh()
    upstream.scripts["big"] = prefers(lambda text: 0)
    upstream.scripts["small"] = lambda body: says("Replayed <b>words</b>" if number_in(body) else "Rubbish")
    return rig


def replayed(client, **fields):
    response = client.post("/runs/replays/new/", FORM | fields | {"start": "1"})
    return finish(Run.objects.first()), response.url


def check_next(client, better=lambda page: "tie"):
    url = f"/runs/candidates/{Candidate.objects.last().pk}/check/"
    page = client.get(url).text
    step = re.search(r'name="step" value="(\d+)"', page)[1]
    return page, client.post(url, {"step": step, "better": better(page)})


def test_an_operator_replays_and_checks_the_judge_until_the_verdict_is_safe(traffic, sign_in):
    client = sign_in("operator")
    assert "20 captured calls" in client.post("/runs/replays/new/", FORM).text and not Run.objects.exists()
    run, url = replayed(client)
    page = client.get(f"/runs/{run.pk}/", follow=True).text
    assert "Not yet known" in page and "A person must check 20 judgements" in page
    assert reports(run)[0].monthly_saving == 20 * (1400 - 140) * 10**6 and "$0.0252" in page
    for _ in range(20):
        assert Candidate.objects.get().verdict == "unknown"
        page, response = check_next(client)
        assert "Replayed &lt;b&gt;" in page or "Rubbish" in page
        assert "local/small" not in page and "So it seems" not in page
    assert (response.url, Candidate.objects.get().verdict) == (url, "safe")
    assert "agreed with 100% of the 20 judgements" in client.get(url).text


def test_a_persons_choice_is_read_in_the_order_shown_and_is_not_taken_twice(traffic, admin):
    replayed(admin)
    for _ in range(4):
        check_next(admin, lambda page: "ab"[page.index("Recorded &lt;") > page.index("Answer B")])
    checked = Step.objects.exclude(confirmed=None)
    assert [step.confirmed for step in checked] == [-1] * 4 and Change.objects.first().action == "overturned"
    url = f"/runs/candidates/{Candidate.objects.get().pk}/check/"
    assert "was not kept" in admin.post(url, {"step": checked[0].pk, "better": "tie"}, follow=True).text
    assert checked.all().count() == 4


def test_regressions_are_shown_to_operators_and_no_text_to_anyone_else(traffic, sign_in, capsys):
    client = sign_in("operator")
    checks = json.dumps([{"kind": "regex", "expected": "Re[cp]"}])
    run, url = replayed(client, checks=checks, rubric="No flattery")
    for page in (client.get(url), client.get(f"/runs/candidates/{Candidate.objects.get().pk}/regressions/")):
        assert "Rubbish" in page.text and "Recorded &lt;b&gt;0" in page.text
    form = client.get("/runs/replays/new/?agent=support").context["form"]
    assert (form.initial["checks"], form.initial["rubric"]) == (checks, "No flattery")

    client = sign_in("analyst")
    replay_report.show(run, as_json=False)
    replay_report.show(run, as_json=True)
    figures = [client.get(url).text, client.get("/runs/").text, traffic.api("/benchmark").text]
    assert "0 · 19 · 1" in figures[0] and "Replay" in figures[1] and '"replay"' in figures[2]
    printed = capsys.readouterr().out
    assert json.loads(printed.splitlines()[-1])["candidates"][0]["losses"] == 1
    assert not re.search(r"Rubbish|Recorded &|What is|flattery|\[cp\]", "".join([*figures, printed]))
