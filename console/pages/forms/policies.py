"""This form only reads what was typed. `Rule` decides what is valid."""

from typing import Any, get_args

from django import forms

from console.actions import policies
from console.pages.forms.base import Versioned
from console.pages.forms.models import enabled_ids
from console.pages.forms.widgets import ModelTicks, choices, model_input
from models_registry.facts import CAPABILITIES
from models_registry.models import Provider
from routing.policies.models import Policy
from routing.policies.rule import Rule, When
from routing.scoring.snapshot import Tier


def anything(label: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.TextInput({"placeholder": "Any"}))


def ticks(label: str, offered: Any = (), help_text: str = "") -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label=label, required=False, choices=choices(offered), widget=ModelTicks, help_text=help_text
    )


class PolicyForm(Versioned, forms.Form):
    name = forms.CharField(max_length=100)
    when_key = anything("API key's name")
    when_agent = anything("Agent")
    when_env = anything("Env")
    when_task_class = anything("Task class")
    when_model = forms.CharField(label="Asks for", required=False, widget=model_input("Any model"))
    when_min_input_tokens = forms.IntegerField(label="Input tokens, from", required=False)
    when_max_input_tokens = forms.IntegerField(label="Input tokens, up to", required=False)
    when_capabilities = ticks("Needs all of", CAPABILITIES)

    force_model = forms.CharField(label="Force a model", required=False, widget=model_input("None"))
    max_cost_usd = forms.DecimalField(label="Cap each call, in dollars", required=False)
    preferred_tier = forms.ChoiceField(required=False, choices=choices(get_args(Tier), "None"))
    task_class = forms.CharField(label="Default task class", required=False)
    max_mode = forms.ChoiceField(
        label="Hold the router at", required=False, choices=choices(("shadow", "off"), "No hold")
    )
    on_percent = forms.IntegerField(label="On for % of conversations", required=False)
    cache = forms.NullBooleanField(
        label="Response cache",
        required=False,
        widget=forms.Select(choices=[("", "As it is"), ("True", "On"), ("False", "Off")]),
    )
    block = forms.CharField(label="Block, with this message", required=False)
    reason = forms.CharField(
        required=False, help_text="Needed if it moves an agent to another tier without a safe verdict."
    )

    def __init__(self, data: Any, policy: Policy) -> None:
        self.policy, self.model_ids = policy, enabled_ids()
        state = policy.state() if policy.pk else {}
        super().__init__(data, initial={name.replace(".", "_"): value for name, value in state.items()})
        self.remember(policy)
        providers = list(Provider.objects.values_list("name", flat=True))
        self.fields["allow_providers"] = ticks(
            "Allow only", providers, "It replaces an earlier policy's list."
        )
        self.fields["deny_providers"] = ticks("Deny", providers, "Denials add up.")

    def draft(self) -> Policy:
        given = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        when = {name: given[f"when_{name}"] for name in When.model_fields if f"when_{name}" in given}
        self.policy.name = given["name"]
        return policies.draft(
            self.policy, {name: given[name] for name in Rule.model_fields if name in given} | {"when": when}
        )
