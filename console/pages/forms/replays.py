import json
from decimal import Decimal
from typing import Any

from django import forms
from django.http import QueryDict

from benchmark.models import Task, TaskSet
from benchmark.replay import checks
from benchmark.replay.ordering import LEAST_MARGIN, MOST_MARGIN, NO_JUDGE, ReplayEstimate, estimate_for
from benchmark.replay.verdict import DEFAULT_MARGIN
from console.pages.forms.runs import CHOOSE_SOME, cap_field, priced_models
from console.pages.forms.widgets import ModelSelect, ModelTicks, choices
from routing.models import Capture

EXAMPLE = (
    '[{"kind": "regex", "expected": "Ticket \\\\d+"}, {"kind": "schema", "expected": {"type": "object"}}]'
)


class ReplayForm(forms.Form):
    agent = forms.ChoiceField(
        widget=ModelSelect, help_text="Its captured calls and its golden set are replayed."
    )
    recorded = forms.ChoiceField(
        label="Recorded model",
        required=False,
        widget=ModelSelect,
        help_text="It answers the calls that a candidate served, and golden tasks with no captured call.",
    )
    models = forms.MultipleChoiceField(label="Candidates", widget=ModelTicks, error_messages=CHOOSE_SOME)
    judge = forms.ChoiceField(
        required=False, widget=ModelSelect, help_text="It weighs the answers that differ, blind."
    )
    margin = forms.FloatField(
        label="Margin, in points",
        min_value=LEAST_MARGIN,
        max_value=MOST_MARGIN,
        initial=round(DEFAULT_MARGIN * 100),
        help_text="How much worse a candidate may be, and still be safe.",
    )
    checks = forms.CharField(
        label="The agent's checks",
        required=False,
        widget=forms.Textarea({"rows": 4, "placeholder": EXAMPLE}),
        help_text="What every answer in words must pass: a JSON list of checks, written as a task's are.",
    )
    rubric = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="What the judge should look for, beyond the agent's own prompt.",
    )
    cap = cap_field()
    limit = forms.IntegerField(
        label="Conversations",
        required=False,
        min_value=1,
        max_value=10**6,
        help_text="Leave it blank to use them all.",
    )

    def __init__(self, data: QueryDict | None, given: QueryDict) -> None:
        """`given` holds starting values, from a link or from before the agent was switched."""
        kept = ("agent", "cap", "margin", "limit", "judge")
        super().__init__(data, initial={name: given[name] for name in kept if name in given})
        agents, models = replayable_agents(), priced_models()
        offers = {
            "agent": choices(agents),
            "models": choices(models),
            "recorded": choices(models, "The release's backup, or the most used"),
            "judge": [*choices(models, "The strongest model involved"), (NO_JUDGE, "No judge")],
        }
        for name, offered in offers.items():
            self.fields[name].choices = offered  # type: ignore[attr-defined]
        agent = given.get("agent") or next(iter(agents), "")
        self.initial.update(check_fields(checks.last_used(agent) if agent in agents else None))
        self.initial["models"] = given.getlist("models")

    def estimate(self) -> ReplayEstimate:
        options: dict[str, Any] = dict(self.cleaned_data)
        cap: Decimal = options.pop("cap")
        options["checks"] = checks.from_text(options["checks"], options.pop("rubric"))
        return estimate_for(cap_usd=cap, **options)


def replayable_agents() -> list[str]:
    golden = Task.of(TaskSet.OWN).exclude(agent="").values_list("agent", flat=True).distinct()
    return sorted({*Capture.objects.values_list("agent", flat=True), *golden})


def check_fields(document: checks.Document | None) -> dict[str, str]:
    parts = document["expected"] if document else []
    others = [part for part in parts if part["kind"] != "rubric"]
    return {
        "checks": json.dumps(others, ensure_ascii=False) if others else "",
        "rubric": "\n".join(part["expected"] for part in parts if part["kind"] == "rubric"),
    }


class JudgementForm(forms.Form):
    step = forms.IntegerField(widget=forms.HiddenInput)
    better = forms.ChoiceField(choices=choices(["a", "tie", "b"]))
