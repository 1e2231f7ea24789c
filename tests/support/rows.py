"""Entries of configuration and evidence files, for tests."""

from datetime import UTC, datetime, timedelta

from models_registry.facts import CAPABILITIES

PASSWORD = "correct horse battery"


def days_ago(days):
    return datetime.now(UTC).date() - timedelta(days)


def provider(name="local", base_url="http://127.0.0.1:9/v1", **fields):
    return {"name": name, "kind": "openai_compatible", "base_url": base_url, **fields}


def model(key, usd_in=1, usd_out=2, provider="local", **fields):
    prices = {"usd_per_mtok_in": usd_in, "usd_per_mtok_out": usd_out}
    usual = {"enabled": True, "context": 128_000, "capabilities": list(CAPABILITIES)}
    return {"provider": provider, "key": key, **usual, **prices, **fields}


def score(model, quality=0.98, tasks=400, age=1, task_class="extraction", **fields):
    usual = {"tokens": {"input": 500, "output": 100}, "latency_ms_p95": 900, "suite_version": "1.0.0"}
    measured = {"quality": quality, "tasks": tasks, "measured_on": days_ago(age).isoformat()}
    return {"model": model, "task_class": task_class, **usual, **measured, **fields}
