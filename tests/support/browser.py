"""Steps that the browser tests share."""

import re

from playwright.sync_api import expect

from tests.support.rows import PASSWORD

expect.set_options(timeout=15_000)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name).first.click()


def become_first_admin(page, install):
    page.goto(re.search(r"one-time link: (\S+)", install.start().log.read_text())[1])
    page.get_by_label("Email").fill("admin@example.com")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    press(page, "Create admin")


def sign_in_as(role, page, install):
    email = f"{role}@example.com"
    install.run("user", "add", email, "--role", role, "--password-stdin", stdin=PASSWORD)
    page.goto(install.start().url)
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
