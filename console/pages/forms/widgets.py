"""Choosing among models. Django's widgets render a template for each option, and there can be thousands."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString


class ModelSelect(forms.Select):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        options = format_html_join(
            "",
            '<option value="{}"{}>{}</option>',
            ((each, " selected" if each == value else "", label) for each, label in self.choices),
        )
        return format_html(
            '<select name="{}"{}>{}</select>', name, flatatt(self.attrs | (attrs or {})), options
        )


class ModelTicks(forms.CheckboxSelectMultiple):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        ticked = set(value or ())
        boxes = format_html_join(
            "",
            '<label><input type="checkbox" name="{0}" value="{1}"{2}>{1}</label>',
            ((name, each, " checked" if each in ticked else "") for each, _ in self.choices),
        )
        return format_html("<div>{}</div>", boxes)


def model_choice(model_ids: list[str], blank: str | None = None, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(choices=choices(model_ids, blank), widget=ModelSelect, **options)


def choices(values: Iterable[str], blank: str | None = None) -> list[tuple[str, str]]:
    return ([] if blank is None else [("", blank)]) + [(value, value) for value in values]


def model_input(placeholder: str) -> forms.TextInput:
    """All of these suggest from the page's one list of models."""
    return forms.TextInput({"list": "models", "placeholder": placeholder, "autocomplete": "off"})
