import pytest
from django.core.exceptions import ImproperlyConfigured

from console import keys
from console.accounts import fingerprints
from console.accounts.models import Change, Fingerprint
from models_registry.models import Provider

OTHER = "A" * 43 + "="


def test_a_key_comes_from_its_variable_its_file_or_the_home(tmp_path, monkeypatch):
    (tmp_path / "mounted").write_text(f"B{OTHER[1:]}\n")
    monkeypatch.setenv("POINTSMAN_SECRET_KEY", OTHER)
    monkeypatch.setenv("POINTSMAN_ENCRYPTION_KEY_FILE", str(tmp_path / "mounted"))
    found = keys.load(tmp_path)
    [made] = tmp_path.glob("*.key")
    assert found == {"secret": OTHER, "encryption": f"B{OTHER[1:]}", "signing": made.read_text()}
    monkeypatch.setenv("POINTSMAN_SECRET_KEY", "changeme")
    with pytest.raises(ImproperlyConfigured, match="POINTSMAN_SECRET_KEY is not a key"):
        keys.load(tmp_path)


def test_a_restore_replaces_no_key(tmp_path):
    before = keys.load(tmp_path)
    with pytest.raises(ImproperlyConfigured, match="empty POINTSMAN_HOME"):
        keys.install(before | {"encryption": OTHER}, tmp_path)
    assert keys.load(tmp_path) == before


def test_other_keys_are_refused_until_they_are_adopted(db, settings):
    Fingerprint.objects.all().delete()
    fingerprints.check()
    settings.KEYS = settings.KEYS | {"signing": OTHER}
    with pytest.raises(ImproperlyConfigured, match="Set POINTSMAN_SIGNING_KEY as"):
        fingerprints.check()
    assert fingerprints.adopt("test") == ["signing"]
    fingerprints.check()
    assert Change.objects.get().after == {"signing": "(new)"}


def test_a_database_with_no_fingerprints_refuses_a_key_that_unseals_nothing(db, settings, monkeypatch):
    Fingerprint.objects.all().delete()
    provider = Provider(name="local", kind="openai")
    provider.set_api_key("sk-sealed")
    provider.save()
    settings.ENCRYPTION_KEY = OTHER
    monkeypatch.setenv("POINTSMAN_ENCRYPTION_KEY", OTHER)
    with pytest.raises(ImproperlyConfigured, match="Set POINTSMAN_ENCRYPTION_KEY as"):
        fingerprints.check()
