import pytest
import tomli_w
from playwright.sync_api import expect

from tests.support.browser import become_first_admin, follow, press
from tests.support.rows import model, provider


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


def test_on_a_phone_the_menu_and_a_dialog_work_by_keyboard(models_page):
    page, keys = models_page, models_page.keyboard
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.get_by_role("link", name="Savings")).to_be_hidden()

    def tab_to(name):
        for _ in range(40):
            keys.press("Tab")
            if page.evaluate("document.activeElement.innerText.trim()") == name:
                return keys.press("Enter")
        pytest.fail(f"The keyboard does not reach {name}")

    for name in ("Menu", "API keys"):
        tab_to(name)
    expect(page.get_by_role("heading", name="API keys", exact=True)).to_be_visible()
    tab_to("Create key")
    expect(page.get_by_role("dialog").get_by_label("Name")).to_be_focused()
    keys.press("Escape")
    expect(page.get_by_role("link", name="Create key").first).to_be_focused()
