import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def test_the_manuals_examples_work_together(install, upstream):
    install.apply(example("docs/configuration.md", "toml").replace("http://127.0.0.1:8080/v1", upstream.url))
    install.run("evidence", "import", "-", stdin=example("docs/evidence.md", "json"))
    for page in ("policies", "budgets", "signals", "cache"):
        install.apply(example(f"docs/{page}.md", "toml"))
    for language in ("csv", "json"):
        install.run("tasks", "import", "-", stdin=example("docs/tasks.md", language))
    key = install.key("caller")
    install.apply(example("docs/routing.md", "toml"))
    install.start()

    def output_of(page):
        program = example(page, "python").replace("http://127.0.0.1:8000", install.url)
        return subprocess.check_output([sys.executable, "-c", program.replace("pm_YOUR_KEY", key)], text=True)

    assert output_of("README.md") == "small Hello from small\n"
    assert output_of("docs/protocols.md") == "Hello from small\n"
    output_of("docs/escalation.md")
    assert len(upstream.calls) == 4
    install.apply(example("docs/trends.md", "toml"))  # last, since it starts runs


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), page
            if anchor:
                headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], page
