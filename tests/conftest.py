import pytest
from hypothesis import settings

from console.accounts.models import ApiKey, User
from console.actions import accounts, routing
from tests.support.install import Install
from tests.support.provider import ScriptedProvider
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
