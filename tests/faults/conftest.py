import random
import sys
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from tests.faults.faulty import FaultyProvider
from tests.faults.load import Load
from tests.faults.redis_server import Redis
from tests.faults.site import Site
from tests.support.install import eventually
from tests.support.provider import HANG, Reply, usual_reply


@pytest.fixture(scope="package")
def faulty():
    with FaultyProvider() as provider:
        yield provider
        provider.shutdown()


@pytest.fixture(scope="package")
def serving(scripted_provider, faulty):
    if sys.platform != "linux":
        pytest.skip("it watches and limits the server through /proc and prlimit")

    @contextmanager
    def serve(home, **env):
        site = Site(home, scripted_provider.url, faulty.url, **{"DATABASE_URL": ""} | env)
        try:
            yield site.start()
        finally:
            site.kill()

    return serve


@pytest.fixture(scope="package")
def alone(serving, tmp_path_factory):
    """On SQLite, with its counters in memory."""
    with serving(tmp_path_factory.mktemp("alone") / "home") as site:
        yield site


@pytest.fixture(scope="package")
def shared(serving, tmp_path_factory, postgres_server):
    """On PostgreSQL and Redis."""
    folder = tmp_path_factory.mktemp("shared")
    with (
        closing(Redis(folder)) as redis,
        serving(folder / "home", DATABASE_URL=postgres_server.create(), REDIS_URL=redis.url) as site,
    ):
        site.postgres, site.redis = postgres_server, redis
        capped = next(site.capped_keys)
        eventually(lambda: site.chat(capped.secret, "small", max_tokens=20).is_success, 60)
        yield site


@pytest.fixture
def site(request):
    """Parametrise it indirectly with "shared"."""
    return request.getfixturevalue(getattr(request, "param", "alone"))


@pytest.fixture
def chance():
    return random.Random(1)


@pytest.fixture
def load(site, upstream):
    def after_a_while(body):
        reply = usual_reply(body)
        return replace(reply, parts=[*reply.parts[:-1], random.uniform(0, 0.03), reply.parts[-1]])

    upstream.scripts |= {"small": after_a_while, "slow": Reply([HANG])}
    with closing(Load(site, upstream)) as load:
        yield load
        print(f"{sum(load.outcomes(key)['ok'] for key in load.results):,} calls were answered.")
