import subprocess

import pytest
from hypothesis import settings

from console.accounts.models import ApiKey, User
from console.actions import accounts, routing
from tests.support.install import Install, free_port, program
from tests.support.provider import ScriptedProvider
from tests.support.rig import Rig
from tests.support.rows import PASSWORD

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_snapshot_from_another_test():
    routing.snapshot_at.cache_clear()


@pytest.fixture(scope="session")
def scripted_provider():
    provider = ScriptedProvider()
    yield provider
    provider.close()


@pytest.fixture
def upstream(scripted_provider):
    scripted_provider.reset()
    return scripted_provider


@pytest.fixture
def install(tmp_path):
    install = Install(tmp_path / "home")
    yield install
    install.kill()


@pytest.fixture
def sign_in(db, client):
    def as_role(role):
        user = User(email=f"{role}@example.com", role=role)
        accounts.add_user("test", user, PASSWORD)
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return as_role


@pytest.fixture
def admin(sign_in):
    return sign_in("client_admin")


@pytest.fixture
def key_for(db):
    def headers(role, **fields):
        return {
            "Authorization": f"Bearer {accounts.create_key('test', ApiKey(name=role, role=role, **fields))}"
        }

    return headers


@pytest.fixture
def redis(tmp_path):
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        next(line for line in server.stdout if "Ready to accept" in line)
        server.url = f"redis://127.0.0.1:{port}"
        yield server
        server.kill()


@pytest.fixture
def rig(request, db, tmp_path, upstream):
    """Parametrise it indirectly with "redis" for the state that several processes share."""
    shared = getattr(request, "param", "") == "redis"
    rig = Rig(tmp_path / "spool", upstream, request.getfixturevalue("redis") if shared else None)
    yield rig
    rig.close()
