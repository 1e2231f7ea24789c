import tomli_w
from playwright.sync_api import expect

from tests.support.browser import become_first_admin, follow, press
from tests.support.rows import model, provider


def test_an_admin_backtests_a_policy_and_a_switch_and_saves_one(page, browser, install, upstream):
    models = [model("small", 1, 2), model("big", 10, 20)]
    install.apply(tomli_w.dumps({"providers": [provider(base_url=upstream.url)], "models": models}))
    key = install.key("client_admin")
    become_first_admin(page, install)
    install.decision(install.chat(key, "big"), key)

    follow(page, "Policies")
    follow(page, "Add a policy")
    page.get_by_label("Name", exact=True).fill("thrift")
    page.get_by_label("Force a model").fill("small")
    press(page.get_by_role("dialog"), "Backtest")
    expect(page.get_by_role("row", name="big local small local")).to_contain_text("−$0.00126")

    plain = browser.new_page(java_script_enabled=False, storage_state=page.context.storage_state())
    for each in (plain, page):
        each.goto(f"{install.url}/models/")
        press(each, "Backtest disabling local/big")
        expect(each.get_by_role("row", name="model_not_found")).to_be_visible()
    plain.context.close()
    press(page, "Save this draft")
    expect(page.get_by_role("switch", name="Enable local/big")).not_to_be_checked()
    assert len(upstream.calls) == 1
