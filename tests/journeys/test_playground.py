"""The Playground and the Developer page, on one real server."""

import html
import json
import re
import subprocess
import sys
import threading
from contextlib import ExitStack

import httpx2
import pytest
import tomli_w
from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.install import eventually, program
from tests.support.provider import DONE, HANG, chunk, error, frame, stream
from tests.support.rows import PASSWORD, model, provider

ODD = """o'dd"$(echo)`x`\\<b>é"""
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(homes, tmp_path_factory, scripted_provider):
    install = homes.migrated(tmp_path_factory.mktemp("playground") / "home")
    config = {
        "providers": [provider(base_url=scripted_provider.url)],
        "models": [model("small", quality_tier=1), model("big", 10, 20, quality_tier=5), model(ODD, 5, 9)],
        "policies": [
            {"name": "no", "when": {"key": "playground", "task_class": "secret"}, "block": "Not from here."},
            {"name": "cache", "when": {"task_class": "faq"}, "cache": True},
        ],
        "budgets": [{"key": "playground", "daily_usd": 1}],
        "routing": {"weights": {"cost": 5, "latency": 0, "quality": 3}},
    }
    install.apply(tomli_w.dumps(config))
    install.admin_key = install.key("client_admin")
    for name in ("one", "two"):
        install.run(
            "user", "add", f"{name}@example.com", "--role", "operator", "--password-stdin", stdin=PASSWORD
        )
    install.start()
    with ExitStack() as stack:
        stack.callback(install.kill)
        install.one, install.two = (
            signed_in(
                stack.enter_context(httpx2.Client(base_url=install.url, timeout=30, trust_env=False)), name
            )
            for name in ("one", "two")
        )
        yield install


def signed_in(client, name):
    client.get("/sign-in/")
    credentials = {"username": f"{name}@example.com", "password": PASSWORD}
    client.post("/sign-in/", data=credentials, headers={"X-CSRFToken": client.cookies["pointsman_csrf"]})
    client.headers["X-CSRFToken"] = client.cookies["pointsman_csrf"]
    return client


def visit(page, server, path):
    cookie = {
        "name": "pointsman_session",
        "value": server.one.cookies["pointsman_session"],
        "url": server.url,
    }
    page.context.add_cookies([cookie])
    page.goto(server.url + path)
    return page


def live(client, **fields):
    data = {"prompt": "Hello", "model": "small", "stream": "on", "max_tokens": 100} | fields
    return client.stream("POST", "/playground/", data=data, headers={"HX-Request": "true"})


def ask(client, **fields):
    with live(client, **fields) as response:
        pieces = [json.loads(line) for line in response.iter_lines()]
    return {name: "".join(each.get(name, "") for each in pieces) for piece in pieces for name in piece}


def recorded(server, decision):
    path = f"/routing/decisions/{decision}"
    return eventually(lambda: (found := server.api(path, server.admin_key)).is_success and found.json())


def send(page, prompt="Hello"):
    page.get_by_label("Prompt", exact=True).fill(prompt)
    press(page, "Send")


def test_an_answer_streams_as_text_and_its_decision_follows(server, upstream, page):
    go_on = threading.Event()
    usage = frame({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}})
    upstream.scripts["big"] = stream(
        chunk(content=MARKUP), go_on, chunk(content=" and more"), chunk("length"), usage, DONE
    )
    visit(page, server, "/playground/").get_by_label("System prompt").fill("Be brief.")
    page.get_by_label("Strategy").select_option("intelligence")
    page.get_by_label("Output limit").fill("20")
    send(page, "Two\nlines")
    expect(page.locator("#text")).to_have_text(MARKUP)
    go_on.set()

    expect(page.locator("#outcome .tiles")).to_contain_text("$0.0014")
    expect(page.locator("#outcome .verdict h2")).to_contain_text("big")
    expect(page.locator("#text")).to_have_text(f"{MARKUP} and more")
    expect(page.locator("#progress")).to_have_text("Cut off at the output limit.")
    [call] = upstream.calls
    assert [message["content"] for message in call["messages"]] == ["Be brief.", "Two\nlines"]
    assert call["max_tokens"] == 20


def test_stopping_before_any_answer_aborts_the_call_and_shows_its_decision(server, upstream, page):
    upstream.scripts["small"] = stream(HANG)
    send(visit(page, server, "/playground/?model=small"))
    eventually(lambda: upstream.calls)
    press(page, "Stop")
    assert upstream.abandoned.wait(15)
    expect(page.locator("#outcome")).to_contain_text("Aborted")

    upstream.reset()
    upstream.scripts["small"] = stream(chunk(content="So far"), HANG)
    send(page)
    expect(page.locator("#text")).to_have_text("So far")
    page.goto(f"{server.url}/developer/")
    assert upstream.abandoned.wait(15)


def test_without_javascript_the_answer_comes_whole(server, upstream, browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = visit(context.new_page(), server, "/playground/?model=small")
        send(page, MARKUP)
        expect(page.locator("#text")).to_have_text("Hello from small")
        expect(page.locator("#outcome .tiles")).to_contain_text("$0.00014")
        expect(page.get_by_label("Prompt", exact=True)).to_have_value(MARKUP)
        expect(page.get_by_role("button", name="Stop")).to_be_hidden()
        page.get_by_label("Task class").fill("secret")
        press(page, "Send")
        expect(page.get_by_role("alert")).to_contain_text("Not from here.")
    assert ["stream" in call for call in upstream.calls] == [False]


def test_giving_up_on_a_whole_answer_aborts_the_call(server, upstream):
    upstream.scripts["small"] = stream(HANG)
    with pytest.raises(httpx2.ReadTimeout):
        server.one.post("/playground/", data={"prompt": "Hello", "model": "small"}, timeout=1)
    assert upstream.abandoned.wait(15)


def test_open_streams_leave_the_console_free(server, upstream):
    upstream.scripts["small"] = stream(chunk(content="So far"), HANG)
    with ExitStack() as stack:
        for _ in range(15):  # more than the console has threads
            stack.enter_context(live(server.one))
        eventually(lambda: len(upstream.calls) == 15)
        assert server.two.get("/developer/").status_code == 200


def test_policies_and_budgets_hold_and_say_why(server, upstream):
    blocked = ask(server.one, task_class="Secret")
    assert blocked["code"] == "blocked" and "Not from here." in blocked["error"]
    assert recorded(server, blocked["decision"])["status"] == "refused"
    assert "the key “playground”" in ask(server.one, model="big", max_tokens=100_000)["error"]
    assert upstream.calls == []


def test_a_providers_failure_is_told_even_half_way(server, upstream):
    upstream.scripts = {"small": error(400, "Too odd."), "big": stream(chunk(content="So far"))}
    assert ask(server.one)["error"] == "Too odd."
    broken = ask(server.one, model="big")
    assert (broken["text"], broken["code"]) == ("So far", "provider_cut_off")


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"prompt": " "}, "Prompt: This field is required."),
        ({"model": "gone"}, "No enabled model or alias is named “gone”."),
        ({"model": "auto", "pin": "on"}, "Choose a model to pin."),
        ({"max_tokens": 0}, "Output limit"),
        ({"task_class": "two words"}, "Task class"),
    ],
)
def test_bad_input_calls_nothing(server, upstream, fields, said):
    assert said in ask(server.one, **fields)["error"]
    assert upstream.calls == []


def test_another_site_cannot_spend(server, upstream):
    response = server.one.post("/playground/", data={"prompt": "Hello"}, headers={"X-CSRFToken": ""})
    assert (response.status_code, upstream.calls) == (403, [])


def test_people_do_not_share_cached_replies(server, upstream):
    paid = []
    for person in (server.one, server.one, server.two):
        assert ask(person, task_class="faq")["text"] == "Hello from small"
        paid.append(len(upstream.calls))
    assert paid == [1, 1, 2]


@pytest.mark.parametrize("language", ["curl", "python"])
@pytest.mark.parametrize(
    ("choices", "served"),
    [({"strategy": "intelligence", "task_class": "secret"}, "big"), ({"model": ODD}, ODD)],
)
def test_snippets_run_as_they_are(server, upstream, language, choices, served):
    page = server.one.get("/developer/", params=choices).text
    code = html.unescape(re.search(f'<pre id="{language}".*?>(.*?)</pre>', page, re.DOTALL)[1])
    assert "pm_" not in page and "<b>" not in page
    interpreter = program("curl") and "sh" if language == "curl" else sys.executable
    env = server.env | {"POINTSMAN_API_KEY": server.admin_key, "no_proxy": "127.0.0.1"}
    printed = subprocess.run([interpreter, "-c", code], env=env, capture_output=True, text=True, check=True)
    assert "Hello from" in printed.stdout
    assert upstream.called == [served]


def test_snippets_follow_the_choices_and_can_be_copied(server, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visit(page, server, "/developer/")
    expect(page.locator(".strategies label", has_text="Workspace")).to_contain_text("62.5%")
    page.get_by_role("radio", name="For bulk work").check()
    expect(page.locator("#typescript")).to_contain_text('"X-Pointsman-Strategy": "cost"')
    expect(page).to_have_url(re.compile("strategy=cost"))
    press(page, "Copy TypeScript")
    expect(page.get_by_role("button", name="Copy TypeScript")).to_have_text("Copied")
    assert f'baseURL: "{server.url}/v1"' in page.evaluate("navigator.clipboard.readText()")

    page.get_by_label("Task class").fill("two words")
    expect(page.get_by_role("alert")).to_contain_text("Task class")
    expect(page.locator("#curl")).to_have_count(0)
