import json

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmark.models import Attempt, Task
from console.accounts.models import Change
from console.actions import evidence, tasks
from models_registry.models import Score
from tests.support.actions import import_scores
from tests.support.bench import decision_for, import_tasks, number_in, pupil, reason_for, run_to_end, sums
from tests.support.forms import opened
from tests.support.rows import score


def test_a_file_with_a_bad_row_imports_nothing(school):
    with pytest.raises(ValidationError, match="Task 3"):
        import_tasks([*sums(2), {"task_class": "sums", "instruction": "No check"}])
    assert not Task.objects.exists()


def test_an_import_says_what_changed_and_how_many_tasks_the_bar_needs(school):
    import_tasks(sums(10))
    preview = import_tasks(sums(8) + sums(2, start=8, material="New") + sums(1, start=3, id="copy"))
    assert preview.summary == "11 tasks: 1 new, 2 changed and 8 unchanged"
    assert preview.classes["sums"].startswith(
        "10 tasks. Its 80% bar needs 28 for a model that passes them all"
    )
    assert "1 will add no evidence" in preview.reading.notes[0]
    assert "What is" not in str(list(Change.objects.values()))


def test_correcting_an_answer_in_a_file_without_ids_replaces_its_task(school):
    for answer in ("Lyon", "Paris"):
        import_tasks(
            [{"task_class": "geo", "instruction": "Capital?", "material": "\n  France", "expected": answer}]
        )
    spec = Task.of("own").get().spec
    assert (spec.check.expected, spec.material) == ("Paris", "  France")


def test_removing_a_renamed_task_takes_its_earlier_versions(school):
    import_tasks(sums(1))
    old = Task.objects.get()
    tasks.save_task("test", old.spec.model_copy(update={"id": "new", "task_class": "other"}), old)
    tasks.remove_tasks("test", "other", "new")
    assert not Task.objects.exists()


def test_two_imports_of_one_task_do_not_overwrite_each_other(school):
    import_tasks(sums(1))
    late = tasks.preview(json.dumps(sums(1, material="Late")).encode())
    import_tasks(sums(1, material="Early"))
    with pytest.raises(ValidationError, match="Someone else"):
        tasks.import_tasks("test", late)


@pytest.fixture
def proven(school):
    school.scripts["cheap"] = pupil()
    import_tasks(sums(200))
    run_to_end(models=["cheap"])
    assert decision_for("dear").chosen == "local/cheap"
    measured = [number_in(call) for call in school.calls]
    school.calls.clear()
    return measured


def test_editing_a_measured_task_makes_the_score_stale_until_that_task_is_measured_again(school, proven):
    exported = json.dumps(evidence.export_scores(published=False), default=str)
    evidence.import_scores("test", exported.encode(), published=False)  # a copy must go stale with it
    import_tasks(sums(1, start=proven[0], material="Edited"))
    assert reason_for("local/cheap") == "stale_evidence"
    run_to_end(plan="full", models=["tiny"], limit=1)
    assert reason_for("local/cheap") == "stale_evidence"
    run_to_end(models=["cheap"])
    assert [number_in(call) for call in school.calls if call["model"] == "cheap"] == proven[:1]
    assert decision_for("dear").chosen == "local/cheap"


def test_changes_that_no_result_rests_on_leave_the_score_alone(proven):
    unmeasured = next(number for number in range(200) if number not in proven)
    import_tasks(sums(200, agent="billing", size="small") + sums(5, start=200))
    import_tasks(sums(1, start=unmeasured, material="Edited"))
    assert decision_for("dear").chosen == "local/cheap"


def test_after_every_task_is_edited_a_proof_starts_afresh(proven):
    import_tasks(sums(200, material="A new preamble"))
    assert run_to_end(models=["cheap"]).calls == len(proven)
    assert decision_for("dear").chosen == "local/cheap"


def test_removed_tasks_take_their_answers_along_and_the_suite_counts_again_only_when_asked(proven):
    import_scores(score("tiny", task_class="sums"))
    with pytest.raises(ValidationError, match="still has tasks"):
        tasks.discard_own_scores("test", "sums")
    tasks.remove_tasks("test", "sums")
    assert set(Attempt.objects.values_list("task", "answer_json", "explanation")) == {(None, "", "")}
    assert decision_for("dear").chosen == "local/dear"
    tasks.discard_own_scores("test", "sums")
    assert decision_for("dear").chosen == "local/tiny"


def test_own_and_suite_scores_stand_side_by_side(school):
    import_tasks(sums(30, "extraction"))
    run_to_end(plan="full", models=["dear"])
    school.scripts["dear"] = lambda body: pupil(0)({"messages": "What is 1"})
    run_to_end(plan="full", models=["dear"], task_set="standard", classes=["extraction"], limit=4)
    scores = Score.objects.filter(family="dear").values_list("source", "tasks", "quality")
    assert sorted(scores) == [("own", 30, 1), ("standard", 4, 0)]
    with pytest.raises(ValidationError, match="Only scores on your own tasks route"):
        run_to_end(task_set="standard", classes=["extraction"])


def test_the_console_previews_imports_edits_and_exports_a_sheet(school, sign_in):
    client = sign_in("operator")

    def upload(text, **button):
        file = SimpleUploadedFile("tasks.csv", text.encode("cp1252"))
        return client.post("/tasks/import/", {"file": file, "task_class": "Café menu", **button}, follow=True)

    sheet = "ID;Instruction;Check;Expected\r\na;=Prix <b>du café</b>?;numeric;2,5\r\n"
    assert "Row 3" in upload(sheet + "b;Prix?;numeric;cher\r\n", **{"import": 1}).text
    assert "Prix &lt;b&gt;du café" in upload(sheet).text and not Task.objects.exists()
    assert "Imported 1 task" in upload(sheet, **{"import": 1}).text

    url = f"/tasks/{Task.objects.get().pk}/edit/"
    form = opened(client, url) | {"instruction": "=Prix?", "expected": "3"}
    assert "expected" in client.post(url, form | {"expected": "many"}).context["form"].errors
    assert client.post(url, form).status_code == 302
    assert "Someone else changed this" in client.post(url, form | {"expected": "4"}).text
    exported = client.get("/tasks/export/?format=csv").getvalue()
    assert b"a,cafe_menu,'=Prix?,,,,,,numeric,3," in exported
    assert tasks.preview(exported).difference.unchanged == 1
