import json

import pytest
from cryptography.fernet import Fernet
from django.core.files.uploadedfile import SimpleUploadedFile

from console.accounts.models import Change
from models_registry.models import Model, Provider
from tests.support.actions import apply
from tests.support.forms import opened, submit
from tests.support.rows import model


@pytest.fixture
def connect(admin, upstream):
    upstream.listing, upstream.api_key = ["small"], "sk-secret"
    usual = {"name": "local", "kind": "openai_compatible", "base_url": upstream.url, "api_key": "sk-secret"}
    return lambda **changes: submit(admin, "/providers/new/", **usual | changes)


@pytest.fixture
def url(connect):
    connect(region="EU")
    return f"/providers/{Provider.objects.get().pk}/"


def test_a_connection_is_tested_before_saving_without_a_call(connect, upstream):
    assert "lists 1 model." in connect(test="1").text
    assert "refused the credential" in connect(test="1", api_key="wrong").text
    assert (Provider.objects.count(), upstream.calls) == (0, [])


def test_a_saved_connection_shows_its_last_test(admin, url, upstream):
    assert "Connected" in admin.get("/providers/").text
    upstream.api_key = "rotated"
    assert "refused the credential" in admin.post(f"{url}test/", follow=True).text
    assert "Error" in admin.get("/providers/").text


def test_a_credential_is_encrypted_and_never_shown_again(admin, url):
    seen = [admin.get(page).text for page in (url, "/providers/", "/changes/")]
    assert "sk-secret" not in f"{seen} {Provider.objects.values().get()} {list(Change.objects.values())}"


def test_leaving_the_masked_key_alone_keeps_it_and_a_cleared_field_stays_cleared(admin, url):
    assert submit(admin, url, region="").status_code == 302
    assert (Provider.objects.get().endpoint().api_key, Provider.objects.get().region) == ("sk-secret", "")
    assert Change.objects.first().differences() == [("region", "eu", "")]


def test_a_key_can_be_replaced_or_removed(admin, url):
    submit(admin, url, api_key="sk-new")
    assert Provider.objects.get().endpoint().api_key == "sk-new"
    submit(admin, url, remove_api_key="on")
    assert Provider.objects.get().endpoint().api_key == ""


def test_a_stored_key_is_never_sent_to_a_new_host(admin, url, upstream):
    assert (
        "Enter it again"
        in submit(admin, url, base_url=upstream.url.replace("http:", "https:"), test="1").text
    )


def test_the_second_of_two_admins_is_told(admin, url):
    first, second = opened(admin, url), opened(admin, url)
    admin.post(url, first | {"region": "us"})
    assert "Someone else changed this" in admin.post(url, second | {"timeout_seconds": "9"}).text
    assert (Provider.objects.get().region, Provider.objects.get().timeout_seconds) == ("us", 300)


def test_a_lost_encryption_key_is_explained(admin, url, settings):
    settings.ENCRYPTION_KEY = Fernet.generate_key()
    assert "encrypted with another" in admin.get("/providers/").text


def test_a_provider_that_settings_depend_on_is_not_removed(admin, url):
    apply(models=[model("small")], routing={"allow_models": ["small"]})
    assert "allow_models" in admin.post(f"{url}remove/").text
    apply(routing={"allow_models": []}, aliases=[{"name": "fast", "model": "small"}])
    assert "aliases still lead to it: fast" in admin.post(f"{url}remove/").text
    apply(aliases=[{"name": "fast", "model": "auto"}])
    admin.post(f"{url}remove/")
    assert (Provider.objects.count(), Model.objects.count(), Change.objects.first().action) == (
        0,
        0,
        "removed",
    )


def test_an_uploaded_catalogue_prices_the_next_discovery(admin, url):
    def upload(content):
        return admin.post(
            "/catalogue/", {"file": SimpleUploadedFile("prices.json", content)}, follow=True
        ).text

    entry = {"litellm_provider": "openai", "input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}
    assert "not valid JSON: expecting value, at the end" in upload(b'{"small": ')
    assert "Loaded 1 chat model" in upload(json.dumps({"small": entry}).encode())
    assert "Added 1" in admin.post(f"{url}discover/", follow=True).text
    assert Model.objects.get().usd_per_mtok_out == 2
