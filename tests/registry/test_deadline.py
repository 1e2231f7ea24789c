import asyncio

import pytest

from models_registry.adapters.deadline import Clock, Deadline


async def hang(clock, seconds):
    with Deadline(clock, seconds):
        await asyncio.Event().wait()


def with_clock(check):
    async def main():
        await asyncio.wait_for(check(Clock(asyncio.get_running_loop())), 30)

    asyncio.run(main())


def test_a_short_deadline_ends_its_own_task_behind_a_long_one_and_a_cancellation_stays_one():
    async def check(clock):
        long, *short = (asyncio.create_task(hang(clock, seconds)) for seconds in (600, 0.06, 0.01))
        ends = await asyncio.gather(*short, return_exceptions=True)
        assert list(map(type, ends)) == [TimeoutError] * 2 and not long.done()
        long.cancel()
        with pytest.raises(asyncio.CancelledError):
            await long
        assert not clock.watched

    with_clock(check)


def test_a_suspended_deadline_waits_and_runs_again_once_restarted():
    async def check(clock):
        reached = False
        with pytest.raises(TimeoutError), Deadline(clock, 0.01) as deadline:
            deadline.suspend()
            await asyncio.sleep(0.08)
            deadline.restart()
            reached = True
            await asyncio.Event().wait()
        assert reached

    with_clock(check)


def test_a_cancellation_that_comes_with_the_time_out_is_not_swallowed():
    async def check(clock):
        task = asyncio.create_task(hang(clock, 600))
        await asyncio.sleep(0)
        [deadline] = clock.watched
        deadline.interrupt()
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()

    with_clock(check)
