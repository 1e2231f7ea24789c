import pytest
import tomli_w
from playwright.sync_api import expect

from tests.support.browser import become_first_admin, follow, press
from tests.support.install import eventually
from tests.support.provider import error
from tests.support.rows import model, provider


def test_an_admin_goes_from_the_first_start_to_a_decision(page, install, upstream):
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


@pytest.fixture
def models_page(page, install):
    models = [
        model(key, price, price, enabled=False) for key, price in (("ant", 3), ("bee", 1), ("beetle", 2))
    ]
    install.apply(tomli_w.dumps({"providers": [provider()], "models": models}))
    become_first_admin(page, install)
    follow(page, "Models")
    return page


def test_search_keeps_the_sort_and_bulk_switches_cover_the_view(models_page):
    page, names = models_page, models_page.locator("td.name strong")
    for _ in range(2):
        follow(page, "$/Mtok in")
    page.get_by_role("searchbox").fill("bee")
    expect(names).to_have_text(["beetle", "bee"])
    press(page, "Enable all")
    expect(page.locator("#counts")).to_contain_text("2 in view · 2 enabled")
    page.get_by_label("Select local/beetle").check()
    press(page, "Disable selected")
    expect(page.locator("#counts")).to_contain_text("1 enabled")
    page.reload()
    expect(names).to_have_text(["beetle", "bee"])
    expect(page.get_by_role("switch", checked=True)).to_have_count(1)


def test_a_failed_switch_says_so_and_an_expired_login_leads_to_sign_in(models_page):
    page, switch = models_page, models_page.get_by_role("switch", name="Enable local/ant")
    page.route("**/models/", lambda route: route.abort(), times=1)
    switch.click()
    expect(page.get_by_role("status")).to_contain_text("could not be reached")
    expect(switch).not_to_be_checked()
    page.errors[:] = [
        text for text in page.errors if "ERR_FAILED" not in text and not text.startswith("htmx:")
    ]

    page.context.clear_cookies(name="pointsman_session")
    switch.click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
