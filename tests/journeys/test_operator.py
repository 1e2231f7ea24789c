from playwright.sync_api import expect

from tests.support.accessibility import findings
from tests.support.bench import judge, pupil
from tests.support.browser import follow, press, sign_in_as
from tests.support.install import eventually


def test_an_operator_goes_from_a_sheet_to_a_routed_call(page, bench, upstream, tmp_path):
    upstream.scripts["dear"] = judge()
    rows = [f"{number};What is {number} + 1?;rubric;It is {number + 1}." for number in range(60)]
    (tmp_path / "sums.csv").write_text("\n".join(["ID;Instruction;Check;Expected", *rows]))
    sign_in_as("operator", page, bench)

    follow(page, "Tasks")
    follow(page, "Import")
    page.get_by_label("File").set_input_files(tmp_path / "sums.csv")
    expect(page.locator("#preview")).to_contain_text("task_class")
    page.get_by_label("Task class").fill("sums")
    page.keyboard.press("Tab")
    expect(page.locator("#preview")).to_contain_text("60 new")
    press(page, "Import")

    follow(page, "Runs")
    follow(page, "Start a run")
    expect(page.locator("#estimate")).to_contain_text("dear (as judge)")
    page.get_by_label("Cap, in US dollars").fill("0.001")
    expect(page.locator("#estimate")).to_contain_text("too small")
    page.get_by_label("Cap, in US dollars").fill("2")
    page.get_by_label("Standard suite").check()
    expect(page.get_by_label("long_context")).to_be_checked()
    page.get_by_label("Your tasks").check()
    expect(page.get_by_label("sums")).to_be_checked()
    page.get_by_label("local/tiny", exact=True).uncheck()
    expect(page.locator("#estimate")).to_contain_text("local cheap, dear (as judge)")
    press(page, "Start the run")
    expect(page.get_by_text("cheap is proven to meet the 80% bar")).to_be_visible(timeout=60_000)

    follow(page, "Review")
    assert findings(page) == []
    for reviewed in range(20):
        expect(page.get_by_text(f"{reviewed} of 20 reviewed")).to_be_visible()
        press(page, "Confirm: it passes")
    expect(page.get_by_text("20 of 20 reviewed, with 100% agreement")).to_be_visible()

    follow(page, "League tables")
    expect(page.locator("tr.selected")).to_contain_text("cheap")
    expect(page.locator(".verdict")).to_contain_text("cheap is the cheapest model proven to meet the 80% bar")
    press(page.locator("tr.selected"), "Proven")
    expect(
        page.locator("tr.selected").get_by_text("lower end of its interval reaches the bar")
    ).to_be_visible()
    expect(page.locator(".chart .scatterlayer")).to_contain_text("cheap")
    key, question = bench.key("caller"), [{"role": "user", "content": "What is 1 + 1?"}]
    upstream.scripts["dear"] = pupil()
    hints = {"messages": question, "routing": {"task_class": "sums"}}
    eventually(lambda: bench.chat(key, "dear", **hints).headers.get("x-pointsman-model") == "cheap")
