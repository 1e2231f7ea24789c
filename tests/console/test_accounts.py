import re

import pytest
from django.test import Client

from console.accounts.models import ApiKey, Change, User
from console.actions import accounts
from tests.support.forms import submit
from tests.support.rows import PASSWORD

pytestmark = pytest.mark.django_db

NEW_PASSWORD = {"password": "a different phrase", "again": "a different phrase"}


def shown(response):
    return re.search('id="secret">(.*?)<', response.text)[1]


def attempt(email, password, address="127.0.0.1"):
    return (
        Client().post("/sign-in/", {"username": email, "password": password}, REMOTE_ADDR=address).status_code
    )


def test_the_first_admin_link_works_once(client):
    link = f"/setup/{accounts.setup_token()}/"
    assert client.get("/setup/guess/").status_code == 404
    assert (
        "too common"
        in client.post(link, {"email": "a@example.com", "password": "password", "again": "password"}).text
    )
    assert client.post(link, {"email": "A@Example.com", **NEW_PASSWORD}, follow=True).status_code == 200
    assert (User.objects.get().email, User.objects.get().role) == ("a@example.com", "client_admin")
    assert Client().post(link, {"email": "b@example.com", **NEW_PASSWORD}).status_code == 404


def test_sign_in_is_throttled_however_the_email_is_spelt(admin):
    assert attempt("Client_Admin@example.com", PASSWORD) == 302
    for email in ("client_admin", "CLIENT_ADMIN", " Client_admin", "client_Admin", "ｃlient_admin"):
        attempt(f"{email}@example.com", "wrong")
    assert attempt("client_admin@example.com", PASSWORD) == 429
    assert attempt("client_admin@example.com", PASSWORD, "127.0.0.2") == 302


def test_an_invited_user_chooses_a_password_once(admin):
    link = shown(submit(admin, "/users/new/", email="new@example.com", role="analyst"))
    assert Client().post(link, NEW_PASSWORD).status_code == 302
    assert Client().post(link, NEW_PASSWORD).status_code == 404
    assert attempt("new@example.com", NEW_PASSWORD["password"]) == 302


def test_a_person_cannot_have_the_callers_role_or_a_taken_email(admin):
    assert "valid choice" in submit(admin, "/users/new/", email="new@example.com", role="caller").text
    assert (
        "already a user"
        in submit(admin, "/users/new/", email="CLIENT_ADMIN@example.com", role="analyst").text
    )


def test_the_last_admin_stays(admin):
    url = f"/users/{User.objects.get().pk}/"
    for response in (
        submit(admin, url, role="analyst"),
        submit(admin, url, is_active=[]),
        admin.post(f"{url}remove/"),
    ):
        assert "last admin" in response.text
    assert accounts.has_admin()


def test_changing_a_password_needs_the_current_one(admin):
    assert "not your current password" in admin.post("/password/", {"current": "wrong", **NEW_PASSWORD}).text
    assert admin.post("/password/", {"current": PASSWORD, **NEW_PASSWORD}).status_code == 302
    assert admin.get("/users/").status_code == 200


def test_a_key_is_shown_once_stored_hashed_and_revocable(admin):
    secret = shown(submit(admin, "/keys/new/", name="app", role="analyst", agent="faq"))
    headers = {"Authorization": f"Bearer {secret}"}
    assert (
        secret
        not in f"{ApiKey.objects.values().get()} {list(Change.objects.values())} {admin.get('/keys/').text}"
    )
    assert Client().get("/api/v1/routing", headers=headers).status_code == 200
    admin.post(f"/keys/{ApiKey.objects.get().pk}/revoke/")
    assert Client().get("/api/v1/routing", headers=headers).status_code == 401


def test_the_change_log_has_the_actor_before_and_after_as_text(admin):
    submit(admin, "/keys/new/", name="app", env="dev")
    submit(admin, f"/keys/{ApiKey.objects.get().pk}/", env="<b>prod</b>")
    change = Change.objects.first()
    assert (change.actor, change.before, change.after) == (
        "client_admin@example.com",
        {"env": "dev"},
        {"env": "<b>prod</b>"},
    )
    assert "&lt;b&gt;prod" in admin.get("/changes/").text
