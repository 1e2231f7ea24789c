import subprocess

import pytest
from django.conf import settings as django_settings
from django.db import connection
from hypothesis import settings

from console import databases
from console.accounts.models import ApiKey, User
from console.actions import accounts, routing
from console.lifespan import calm_the_collector
from tests.support.homes import Homes
from tests.support.install import free_port, program
from tests.support.postgres import Postgres
from tests.support.provider import ScriptedProvider
from tests.support.rig import Rig
from tests.support.rows import PASSWORD

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

WITH_A_DATABASE = {"db", "transactional_db", "homes"}


def pytest_collection_modifyitems(config, items):
    """The run on PostgreSQL leaves out the tests that would only do the same again."""
    if django_settings.ON_POSTGRES:
        config.hook.pytest_deselected(items=[item for item in items if not follows_the_database(item)])
        items[:] = filter(follows_the_database, items)


def follows_the_database(item):
    if {"postgres_server", "browser"}.intersection(item.fixturenames) or item.get_closest_marker("sqlite"):
        return False
    return bool(WITH_A_DATABASE.intersection(item.fixturenames) or item.get_closest_marker("django_db"))


def pytest_collection_finish():
    calm_the_collector()


@pytest.fixture(scope="session")
def django_db_setup(request):
    if not django_settings.ON_POSTGRES:
        return request.getfixturevalue("django_db_setup")
    django_settings.DATABASE_URL = request.getfixturevalue("homes").migrated_postgres()
    return connection.settings_dict.update(databases.postgres(django_settings.DATABASE_URL))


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


@pytest.fixture(scope="session")
def homes(request, tmp_path_factory):
    postgres = request.getfixturevalue("postgres_server") if django_settings.ON_POSTGRES else None
    homes = Homes(tmp_path_factory.mktemp("homes"), postgres)
    yield homes
    homes.close()


@pytest.fixture
def install(homes, tmp_path):
    install = homes.migrated(tmp_path / "home")
    yield install
    homes.discard(install)


@pytest.fixture
def new_install(homes, tmp_path):
    """Slower than `install`, with nothing done ahead: no data directory, no tables and no imports."""
    install = homes.empty(tmp_path / "new")
    yield install
    homes.discard(install)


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


@pytest.fixture(scope="session")
def postgres_server():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture
def postgres(postgres_server):
    """The URL of a new, empty database. A test that asks for it runs once, with its others on SQLite."""
    url = postgres_server.create()
    yield url
    postgres_server.drop(url)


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
