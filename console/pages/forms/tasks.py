from typing import Any

from django import forms

from benchmark.models import Task
from benchmark.tasks import sheet
from benchmark.tasks.spec import TaskSpec

KINDS = {
    "exact": "Exact text",
    "contains": "Contains phrases",
    "regex": "Regular expression",
    "numeric": "Number",
    "choice": "Choice",
    "json": "JSON fields",
    "schema": "JSON Schema",
    "tool_call": "Tool call",
    "code": "Code with tests",
    "rubric": "Rubric, for a judge",
    "all": "All of several checks",
}


def line(label: str | None = None, help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, required=False, help_text=help_text)


def text(rows: int, help_text: str = "") -> forms.CharField:
    return forms.CharField(
        required=False, strip=False, help_text=help_text, widget=forms.Textarea({"rows": rows})
    )


class TaskForm(forms.Form):
    """One row of a sheet, checked as an import checks it."""

    id = line("ID")
    task_class = forms.CharField()
    agent = line(help_text="Its fences apply.")
    instruction = text(3)
    material = text(8, "What the instruction is about. It is sent first.")
    request = text(8, "A whole chat request, as JSON, in place of an instruction and material.")
    check = forms.ChoiceField(choices=KINDS)
    expected = text(3, "The answer, phrases, pattern, JSON, tests or rubric.")
    tolerance = line(help_text="For a number.")
    choices = line(help_text="For a choice: a | b | c")
    forbidden = line(help_text="For phrases: a | b")
    max_words = line(help_text="For phrases.")
    match_case = forms.BooleanField(label="Letter case matters in exact text", required=False)
    any_order = forms.BooleanField(label="JSON lists may be in any order", required=False)
    max_output_tokens = line("Output limit, in tokens")
    size = line(help_text="A label of your own.")

    spec: TaskSpec

    def __init__(self, data: Any, task: Task | None, task_class: str = "") -> None:
        super().__init__(data, initial=sheet.cells_of(task.spec) if task else {"task_class": task_class})

    def clean(self) -> None:
        if self.errors:
            return
        cells = {name: "true" if value is True else value or "" for name, value in self.cleaned_data.items()}
        try:
            self.spec = sheet.task_from(cells)
        except sheet.Invalid as error:
            for column, problem in error.by_column.items():
                self.add_error(column if column in self.fields else None, problem)


class ImportForm(forms.Form):
    file = forms.FileField(
        help_text="Excel (.xlsx), CSV, JSON or JSON Lines. A task replaces one of the same class and ID."
    )
    task_class = line(help_text="For the tasks that give none.")
    agent = line(help_text="Its fences apply to the tasks that name none.")
