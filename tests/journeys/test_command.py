import json
import re
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w

from tests.support.install import Install
from tests.support.rows import PASSWORD, provider, score

ROOT = Path(__file__).parents[2]


def test_the_commands_take_an_empty_home_to_a_working_configuration(new_install, upstream, tmp_path):
    install = new_install
    upstream.listing = ["gpt-4o-mini", "home-made"]
    file = tmp_path / "pointsman.toml"
    file.write_text(
        tomli_w.dumps({"providers": [provider(base_url=upstream.url)], "routing": {"mode": "on"}})
    )
    assert "mode: off -> on" in install.run("config", "apply", file, "--dry-run").stdout
    assert "added provider local" in install.run("config", "apply", file).stdout
    assert "1 without a price (home-made)" in install.run("discover", "local").stdout
    assert install.apply(install.run("config", "export").stdout).stdout == "No changes.\n"

    install.run("evidence", "import", "-", stdin=json.dumps({"scores": [score("gpt-4o-mini")]}))
    assert json.loads(install.run("evidence", "export").stdout)["scores"][0]["quality"] == 0.98
    install.run("user", "add", "a@example.com", "--role", "analyst", "--password-stdin", stdin=PASSWORD)
    assert re.fullmatch(r"pm_\w{48}\n", install.run("key", "create", "app", "--role", "caller").stdout)
    assert {stat.S_IMODE(path.stat().st_mode) for path in install.home.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["discover", "nobody"], "No provider is named"),
        (["config", "apply", "missing.toml"], "missing.toml"),
        (["key", "create", "app", "--role", "king"], "king"),
        (["user", "add", "a@example.com", "--role", "analyst", "--password-stdin"], "too short"),
        (["evidence", "import", "-"], "The file is empty"),
    ],
)
def test_a_failure_is_one_line_and_a_status(install, arguments, cause):
    result = install.run(*arguments, check=False)
    [line] = result.stderr.splitlines()
    assert result.returncode != 0 and cause in line and not result.stdout


def test_a_port_in_use_is_one_line(install):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = install.run("serve", "--port", taken.getsockname()[1], check=False)
    assert result.returncode == 1 and re.fullmatch("Error: Cannot listen on .*\n", result.stderr)


def test_the_wheel_works_outside_the_checkout(tmp_path, request):
    site = tmp_path / "site"
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", site, ROOT], check=True)
    install = Install(tmp_path / "home", [site / "bin" / "pointsman"], PYTHONPATH=str(site))
    request.addfinalizer(install.kill)
    install.start()
    link = re.search(r"one-time link: (\S+)", install.log.read_text())[1]
    assert "Create the first admin" in install.http.get(link).text
    assert install.http.get("/static/css/tokens.css").is_success
    for packaged in (
        "console/templates/base.html",
        "console/static/console.js",
        "models_registry/catalogue/facts.json.gz",
    ):
        assert (site / packaged).exists()
