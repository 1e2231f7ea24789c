from typing import Any

from django import forms

from console.accounts import changes


class Versioned(forms.BaseForm):
    """Remembers what a row was like when its form was opened, so that a second editor is told."""

    def remember(self, row: changes.Logged) -> None:
        if row.pk is not None:
            version = changes.version(changes.stored_state(row))
            self.fields["version"] = forms.CharField(widget=forms.HiddenInput, initial=version)

    @property
    def version(self) -> str | None:
        return self.cleaned_data.get("version")


class RowForm(Versioned, forms.BaseModelForm[Any]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.remember(self.instance)
