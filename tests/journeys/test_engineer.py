import json
import subprocess

import anthropic
import openai
import tomli_w

from tests.support.install import eventually, program
from tests.support.rows import model, provider, score

QUESTION = [{"role": "user", "content": "Which invoice is overdue?"}]


def app(base_url, api_key):
    """An app that knows nothing of Pointsman."""
    with openai.OpenAI(base_url=base_url, api_key=api_key, max_retries=0) as client:
        whole = client.chat.completions.create(model="big", messages=QUESTION)
        chunks = client.chat.completions.create(model="big", messages=QUESTION, stream=True)
        streamed = "".join(each.choices[0].delta.content or "" for each in chunks if each.choices)
    return {whole.choices[0].message.content, streamed}


def test_an_engineer_moves_an_app_over_and_keeps_the_settings_in_git(install, homes, upstream, tmp_path):
    upstream.api_key = install.env["LOCAL_KEY"] = "sk-the-providers-own"
    assert app(upstream.url, upstream.api_key) == {"Hello from big"}

    local = provider(base_url=upstream.url, api_key_env="LOCAL_KEY")
    install.apply(tomli_w.dumps({"providers": [local], "models": [model("small"), model("big", 10, 20)]}))
    install.run("evidence", "import", "-", stdin=json.dumps({"scores": [score("small")]}))
    key = install.key("caller", "--task-class", "extraction")
    gateway = f"{install.start().url}/v1"
    assert app(gateway, key) == {"Hello from big"}

    (repository := tmp_path / "settings").mkdir()
    file = repository / "pointsman.toml"

    def git(*arguments):
        author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output([program("git"), *author, *arguments], cwd=repository, text=True)

    def export():
        file.write_text(install.run("config", "export").stdout)

    git("init", "--quiet")
    export()
    git("add", ".")
    git("commit", "--no-gpg-sign", "-m", "As it was")
    assert upstream.api_key not in file.read_text()

    file.write_text(file.read_text().replace('mode = "off"', 'mode = "on"\ndefault_bar = 0.8', 1))
    assert "mode: off -> on" in install.run("config", "apply", file).stdout
    eventually(lambda: app(gateway, key) == {"Hello from small"})
    with anthropic.Anthropic(base_url=install.url, api_key=key) as other_sdk:
        reply = other_sdk.messages.create(model="big", max_tokens=100, messages=QUESTION)
    assert reply.content[0].text == "Hello from small"

    export()
    changed = [line for line in git("diff", "-U0").splitlines()[4:] if line[0] in "+-"]
    assert '-mode = "off"' in changed and {'+mode = "on"', "+default_bar = 0.8"} <= set(changed)
    assert len(changed) <= 4

    staging = homes.migrated(tmp_path / "staging", LOCAL_KEY=upstream.api_key)
    staging.run("config", "apply", file)
    assert staging.run("config", "export").stdout == file.read_text()
    homes.discard(staging)

    git("checkout", "--quiet", ".")
    install.run("config", "apply", file, "--prune")
    eventually(lambda: app(gateway, key) == {"Hello from big"})
    export()
    assert git("diff") == ""
