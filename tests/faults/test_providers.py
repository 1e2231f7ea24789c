import http.client
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.faults.load import PATH, WAIT_SECONDS, body_for, outcome_of
from tests.faults.sizes import only_in_full, size
from tests.support.install import bearer, eventually

WHOLE, STREAM = False, True
AT_ONCE, MEGABYTES_A_CALL = size(1, 4), 300

STALLS = {
    ("hang", WHOLE): "provider_timeout",
    ("hang", STREAM): "provider_timeout",
    ("hang_in_stream", STREAM): "provider_timeout",
    ("drip_headers", WHOLE): "provider_timeout",
    ("drip_body", WHOLE): "provider_timeout",
    ("drip_comments", STREAM): "provider_timeout",
    ("drip_frame", STREAM): "provider_timeout",
    ("reset", WHOLE): "provider_cut_off",
    ("reset_in_body", WHOLE): "provider_cut_off",
    ("reset_in_stream", STREAM): "provider_cut_off",
}
FLOODS = [
    ("endless_headers", "chat", WHOLE),
    ("endless_body", "chat", WHOLE),
    ("endless_frame", "chat", STREAM),
    ("endless_text", "chat", STREAM),
    *(
        pytest.param(*each, marks=only_in_full)
        for each in [
            ("endless_gzip", "chat", WHOLE),
            ("endless_line", "chat", STREAM),
            ("endless_arguments", "messages", STREAM),
            ("endless_error", "chat", WHOLE),
            ("endless_comments", "chat", STREAM),
            ("endless_thinking", "messages", STREAM),
            ("endless_tool_calls", "messages", STREAM),
            ("endless_aws_event", "converse", STREAM),
            ("endless_aws_thinking", "converse", STREAM),
        ]
    ),
]


def suffer(site, key, fault, model, streamed):
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=WAIT_SECONDS)) as connection:
        connection.request("POST", PATH, body_for(f"<{fault}>", model, stream=streamed), bearer(key.secret))
        return outcome_of(connection.getresponse())


def assert_all_ended(site, faulty, key, calls):
    eventually(lambda: not faulty.open)
    eventually(lambda: Counter(each["status"] for each in site.records(key)) == {"failed": calls})


def test_providers_hang_drip_and_reset(site, load, faulty):
    free, key, cases = load.add(next(site.free_keys)), next(site.free_keys), [*STALLS] * size(1, 20)

    def outcome(case):
        fault, streamed = case
        return suffer(site, key, fault, "hasty" if STALLS[case] == "provider_timeout" else "chat", streamed)

    with site.memory_cap(100), ThreadPoolExecutor(len(cases)) as pool:
        outcomes = pool.map(outcome, cases)
        assert set(zip(cases, outcomes, strict=True)) == set(STALLS.items())
    assert_all_ended(site, faulty, key, len(cases))
    assert set(load.outcomes(free)) == {"ok"}


@pytest.fixture(scope="module")
def one_cap_for_all(alone):
    """So that what one flood leaves behind counts against the next."""
    with alone.memory_cap(AT_ONCE * MEGABYTES_A_CALL):
        yield


@pytest.mark.parametrize(("fault", "wire", "streamed"), FLOODS)
def test_a_provider_never_ends(site, one_cap_for_all, load, faulty, fault, wire, streamed):
    free, key = load.add(next(site.free_keys)), next(site.free_keys)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        outcomes = set(pool.map(lambda _: suffer(site, key, fault, wire, streamed), range(AT_ONCE)))
    assert outcomes == {"provider_cut_off" if fault == "endless_headers" else "provider_bad_reply"}
    assert_all_ended(site, faulty, key, AT_ONCE)
    load.see(free, "ok", 1)
    assert set(load.outcomes(free)) == {"ok"}
