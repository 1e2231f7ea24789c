import asyncio
import csv
import io
import json
from datetime import datetime
from decimal import Decimal

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from console.api import ledger, tables
from console.downloads import ABANDONED, abandoned, watching_download
from tests.support.install import bearer

FIGURES = {"decisions", "routed", "escalated", "changed", "saving_usd", "escalation_usd", "quality", "bar"}


def rows(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode())))


def listed(rig, query):
    return [each["id"] for each in rig.api(f"/routing?{query}").json()["decisions"]]


def test_every_breakdown_has_the_figures_and_adds_up_to_the_totals(rig, traffic):
    report = rig.api("/routing?group_by=provider").json()
    assert list(report["breakdowns"]) == ["provider", "task_class", "model", "agent", "mode"]
    for name, breakdown in report["breakdowns"].items():
        assert all(FIGURES | {name} <= set(row) for row in breakdown)
        assert sum(row["decisions"] for row in breakdown) == report["totals"]["decisions"] == len(traffic)
        assert sum(row["saving_usd"] for row in breakdown) == pytest.approx(report["totals"]["saving_usd"])
    assert (report["totals"]["quality"], report["totals"]["bar"]) == (0.98, 0.8)
    assert [len(each["candidates"]) for each in report["decisions"] if each["status"] == "ok"] == [3] * 4


def test_the_waterfall_adds_up_exactly_and_says_what_it_leaves_out(rig, store):
    store(reference_cost=None)
    store(reference_cost=0)
    report = json.loads(rig.api("/routing").text, parse_float=Decimal)
    *steps, spend, left_out = report["waterfall"].values()
    assert sum(steps) == spend == Decimal("0.00028")
    assert left_out == {"decisions": 1, "cost_usd": Decimal("0.00014")}
    assert report["totals"]["cost_usd"] == spend + left_out["cost_usd"]


def test_a_shadow_saving_is_apart_from_the_real_one(rig, traffic):
    report = rig.api("/routing").json()
    assert report["shadow"] == {"decisions": 1, "changed": 1, "saving_usd": 0.00126}
    assert (report["totals"]["saving_usd"], report["waterfall"]["escalations_usd"]) == (0.00112, 0.0014)
    modes = {
        row["mode"]: (row["saving_usd"], row["shadow_saving_usd"]) for row in report["breakdowns"]["mode"]
    }
    assert modes == {"on": (0.00112, 0), "shadow": (0, 0.00126)}


def test_days_are_the_workspaces(rig, store):
    late = store(at=datetime.fromisoformat("2026-03-01T20:00Z").timestamp())
    rig.apply(routing={"time_zone": "Asia/Kolkata"})
    assert listed(rig, "since=2026-03-01&until=2026-03-01") == []
    report = rig.api("/routing?since=2026-03-02&until=2026-03-02").json()
    assert (report["time_zone"], report["totals"]["decisions"]) == ("Asia/Kolkata", 1)
    assert report["decisions"][0]["id"] == late


def test_filters_narrow_the_list_and_not_the_figures(rig, traffic):
    for query, names in {
        "task_class=extraction&mode=on": ["escalated", "moved"],
        "task_class=-&status=ok": ["kept"],
        "model=small&agent=": ["moved"],
        "provider=local": ["failed", "moved"],
        "kind=escalated": ["escalated"],
        "key=admin": ["kept"],
        "agent=billing": ["moved"],
        "reason=model_not_found": ["refused"],
        f"status=ok&limit=1&before={traffic['escalated']}": ["kept"],
    }.items():
        exported = [row["id"] for row in rows(rig.api(f"/routing?format=csv&{query}"))]
        assert listed(rig, query) == exported == [traffic[name] for name in names]
    assert rig.api("/routing?key=admin").json()["totals"]["decisions"] == len(traffic)
    assert rig.api("/routing?status=fine").json()["error"]["message"].startswith("status: ")


def test_a_brief_decision_is_part_of_the_full_one(rig, traffic):
    full, brief = (rig.api(f"/routing?brief={flag}").json()["decisions"] for flag in ("false", "true"))
    for whole, part in zip(full, brief, strict=True):
        assert "candidates" not in part and part.items() < whole.items()


def test_figures_read_no_decision(rig, traffic):
    with CaptureQueriesContext(connection) as asked:
        assert rig.api("/routing?limit=0").json()["totals"]["decisions"] == len(traffic)
    assert not [query for query in asked if "ledger_entry" in query["sql"]]


def test_an_export_covers_the_range_and_reads_it_only_as_it_is_sent(
    rig, store, monkeypatch, django_assert_num_queries
):
    monkeypatch.setattr(ledger, "PAGE", 20)
    monkeypatch.setattr(tables, "CHUNK", 1)
    stored = [store(agent="@SUM(A1)") for _ in range(60)]
    store(at=0, agent="@SUM(A1)")
    exported = rows(rig.api("/routing?format=csv&agent=@SUM(A1)"))
    assert [row["id"] for row in exported] == sorted(stored, reverse=True)
    assert {row["agent"] for row in exported} == {"'@SUM(A1)"}
    assert len(rows(rig.api("/routing?format=csv&limit=45"))) == 45
    stream = rig.api("/routing?format=csv").streaming_content
    with django_assert_num_queries(1):
        assert next(stream).startswith(b"id,at,status")


def test_an_export_stops_once_its_caller_has_left(rig, store):
    store()
    gone = iter([False, True])
    scope = {"asgi.scope": {ABANDONED: lambda: next(gone)}}
    assert len(rows(Client(headers=bearer(rig.admin)).get("/api/v1/routing?format=csv", **scope))) == 1


def test_a_download_is_abandoned_when_its_connection_closes():
    async def download():
        scope, messages, seen = {"method": "GET"}, asyncio.Queue(), []
        with watching_download(scope, messages.get):
            for kind in ("http.request", "http.disconnect"):
                messages.put_nowait({"type": kind})
                await asyncio.sleep(0)
                seen.append(abandoned({"asgi.scope": scope}))
        return seen

    assert asyncio.run(download()) == [False, True]
