"""The meter that several gateway processes share.

Spend is the ledger's, which its writer copies here, plus a hold for each call that it does not have yet.
So whatever dies, and whenever, the two agree again once the writer has caught up.
"""

import asyncio
import logging
import time
from collections.abc import Callable

import msgspec
import redis
from redis.asyncio import Redis

from models_registry.money import Pico
from routing.execution.limits import MINUTE, Claim, Refused, over_budget, over_rate
from routing.execution.redis_store import PREFIX, TIMEOUT_SECONDS, going_on_without
from routing.ledger.record import Refusal

log = logging.getLogger(__name__)

SPENT, HELD, HOLDS = KEYS = [f"{PREFIX}{name}" for name in ("spent", "held", "holds")]
TURN_SECONDS = 2
FIRST_COPY_WAITS = (0.1, 0.2, 0.4, 0.8, 1.5, 0)
UNAVAILABLE = "The call is under a budget or a rate limit, which cannot be checked just now."

# Amounts travel as text, because Lua's numbers are exact only up to about $9,000.
SHARED = """
local spent, held, holds = unpack(KEYS)
local given = cjson.decode(ARGV[1])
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
local function put(amount)
  add(given.key, amount)
  redis.call('HSET', holds, given.id, amount .. ' ' .. given.key)
end
"""
HOLD = """
if #given.ceilings > 0 and redis.call('EXISTS', spent) == 0 then return {'unknown'} end
local own = release(given.id)
local function refuse(...)
  if own then put(own) end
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
put(given.amount)
return {'held'}
"""
SETTLE = """
if release(given.id) then put(given.amount) end
for _, name in ipairs(given.refunds) do redis.call('ZREM', name, given.id) end
"""
COPY = """
redis.call('DEL', spent)
redis.call('HSET', spent, 'copied', 1)
for field, amount in pairs(given.spent) do redis.call('HSET', spent, field, amount) end
for _, id in ipairs(given.stored) do release(id) end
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
            now = time.time()
            try:
                verdict = await self._hold(KEYS, [asking(claim, amount, now)])
            except redis.RedisError as error:
                log.warning("Redis could not be asked about a limit: %s", error)
                break
            match verdict:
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


class Copier:
    """The writer's part."""

    def __init__(
        self,
        url: str,
        stored_among: Callable[[list[str]], list[str]],
        spend: Callable[[], dict[tuple[str, str], Pico]],
    ) -> None:
        self._redis = redis.Redis.from_url(url, decode_responses=True, socket_timeout=TIMEOUT_SECONDS)
        self._stored_among, self._spend = stored_among, spend

    def copy(self) -> None:
        """The spend is read last, so that it includes every call whose hold is released."""
        with (
            going_on_without(),
            self._redis.lock(f"{PREFIX}copying", TURN_SECONDS, blocking_timeout=1) as turn,
        ):
            stored = self._stored_among(list(map(str, self._redis.hkeys(HOLDS))))
            spent = {f"{label} {scope}": str(amount) for (scope, label), amount in self._spend().items()}
            turn.reacquire()  # fails if another writer may have copied newer figures meanwhile
            self._redis.eval(
                SHARED + COPY, len(KEYS), *KEYS, msgspec.json.encode({"spent": spent, "stored": stored})
            )
