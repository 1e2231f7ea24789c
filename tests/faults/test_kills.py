import os
import signal
import time
from collections import Counter

from tests.faults.load import WAIT_SECONDS
from tests.faults.site import BUDGET_CALLS, CALL_USD, status_of
from tests.faults.sizes import KILLS, on_both, only_in_full
from tests.support.bench import number_in, pupil
from tests.support.install import eventually

TASKS_A_KILL = 60


def wait_for_a_moment(chance, happened):
    eventually(happened, WAIT_SECONDS)
    time.sleep(chance.uniform(0, 0.05))


@on_both
def test_the_server_is_killed(site, load, chance):
    free = load.add(next(site.free_keys))
    for kill in range(KILLS):
        capped, calls = next(site.capped_keys), chance.randrange(3, BUDGET_CALLS)
        load.hang(capped, 1)
        load.add(capped)
        wait_for_a_moment(chance, lambda: load.billed(capped) >= calls)  # noqa: B023
        if kill % 2:  # by itself, and its children must then end by themselves
            children = [site.child("writer"), site.child("worker")]
            site.process.kill()
            site.process.wait()
            site.start()
            eventually(lambda: all(status_of(pid)[0] == "Z" for pid in children), WAIT_SECONDS)  # noqa: B023
        else:
            site.kill()
            site.start()
        [hung] = [each for each in load.audit(capped) if each["chosen"] == "slow"]
        assert (hung["status"], float(hung["cost_usd"])) == ("aborted", CALL_USD)
    load.audit(free)
    assert set(load.outcomes(free)) == {"ok", "cut"}
    eventually(lambda: len(list((site.home / "spool").glob("*.jsonl"))) == 1)


@on_both
def test_the_writer_is_killed(site, load, chance):
    free = load.add(next(site.free_keys))
    for kill in range(KILLS):
        stored = site.calls_paid(free)
        eventually(lambda: site.calls_paid(free) > stored, WAIT_SECONDS)  # noqa: B023
        capped, writer = load.add(next(site.capped_keys)), site.child("writer")
        time.sleep(chance.uniform(0, 0.4))
        while (
            not kill % 2 and status_of(writer)[0] != "R"
        ):  # it mostly sleeps, so every other kill finds it at work
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.01))
        os.kill(writer, signal.SIGKILL)
        load.audit(capped)
    load.audit(free)
    assert set(load.outcomes(free)) == {"ok"}


@only_in_full  # tests/journeys/test_benchmark.py kills one once
@on_both
def test_a_runs_worker_is_killed(site, load, upstream, chance):
    """The cap pays for each task once, so what the kills waste must end the run early."""
    upstream.scripts["pupil"], tasks = pupil(seconds=0.1), TASKS_A_KILL * (KILLS + 1)
    site.script(
        "from tests.support.bench import import_tasks, start, sums\n"
        f"import_tasks(sums({tasks}, max_output_tokens=20))\n"
        f"start({tasks * CALL_USD:.9f}, plan='full', models=['pupil'])"
    )

    def asked():
        return Counter(number_in(call) for call in list(upstream.calls) if call["model"] == "pupil")

    free, recorded = next(site.free_keys), {}
    for _ in range(KILLS):
        calls = asked().total() + chance.randrange(10, TASKS_A_KILL // 2)
        wait_for_a_moment(chance, lambda: asked().total() >= calls)  # noqa: B023
        if free not in load.results:
            load.add(free)
        os.kill(site.child("worker"), signal.SIGKILL)
        names = site.sql("SELECT name FROM benchmark_attempt JOIN benchmark_task task ON task.id = task_id")
        so_far = asked()
        recorded = {int(name): so_far[int(name)] for (name,) in names} | recorded
        site.sql("UPDATE benchmark_run SET lease_until = created_at")  # rather than wait for its end
    load.audit(free)
    eventually(lambda: site.sql("SELECT 1 FROM benchmark_run WHERE ended_at IS NOT NULL"), WAIT_SECONDS)

    assert recorded and recorded.items() <= asked().items()
    [(status, booked, calls)] = site.sql("SELECT status, booked, calls FROM benchmark_run")
    assert site.sql("SELECT sum(cost), count(*) FROM benchmark_charge") == [(booked, calls)]
    assert asked().total() <= calls == round(booked / 1e12 / CALL_USD) == tasks
    [(attempts, distinct)] = site.sql("SELECT count(*), count(DISTINCT task_id) FROM benchmark_attempt")
    assert attempts == distinct and status == ("completed" if attempts == tasks else "capped")
