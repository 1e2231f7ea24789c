"""The forms that put a chat request together."""

import re
from typing import Any, get_args

import msgspec
from django import forms

from console.accounts.models import task_class_name
from console.actions.routing import current_snapshot
from console.gateway import parsing
from console.gateway.listing import callable_names
from console.pages.forms.widgets import ModelSelect, choices, model_input
from models_registry.adapters.base import ChatBody
from models_registry.prices import MAX_TOKENS
from routing.scoring.snapshot import AUTO, Strategy
from routing.scoring.weighted import STRATEGIES

OUTPUT_LIMIT = 1000
REQUEST_JSON = re.compile(r'[{\[].*"(?:model|messages|role)"\s*:', re.DOTALL)


class TaskClassField(forms.CharField):
    default_validators = [task_class_name]

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").lower()


class RouteForm(forms.Form):
    model = forms.ChoiceField(
        required=False,
        widget=ModelSelect,
        error_messages={"invalid_choice": "No enabled model or alias is named “%(value)s”."},
    )
    strategy = forms.ChoiceField(required=False, choices=choices(STRATEGIES, "The workspace's"))
    task_class = TaskClassField(
        required=False,
        widget=forms.TextInput({"list": "classes", "autocomplete": "off", "placeholder": "None"}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.snapshot = known = current_snapshot()
        self.fields["model"].choices = choices(callable_names(known))  # type: ignore[attr-defined]
        self.classes = sorted({*known.scored_classes(), *known.settings.classes})

    def chat(self, messages: list[dict[str, str]]) -> ChatBody:
        given = self.cleaned_data
        hints = {name: given[name] for name in ("task_class", "strategy", "pin") if given.get(name)}
        return {"model": given["model"] or AUTO, "messages": messages} | ({"routing": hints} if hints else {})


class PromptForm(RouteForm):
    prompt = forms.CharField(widget=forms.Textarea({"rows": 7, "autofocus": True}))
    system = forms.CharField(label="System prompt", required=False, widget=forms.Textarea({"rows": 2}))
    max_tokens = forms.IntegerField(
        label="Output limit, in tokens",
        required=False,
        initial=OUTPUT_LIMIT,
        min_value=1,
        max_value=MAX_TOKENS,
    )
    pin = forms.BooleanField(label="Pin the model, so that the router cannot move the call", required=False)
    stream = forms.BooleanField(label="Stream the answer", required=False, initial=True)

    def clean(self) -> None:
        if self.cleaned_data.get("pin") and self.cleaned_data.get("model") in ("", AUTO):
            self.add_error("pin", "Choose a model to pin.")

    def body(self, may_stream: bool) -> ChatBody:
        given = self.cleaned_data
        said = (("system", given["system"]), ("user", given["prompt"]))
        # Browsers send a text area's line breaks as CR LF.
        messages = [{"role": role, "content": text.replace("\r\n", "\n")} for role, text in said if text]
        options = {"max_tokens": given["max_tokens"], "stream": may_stream and given["stream"]}
        return self.chat(messages) | {name: value for name, value in options.items() if value}


class CheckForm(forms.Form):
    text = forms.CharField(
        label="A prompt, or a request's JSON",
        widget=forms.Textarea({"rows": 5, "placeholder": "Summarise this report in three sentences."}),
    )
    model = forms.CharField(required=False, widget=model_input(AUTO))
    task_class = forms.CharField(required=False)
    strategy = forms.ChoiceField(required=False, choices=choices(get_args(Strategy), "None"))

    def chat_request(self) -> bytes:
        """Raises `GatewayError`. The fields under the text come before what a pasted request says."""
        text, model = self.cleaned_data["text"], self.cleaned_data["model"]
        if REQUEST_JSON.match(text):
            body = parsing.decode((f'{{"messages": {text}}}' if text[0] == "[" else text).encode())
        else:
            body = {"messages": [{"role": "user", "content": text}]}
        hints = {name: value for name in ("task_class", "strategy") if (value := self.cleaned_data[name])}
        if isinstance(pasted_hints := body.get("routing") or {}, dict):
            body["routing"] = pasted_hints | hints
        return msgspec.json.encode(body | {"model": model or body.get("model", AUTO)})
