import csv
import io
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random

import msgspec
import pytest
from playwright.sync_api import expect

from models_registry.money import dollars, to_usd
from tests.support import scoring, traffic
from tests.support.accessibility import findings
from tests.support.browser import follow, sign_in_as


@pytest.fixture
def last_month(install):
    """Its calls, in a ledger that also has some from just before and just after it."""
    end = datetime.now(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    start, end = (end - timedelta(1)).replace(day=1).timestamp(), end.timestamp()
    models = [scoring.model(key, price) for key, price in (("small", 1), ("mid", 4), ("big", 20))]
    scores = {each.key: msgspec.structs.replace(scoring.score(), stale_at=end + 1) for each in models}
    known, rng = scoring.snapshot(models, mode="on", default_bar=0.8), Random(1)
    known.scores.update(dict.fromkeys(traffic.CLASSES, scores))
    within = [traffic.record(known, rng, rng.uniform(start, end)) for _ in range(300)]
    beside = [traffic.record(known, rng, at) for at in (start - 1, end)]
    (install.home / "spool").mkdir(parents=True)
    (install.home / "spool/calls.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(within + beside))
    return within


def downloaded(page, link):
    with page.expect_download() as download:
        follow(page, link)
    return list(csv.DictReader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig"))))


def test_an_analyst_explains_last_months_saving_down_to_one_decision(page, install, last_month):
    sign_in_as("analyst", page, install)
    saving = sum(each.saving or 0 for each in last_month)

    follow(page, "Savings")
    follow(page, "Last month")
    expect(page.locator(".tiles")).to_contain_text("on 300 calls")
    expect(page.locator(".tiles")).to_contain_text(dollars(saving))
    expect(page.locator(".waterfalllayer .point")).to_have_count(page.locator(".beside tbody tr").count())
    by_class = downloaded(page, "Export CSV")
    assert sum(Decimal(row["saving_usd"]) for row in by_class) == to_usd(saving)

    page.locator(".beside").get_by_role("link", name="Escalations").click()
    escalated = {each.id: each for each in last_month if each.escalations}
    expect(page.locator("tr.linked")).to_have_count(len(escalated))
    exported = {row["id"]: Decimal(row["saving_usd"]) for row in downloaded(page, "Export CSV")}
    assert exported == {name: to_usd(each.saving) for name, each in escalated.items()} != {}

    page.locator("tr.linked a").first.click()
    page.wait_for_url(re.compile("/decisions/[0-9a-f]+/"))
    one = escalated[page.url.split("/")[-2]]
    for amount in (one.cost, one.reference_cost, one.saving):
        expect(page.locator(".tiles")).to_contain_text(dollars(amount))
    expect(page.locator(".verdict")).to_contain_text("cheapest model proven to meet the 80% bar")

    assert findings(page) == []

    page.get_by_role("button", name="Bar", exact=True).focus()
    page.keyboard.press("Enter")
    expect(page.get_by_text("must be proven to pass")).to_be_visible()
