import re
from datetime import timedelta

from django.utils import timezone

from console.accounts.models import Change
from console.actions import gateways
from console.detached import follower
from console.fleet.briefing import signer
from console.fleet.models import DetachedGateway


def test_an_admin_adds_and_revokes_a_gateway_and_sees_its_token_once(admin):
    page = admin.post("/gateways/new/", {"name": "<b>eu</b>"}).text
    token = re.search(r"POINTSMAN_GATEWAY_TOKEN=(\w+)", page)[1]
    assert f"POINTSMAN_CONSOLE_KEY={signer().public_key}" in page
    assert "already a gateway" in admin.post("/gateways/new/", {"name": "<b>eu</b>"}).text
    admin.post(f"/gateways/{DetachedGateway.objects.get().pk}/revoke/")
    listing = admin.get("/gateways/").text
    assert "Revoked" in listing and "<b>eu" not in listing and token not in listing
    logged = Change.objects.filter(subject="gateway <b>eu</b>")
    assert [each.action for each in logged] == ["changed", "added"] and token not in str(logged.values())


def test_the_console_tells_of_a_gateway_that_lacks_something_is_behind_or_is_silent(
    rig, remote, admin, monkeypatch
):
    def label():
        return gateways.standings()[0].label

    remote.env["POINTSMAN_PROVIDER_LOCAL"] = "none"
    remote.start().check_in()
    assert label() == "In step" and list(remote.follower.current().endpoints) == ["far"]
    del remote.env["POINTSMAN_KEY_FAR"]
    monkeypatch.setattr(follower, "VERSION", "0.0.1")
    remote.start().check_in()
    page = admin.get("/gateways/").text
    assert "far is not used: the gateway lacks its credential" in page and "It runs 0.0.1" in page
    rig.apply(routing={"mode": "off"})
    assert label() == "Needs attention"
    Change.objects.update(at=timezone.now() - timedelta(seconds=6))
    assert label() == "Behind"
    DetachedGateway.objects.update(seen_at=timezone.now() - timedelta(minutes=5))
    assert label() == "Silent" and "eu: Silent for 5" in admin.get("/").text
