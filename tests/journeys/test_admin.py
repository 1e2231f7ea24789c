import json
import re

from playwright.sync_api import expect

from tests.support.accessibility import findings
from tests.support.browser import become_first_admin, follow, press
from tests.support.install import eventually
from tests.support.provider import error
from tests.support.rows import score


def switch_router(page, mode):
    follow(page, "Routing")
    page.get_by_role("radio", name=re.compile(f"^{mode}")).check()
    page.get_by_label("Default bar").fill("0.8")
    press(page, "Save settings")
    expect(page.get_by_role("navigation", name="Main")).to_contain_text(mode)


def test_an_admin_goes_from_the_first_start_to_routed_calls_and_back(page, install, upstream):
    upstream.listing, upstream.api_key = ["small", "big"], "sk-secret"
    become_first_admin(page, install)
    dialog = page.get_by_role("dialog")

    follow(page, "Connect a provider")  # the checklist's first step
    expect(page.get_by_role("heading", name="No providers yet")).to_be_visible()
    follow(page, "Connect a provider")
    dialog.get_by_label("Name").fill("local")
    dialog.get_by_label("Kind").select_option("openai_compatible")
    dialog.get_by_label("Base URL").fill(upstream.url)
    dialog.get_by_label("API key").fill("sk-secret")
    press(dialog, "Test connection")
    expect(dialog).to_contain_text("The provider lists 2 models")
    assert findings(page) == []
    press(dialog, "Save")
    press(page, "Discover models")
    expect(page.get_by_role("status")).to_contain_text("2 without a price")

    for key, price in (("small", "1"), ("big", "2")):
        follow(page, f"Edit local/{key}")
        for label in ("Input", "Output"):
            dialog.get_by_label(label, exact=True).first.fill(price)
        press(dialog, "Save")
        expect(page.get_by_role("status")).to_contain_text(f"Saved local/{key}")
        page.get_by_role("switch", name=f"Enable local/{key}").click()
        expect(page.get_by_role("switch", name=f"Enable local/{key}")).to_be_checked()
    expect(page.locator("#counts")).to_contain_text("2 enabled")

    follow(page, "Routing")
    page.get_by_label("A prompt, or").fill("Summarise this.")
    press(page, "Check")
    expect(page.locator("#check")).to_contain_text("Selected small")

    follow(page, "API keys")
    follow(page, "Create key")
    dialog.get_by_label("Name").fill("app")
    press(dialog, "Create key")
    key = page.locator("#secret").inner_text()
    follow(dialog, "Done")
    expect(page.get_by_role("row", name="app")).to_be_visible()

    upstream.scripts["small"] = error(500)
    reply = eventually(lambda: (response := install.chat(key)).is_success and response)
    eventually(lambda: reply.headers["x-pointsman-decision"] in page.goto(f"{install.url}/decisions/").text())
    page.get_by_role("row", name="2 attempts").click()
    expect(page.get_by_role("heading", name="auto → big")).to_be_visible()
    expect(page.get_by_role("row", name="1. small")).to_contain_text("HTTP 500")

    del upstream.scripts["small"]
    install.run("evidence", "import", "-", stdin=json.dumps({"scores": [score("small")]}))

    def served_by():
        return install.chat(key, "big", routing={"task_class": "extraction"}).headers["x-pointsman-model"]

    switch_router(page, "Shadow")
    eventually(lambda: served_by() == "big" and "would have gone to another" in page.goto(install.url).text())
    expect(page.get_by_text("would have gone to another model")).to_contain_text(
        "an estimated saving of $0.000"
    )

    follow(page, "Policies")
    follow(page, "Add a policy")
    dialog.get_by_label("Name", exact=True).fill("thrift")
    dialog.get_by_label("Force a model").fill("small")
    press(dialog, "Backtest")
    expect(page.get_by_role("row", name="big local small local")).to_contain_text("−$0.000")
    assert findings(page) == []

    switch_router(page, "On")
    eventually(lambda: served_by() == "small")
    switch_router(page, "Off")
    eventually(lambda: served_by() == "big")
