import socket
import time
from contextlib import ExitStack, suppress

from console.threads import THREADS
from tests.faults.load import WAIT_SECONDS, begin, body_for, head
from tests.faults.site import BUDGET_CALLS, PATIENCE_SECONDS
from tests.faults.sizes import size
from tests.support.install import bearer, eventually
from tests.support.provider import answer, completion

GIVING_UP_SECONDS = 2 * PATIENCE_SECONDS + WAIT_SECONDS


def connect(site, stack, sent):
    connection = stack.enter_context(socket.create_connection(("127.0.0.1", site.port)))
    connection.sendall(sent)
    return connection


def test_callers_never_read(site, load, upstream, faulty):
    """Between them, the streams reserve a whole budget."""
    free, capped, streams = load.add(next(site.free_keys)), next(site.capped_keys), size(3, BUDGET_CALLS)
    upstream.scripts["pupil"] = answer(completion(content="x" * 2**24))
    endless = body_for("<endless_padding>", "chat", stream=True, max_tokens=20 * BUDGET_CALLS // streams)
    with site.memory_cap(200), ExitStack() as stack:
        callers = [stack.enter_context(begin(site, capped, endless)) for _ in range(streams)]
        eventually(lambda: len(faulty.open) == streams)
        assert site.chat(capped.secret, "small", max_tokens=20).status_code == 429
        callers.append(stack.enter_context(begin(site, next(site.free_keys), body_for("Hello", "pupil"))))
        eventually(lambda: not faulty.open, GIVING_UP_SECONDS)
        eventually(lambda: not any(map(site.holds, callers)), GIVING_UP_SECONDS)
    assert site.chat(capped.secret, "small", max_tokens=20).is_success
    eventually(lambda: [each["status"] for each in site.records(capped)].count("aborted") == streams)
    assert set(load.outcomes(free)) == {"ok"}


def test_callers_never_finish_sending(site, load):
    free, key = load.add(next(site.free_keys)), bearer(site.admin)
    beginnings = [
        b"",
        head(**key)[:-2] + b"X-Long: ",
        head(**key, Content_Length=10**6) + b"{",
        head(**key, Transfer_Encoding="chunked") + b"ffff\r\n{",
        head(Content_Length=10**6) + b"{",  # it is refused at once, and goes on
        head("/api/v1/routing/check", **key, Content_Length=10**6) + b"{",
    ]
    with site.memory_cap(200), ExitStack() as stack:
        callers = [connect(site, stack, sent) for sent in beginnings * size(THREADS, 50)]
        dripping = [connect(site, stack, sent) for sent in beginnings[1:]]
        assert all(map(site.holds, dripping))

        def all_cut_off():
            for connection in dripping:
                with suppress(OSError):
                    connection.send(b"x")
            time.sleep(0.2)
            return not any(map(site.holds, dripping))

        eventually(all_cut_off, GIVING_UP_SECONDS)
        eventually(lambda: not any(map(site.holds, callers)), GIVING_UP_SECONDS)
        assert site.api("/budgets", site.admin).is_success
    assert set(load.outcomes(free)) == {"ok"}


def test_a_slow_caller_or_a_slow_answer_is_not_cut_off(site, upstream):
    steps, pause = 8, PATIENCE_SECONDS / 5
    long = answer(completion(content="x" * 2**24))
    upstream.scripts |= {"pupil": long, "slow": answer(completion(content="Late"))}
    upstream.scripts["slow"].parts.insert(0, steps * pause)
    key, body = next(site.free_keys), body_for("x" * steps * 2**15)
    with ExitStack() as stack:
        sender = connect(site, stack, head(**bearer(key.secret), Content_Length=len(body)))
        reader, waiter = (
            stack.enter_context(begin(site, key, body_for("Hi", name))) for name in ("pupil", "slow")
        )
        reading = stack.enter_context(reader.makefile("rb"))
        for step in range(steps):
            sender.sendall(body[step * len(body) // steps : (step + 1) * len(body) // steps])
            assert len(reading.read(2**21)) == 2**21
            time.sleep(pause)
        assert sender.recv(12) == waiter.recv(12) == b"HTTP/1.1 200"
