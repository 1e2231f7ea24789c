from datetime import timedelta

import pytest
from django.utils import timezone

from models_registry import health
from models_registry.models import Check, Provider
from tests.support.actions import apply
from tests.support.install import free_port
from tests.support.provider import Reply, error
from tests.support.rows import provider

FAILED = None


@pytest.mark.parametrize(
    ("latencies", "age", "state"),
    [
        ([], 0, "unknown"),
        ([100], 0, "up"),
        ([100, FAILED], 0, "degraded"),
        ([100, FAILED, FAILED], 0, "down"),
        ([FAILED, FAILED, 100], 0, "up"),
        ([FAILED, 100, FAILED], 0, "degraded"),
        ([FAILED, FAILED], 170, "down"),
        ([FAILED, FAILED], 190, "unknown"),
        ([100] * 18 + [301] * 2, 0, "degraded"),
        ([100] * 18 + [300] * 2, 0, "up"),
        ([100] * 19 + [9000], 0, "up"),
        ([1, 1, 40], 0, "up"),
    ],
)
def test_the_four_states(latencies, age, state):
    at = timezone.now() - timedelta(seconds=age)
    checks = [Check(at=at, latency_ms=ms or 0, error="" if ms else "It failed.") for ms in latencies]
    assert health.state(checks, 60) == state


@pytest.fixture
def check(db, upstream):
    apply(providers=[provider(base_url=upstream.url)])

    def again():
        health.check_due(0)
        return Check.objects.last().error

    return again


def test_a_check_makes_no_call_and_comes_once_an_interval(check, upstream):
    upstream.pages["/v1/chat/completions"] = error(401)
    health.check_due(60)
    health.check_due(60)
    assert [each.error for each in Check.objects.all()] == [""]


@pytest.mark.parametrize("listing", [error(404), error(403), error(429), error(501), Reply([b"<html>"])])
def test_a_provider_that_takes_calls_but_lists_nothing_is_up(check, upstream, listing):
    upstream.listing = listing
    assert (check(), upstream.calls) == ("", [])


@pytest.mark.parametrize(
    ("status", "said"), [(503, "error of its own"), (404, "does not know"), (401, "credential")]
)
def test_an_outage_a_wrong_address_or_a_wrong_key_fails(check, upstream, status, said):
    upstream.listing = upstream.pages["/v1/chat/completions"] = error(status)
    assert said in check()


@pytest.mark.parametrize(("body", "passes"), [(b'{"choices": []}', True), (b"<html>", False)])
def test_a_server_that_answers_anything_is_up_unless_it_is_a_web_site(check, upstream, body, passes):
    upstream.listing = upstream.pages["/v1/chat/completions"] = Reply([body])
    assert (check() == "") == passes


def test_a_key_that_a_test_found_wrong_stays_wrong_though_the_listing_takes_any(check, upstream, admin):
    upstream.api_key = "rotated"
    admin.post(f"/providers/{Provider.objects.get().pk}/test/")
    assert "credential" in check()
    upstream.api_key = None
    assert check() == ""


def test_the_card_shows_the_checks_and_forgets_those_of_an_old_address(check, admin, monkeypatch):
    monkeypatch.setattr(health, "WINDOW", 3)
    check()
    apply(providers=[provider(base_url=f"http://127.0.0.1:{free_port()}/v1")])
    assert "Not tested" in admin.get("/providers/").text
    for _ in range(4):
        check()
    page = admin.get("/providers/").text
    assert (page.count('<li class="failed"'), "Disconnected" in page, ">Down<" in page) == (3, True, True)
