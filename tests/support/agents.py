"""An agent's captured calls and finished replays, made without a gateway or a run."""

import time
from datetime import timedelta

import msgspec
from django.utils import timezone

from benchmark.models import Candidate, Replay, Run
from benchmark.runs.order import Order
from console.actions import captures
from models_registry.prices import Usage
from routing.capture import store
from routing.capture.call import Captured, Content
from routing.ledger.record import new_id
from routing.models import Capture


def capturing(agent="support", **settings):
    capture = Capture(agent=agent, **{"sample_percent": 100} | settings)
    captures.save("test", capture)
    return capture


def captured(agent="support", conversation="one", text="Hello", answer=None, days_old=0, requested="big"):
    if not Capture.objects.filter(agent=agent).exists():
        capturing(agent)
    request = {"messages": [{"role": "user", "content": text}]}
    content = Content(request, {"role": "assistant", **(answer or {"content": "Hi"})})
    at = time.time() - days_old * 86_400
    facts = new_id(at), agent, at, conversation, "chat", "far/big", Usage(100, 20), 1400, content
    return store.keep(Captured(*facts, requested=requested))


def replayed(model="local/mid", verdict="safe", recorded="far/big", days_old=0, calls=(), margin=0.03):
    ended_at = timezone.now() - timedelta(days_old)
    terms = msgspec.to_builtins(Order(0, "full", "own", {}, [model]))
    run = Run.objects.create(status="completed", terms=terms, estimate=0, ended_at=ended_at)
    Run.objects.filter(pk=run.pk).update(created_at=ended_at)
    replay = Replay.objects.create(run=run, agent="support", recorded=recorded, margin=margin)
    candidate = Candidate.objects.create(replay=replay, model=model, verdict=verdict)
    for call in calls:
        candidate.steps.create(call=call, number=0, conversation=0, captured=True, draw=0, shown_first=True)
    return candidate
