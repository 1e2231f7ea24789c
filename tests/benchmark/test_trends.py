"""History, flags and the webhook, and that older passes never outvote newer failures."""

import csv
import hmac
import json
import re
import time
import tomllib
from datetime import timedelta
from html import unescape

import pytest
from django.db.models import F
from django.utils import timezone

from benchmark.models import Attempt
from benchmark.results.league import League
from benchmark.trends import webhook
from benchmark.trends.flags import open_flags
from benchmark.trends.models import Delivery, Flag, Webhook
from console.accounts.models import Change
from console.actions import config, trends
from models_registry.models import Score
from tests.support.actions import apply, import_scores
from tests.support.bench import import_tasks, pupil, reason_for, run_to_end, sums
from tests.support.provider import Reply
from tests.support.rows import score

SECRET = "a secret of some length"


def measure(**options):
    return run_to_end(plan="full", models=["cheap"], **options)


def own(quality, age, **fields):
    return score("cheap", quality, age=age, task_class="sums", task_set="own", **fields)


@pytest.fixture
def hook(school):
    """What the webhook was sent. It answers with `replies`, and then with 204."""
    school.posts, school.replies = [], []

    def receive(request, body):
        school.posts.append((request.path, request.headers, body))
        return school.replies.pop(0) if school.replies else Reply([], 204)

    school.routes = {"/hook.*": receive}
    trends.save_webhook("test", f"{school.origin}/hook", SECRET)
    return school


def test_a_small_new_run_below_the_bar_is_not_outvoted_by_a_large_old_one(school):
    import_tasks(sums(100))
    measure()
    assert reason_for("local/cheap") is None
    school.scripts["cheap"] = pupil(76)
    measure(limit=25)
    assert reason_for("local/cheap") == "below_bar"
    assert list(Score.objects.filter(family="cheap").order_by("pk").values_list("tasks", flat=True)) == [
        100,
        25,
    ]


def test_a_few_new_results_do_not_bring_back_passes_that_an_import_refuted(school):
    import_tasks(sums(60))
    measure()
    import_scores(own(0.5, age=0))
    measure(limit=3)
    assert reason_for("local/cheap") in ("unproven", "below_bar")


def test_a_lesser_source_refutes_a_better_one_only_by_a_fall_since(school):
    suite = {"task_class": "sums"}
    import_scores(own(0.97, age=20), score("cheap", 0.6, age=10, **suite))
    assert reason_for("local/cheap") is None  # the suite may just be harder
    import_scores(score("cheap", 0.9, age=30, **suite))
    assert reason_for("local/cheap") == "stale_evidence"
    assert [row.verdict for row in League().table("sums").rows if row.counts] == ["stale"]
    import_scores(own(0.97, age=1))
    assert reason_for("local/cheap") is None


def test_harder_tasks_are_no_change_in_the_model_but_longer_waits_are(school):
    import_tasks(sums(30))
    first = measure()
    import_tasks(sums(30, start=30, check={"kind": "exact", "expected": "never"}))
    Attempt.objects.filter(run=first).update(latency_ms=10_000)
    measure()
    assert not Flag.objects.exists()
    Attempt.objects.exclude(run=first).update(latency_ms=F("latency_ms") + 30_000)
    import_scores(own(0.5, age=400, suite_version="0.1"))  # has the class looked at again
    assert [(flag.kind, flag.measure) for flag in open_flags()] == [("slower", "median")]


def test_imports_are_compared_within_a_suite_and_a_correction_withdraws_a_flag(hook, admin):
    import_scores(own(0.99, 50, suite_version="0.9"), own(0.85, 30), own(0.6, 1, latency_ms_p95=2000))
    assert sorted(flag.kind for flag in open_flags()) == ["slower", "worse"]
    assert "cheap has become worse in sums: on your tasks it passed 60%" in admin.get("/").text

    page = admin.get("/trends/").text
    quality, latency = (json.loads(unescape(each)) for each in re.findall('data-figure="(.*?)"', page))
    assert [line["y"] for line in quality["data"]] == [[0.99], [0.85, 0.6]]
    assert [line["y"] for line in latency["data"]] == [[900], [900, 2000]]
    assert quality["layout"]["shapes"][0]["label"]["text"] == "Suite 1.0.0"
    table = admin.get("/api/v1/benchmark/history?format=csv&task_class=sums&model=cheap").getvalue().decode()
    rows = [(row["quality"], row["flags"]) for row in csv.DictReader(table.splitlines())]
    assert rows == [("0.99", ""), ("0.85", ""), ("0.6", "slower, worse")]

    admin.post(f"/trends/flags/{Flag.objects.get(kind='slower').pk}/dismiss/")
    assert [flag["kind"] for flag in admin.get("/api/v1/benchmark/history").json()["flags"]] == ["worse"]
    import_scores(own(0.86, 1))
    assert "has become" not in admin.get("/").text
    webhook.deliver_due()
    assert hook.posts == []


def test_a_flag_is_posted_signed_and_tried_again_until_it_has_arrived_once(hook, admin):
    hook.replies = [Reply([], 307, {"Location": f"{hook.origin}/hook/elsewhere"}), Reply([], 500)]
    import_scores(own(0.9, 9), own(0.6, 1))
    for tries in (1, 2, 3, 3):
        webhook.deliver_due()
        webhook.deliver_due()
        assert [path for path, _, _ in hook.posts] == ["/hook"] * tries
        assert ("has not reached the webhook" in admin.get("/").text) == (tries < 3)
        Delivery.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(1))
        import_scores(own(0.6, 0))
    [body] = {body for _, _, body in hook.posts}
    assert json.loads(body).items() >= {"event": "model.worse", "model": "cheap", "after": 0.6}.items()
    at, signature = re.fullmatch(r"t=(\d+),v1=(\w+)", hook.posts[-1][1]["X-Pointsman-Signature"]).groups()
    assert abs(int(at) - time.time()) < 300
    assert signature == hmac.new(SECRET.encode(), f"{at}.".encode() + body, "sha256").hexdigest()


def test_a_delivery_is_given_up_in_the_end(hook):
    hook.replies = [Reply([], 503)] * 20
    import_scores(own(0.9, 9), own(0.6, 1))
    while Delivery.objects.exclude(due_at=None).update(due_at=timezone.now()):
        webhook.deliver_due()
    assert len(hook.posts) == 7


def test_the_secret_is_never_shown_and_the_test_button_says_what_happened(hook, admin, monkeypatch):
    hook.replies = [Reply([], 404)]
    assert "It answered HTTP 404." in admin.post("/trends/webhook/test/", follow=True).text
    assert "took the test" in admin.post("/trends/webhook/test/", follow=True).text
    for bad in ({"url": "ftp://x"}, {"url": hook.origin, "secret": "short"}):
        assert 'class="error"' in admin.post("/trends/webhook/", bad).text
    exported = config.export()
    stored = [*Webhook.objects.values(), *Change.objects.values()]
    assert SECRET not in f"{stored}{exported}{admin.get('/trends/webhook/').text}"
    assert config.apply("test", exported.encode()) == ([], [])

    monkeypatch.setenv("HOOK_SECRET", SECRET * 2)
    apply(webhook={"url": hook.origin, "secret_env": "HOOK_SECRET"})
    assert Webhook.objects.get().secret == SECRET * 2
    assert tomllib.loads(config.export())["webhook"] == {"url": hook.origin, "secret_env": "HOOK_SECRET"}
    apply(webhook={"url": ""})
    assert "has no secret" in apply(webhook={"url": hook.origin})[1][0]
