from typing import Any

from django import forms

from console.pages.forms.base import RowForm
from routing.models import Budget


class BudgetForm(RowForm, forms.ModelForm[Budget]):
    class Meta:
        model = Budget
        fields = ["key", *Budget.LIMITS]
        widgets = {"key": forms.HiddenInput}
        help_texts = {
            "daily_usd": "Days and months are in UTC. What has been spent in them already counts.",
            "requests_per_minute": "In any 60 seconds. Refused calls do not count.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {**self.initial, **self.instance.state()}
