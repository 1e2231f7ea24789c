from playwright.sync_api import expect

from tests.support.browser import become_first_admin, press


def test_an_admin_reads_the_reference_and_tries_a_route(page, install):
    become_first_admin(page, install)
    page.wait_for_url(lambda url: "/setup/" not in url)
    page.goto(f"{install.url}/api/v1/docs")
    page.get_by_text("Change the routing settings").click()
    expect(page.get_by_text("A JSON merge patch")).to_be_visible()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"bar": 0.9')
