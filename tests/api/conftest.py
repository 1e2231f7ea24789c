import pytest
from msgspec.structs import replace

from routing.ledger import queries
from routing.ledger.load import load
from routing.ledger.record import new_id
from routing.ledger.spool import encode
from tests.support.provider import answer, completion, error
from tests.support.rig import MOVED, decision_of


@pytest.fixture
def traffic(rig, upstream):
    """The IDs of calls that ended in different ways."""
    calls = {
        "moved": rig.call("big", routing=MOVED | {"agent": "billing"}),
        "kept": rig.call("big", key=rig.admin),
        "refused": rig.call("nothing"),
    }
    upstream.scripts = {"small": answer(completion(content=""))}
    calls["escalated"] = rig.call("big", routing=MOVED)
    upstream.scripts = {"mid": error(400)}
    calls["failed"] = rig.call("mid")
    upstream.scripts = {}
    rig.apply(routing={"mode": "shadow"})
    calls["shadowed"] = rig.call("big", routing=MOVED)
    rig.refresh()
    return {name: decision_of(response) for name, response in calls.items()}


@pytest.fixture
def store(rig):
    """Stores a copy of one moved call, which cost 140 µ$ against 1,400, with some of its facts changed."""
    decision_id = decision_of(rig.call("big", routing=MOVED))
    rig.refresh()
    usual = queries.find(decision_id)

    def copy(at=usual.at, agent=None, task_class="extraction", **fields):
        request, decision = (
            replace(usual.request, agent=agent),
            replace(usual.decision, task_class=task_class),
        )
        record = replace(usual, id=new_id(at), at=at, request=request, decision=decision, **fields)
        load([(record, encode(record))])
        return record.id

    return copy
