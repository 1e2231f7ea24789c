"""The meter that several gateway processes share.

Spend is the ledger's, which its writer copies here, plus a hold for each call that it does not have yet.
So whatever dies, and whenever, the two agree again once the writer has caught up.

If Redis restarts or is emptied, no budget admits a call until every machine's writer has stored its spool,
and put back a hold for each call that is open in it.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, cast

import msgspec
import redis
from redis.asyncio import Redis

from models_registry.money import Pico
from routing.execution.limits import MINUTE, Claim, Refused, over_budget, over_rate
from routing.execution.redis_store import PREFIX, TIMEOUT_SECONDS, going_on_without
from routing.ledger.record import Record, Refusal

KEYS = [f"{PREFIX}{name}" for name in ("spent", "held", "holds", "recovery")]
SPENT, HELD, HOLDS, RECOVERY = KEYS
TURN_SECONDS = 2
BATCH = 2000  # holds; Redis does nothing else while it releases them
WORTHWHILE = 0.1  # the share of a batch that must be released for another to follow at once
RECOVERY_SECONDS = 1  # long enough for a call that was admitted before the loss to be in its spool
FIRST_COPY_WAITS = (0.1, 0.2, 0.4, 0.6, 0.6, 1.1, 0)
UNAVAILABLE = "The call is under a budget or a rate limit, which cannot be checked just now."

# Amounts travel as text, because Lua's numbers are exact only up to about $9,000.
SHARED = """
local spent, held, holds, recovery = unpack(KEYS)
local given = cjson.decode(ARGV[1])
local function this_run()  -- a Redis that restarts from a snapshot has figures, but old ones
  local info = redis.pcall('INFO', 'server')
  local _, at = string.find(tostring(info), 'run_id:', 1, true)
  return at and string.sub(info, at + 1, at + 40) or 'untold'
end
local function add(key, amount)
  if tonumber(amount) ~= 0 then
    redis.call('HINCRBY', held, key, amount)
    redis.call('HINCRBY', held, '', amount)
  end
end
local function release(id)
  local amount, key = string.match(redis.call('HGET', holds, id) or '', '^(%d+) (.*)$')
  if amount then
    add(key, '-' .. amount)
    redis.call('HDEL', holds, id)
  end
  return amount
end
local function put(call, amount)
  add(call.key, amount)
  redis.call('HSET', holds, call.id, amount .. ' ' .. call.key)
end
"""
HOLD = """
if #given.ceilings > 0 and redis.call('HGET', spent, 'copied') ~= this_run() then return {'unknown'} end
local own = release(given.id)
local function refuse(...)
  if own then put(given, own) end
  return {...}
end
if tonumber(given.amount) > tonumber(own or 0) then
  for place, ceiling in ipairs(given.ceilings) do
    local stored = redis.call('HGET', spent, ceiling.field) or '0'
    local others = redis.call('HGET', held, ceiling.scope) or '0'
    if stored + others + given.amount > tonumber(ceiling.most) then
      return refuse('budget', place, stored, others)
    end
  end
end
for place, rate in ipairs(given.rates) do
  redis.call('ZREMRANGEBYSCORE', rate.name, '-inf', given.since)
  redis.call('ZREM', rate.name, given.id)
  if redis.call('ZCARD', rate.name) >= rate.most then
    return refuse('rate', place, redis.call('ZRANGE', rate.name, -rate.most, -rate.most, 'WITHSCORES')[2])
  end
end
for _, rate in ipairs(given.rates) do
  redis.call('ZADD', rate.name, given.now, given.id)
  redis.call('EXPIRE', rate.name, 120)
end
put(given, given.amount)
return {'held'}
"""
SETTLE = """
if release(given.id) then put(given, given.amount) end
for _, name in ipairs(given.refunds) do redis.call('ZREM', name, given.id) end
"""
# While the spend is missing, `recovery` has for each spool when its writer was last heard, or 'stored'.
RECOVERING = """
local run, time = this_run(), redis.call('TIME')
local now, missing = time[1] + time[2] / 1e6, redis.call('HGET', spent, 'copied') ~= run
local mine = 'spool ' .. given.spool
if missing then
  if redis.call('HGET', recovery, 'run') ~= run then
    redis.call('DEL', recovery)
    redis.call('HSET', recovery, 'run', run, 'since', now)
  end
  if redis.call('HGET', recovery, mine) ~= 'stored' then redis.call('HSET', recovery, mine, now) end
end
"""
COPY = """
for _, call in ipairs(given.unheld) do
  if redis.call('HEXISTS', holds, call.id) == 0 then put(call, call.amount) end
end
if missing then
  if given.wait <= 0 or now - redis.call('HGET', recovery, 'since') >= given.wait then
    redis.call('HSET', recovery, mine, 'stored')
  end
  for _, spool in ipairs(given.others) do
    if redis.call('HGET', recovery, 'spool ' .. spool) ~= 'stored' then return 0 end
  end
  for _, field in ipairs(redis.call('HKEYS', recovery)) do
    local heard = string.find(field, '^spool ') and tonumber(redis.call('HGET', recovery, field))
    if heard and now - heard < given.silence then return 0 end
  end
end
redis.call('DEL', spent, recovery)
redis.call('HSET', spent, 'copied', run)
for field, amount in pairs(given.spent) do redis.call('HSET', spent, field, amount) end
for _, id in ipairs(given.stored) do release(id) end
return 1
"""


class RedisMeter:
    """A call with no limit never waits for Redis. One with a limit is refused while Redis is away."""

    outlives_process = True

    def __init__(self, client: Redis) -> None:
        self._hold, self._settle = (client.register_script(SHARED + script) for script in (HOLD, SETTLE))

    async def hold(self, claim: Claim, amount: Pico) -> None:
        if not (claim.ceilings or claim.rates):
            return
        for wait in FIRST_COPY_WAITS:
            now, verdict = time.time(), None
            with going_on_without():
                verdict = await self._hold(KEYS, [asking(claim, amount, now)])
            match verdict:
                case None:
                    break
                case [b"held"]:
                    claim.held = amount
                    return
                case [b"budget", place, spent, others]:
                    raise over_budget(
                        claim.ceilings[place - 1], claim.day, int(spent), int(others), amount, now
                    )
                case [b"rate", place, oldest]:
                    scope, most = claim.rates[place - 1]
                    raise over_rate(scope, most, float(oldest) + MINUTE, now)
            await asyncio.sleep(wait)
        raise Refused(Refusal("limits_unavailable", UNAVAILABLE, time.time() + 1))

    async def settle(self, claim: Claim, cost: Pico, refused: bool) -> None:
        refunds = [window_of(scope) for scope, _ in claim.rates if refused]
        given = {"id": claim.id, "key": claim.key, "amount": str(cost), "refunds": refunds}
        with going_on_without():  # the hold then stays until the ledger has the call
            await self._settle(KEYS, [msgspec.json.encode(given)])


def asking(claim: Claim, amount: Pico, now: float) -> bytes:
    ceilings = [
        {"scope": each.scope, "field": f"{each.label} {each.scope}", "most": str(each.most)}
        for each in claim.ceilings
    ]
    rates = [{"name": window_of(scope), "most": most} for scope, most in claim.rates if claim.held is None]
    texts = {
        "id": claim.id,
        "key": claim.key,
        "amount": str(amount),
        "now": str(now),
        "since": str(now - MINUTE),
    }
    return msgspec.json.encode(texts | {"ceilings": ceilings, "rates": rates})


def window_of(scope: str) -> str:
    return f"{PREFIX}requests:{scope}"


class Drained(NamedTuple):
    """What a writer knows once it has stored its spool."""

    open_calls: Sequence[Record] = ()
    began: float | None = None  # by the monotonic clock; None if no gateway is writing to the spool
    others: Sequence[str] = ()  # the other spools that the database has lately heard of


class Copier:
    """The part of one spool's writer. Another that has been silent for `silence` seconds is not awaited."""

    def __init__(
        self,
        url: str,
        needing_no_hold: Callable[[list[str]], list[str]],
        spend: Callable[[], dict[tuple[str, str], Pico]],
        spool: str = "",
        silence: float = 0,
    ) -> None:
        self._redis = redis.Redis.from_url(url, decode_responses=True, socket_timeout=TIMEOUT_SECONDS)
        self._needing_no_hold, self._spend = needing_no_hold, spend
        self._spool, self._silence, self._cursor = spool, silence, 0

    def announce(self) -> None:
        """Before a drain, so that the others wait for this spool even if the database has been away."""
        with suppress(redis.RedisError):  # `copy` tells of it
            self._run("")

    def copy(self, drained: Drained) -> bool:
        """Whether Redis now has the ledger's spend. A backlog of holds goes in batches, a turn for each."""
        with going_on_without():
            while True:
                cursor, batch = cast(Any, self._redis.hscan(HOLDS, self._cursor, count=BATCH))
                stored = self._needing_no_hold(list(batch))
                if not self._take_turn(drained, stored):
                    return False
                self._cursor = cursor
                if not cursor or len(stored) < WORTHWHILE * len(batch):
                    return True
        return False

    def _take_turn(self, drained: Drained, stored: list[str]) -> bool:
        """The spend is read last, so that it includes every call whose hold is released."""
        given = {"stored": stored, "unheld": self._unheld(drained.open_calls), "others": drained.others}
        with self._redis.lock(f"{PREFIX}copying", TURN_SECONDS, blocking_timeout=1) as turn:
            spent = {f"{label} {scope}": str(amount) for (scope, label), amount in self._spend().items()}
            turn.reacquire()  # fails if another writer may have copied newer figures meanwhile
            # Only a drain that began well after the loss has met every call from before it.
            wait = 0 if drained.began is None else RECOVERY_SECONDS + time.monotonic() - drained.began
            return bool(self._run(COPY, spent=spent, wait=wait, **given))

    def _unheld(self, open_calls: Sequence[Record]) -> list[dict[str, str]]:
        calls = [call for call in open_calls if call.cost]
        holds = cast(Any, self._redis.hmget(HOLDS, [call.id for call in calls])) if calls else []
        return [
            {"id": call.id, "key": call.request.key, "amount": str(call.cost)}
            for call, hold in zip(calls, holds, strict=True)
            if hold is None
        ]

    def _run(self, script: str, **given: object) -> object:
        text = msgspec.json.encode(given | {"spool": self._spool, "silence": self._silence})
        return self._redis.eval(SHARED + RECOVERING + script, len(KEYS), *KEYS, text)
