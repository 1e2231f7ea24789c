from datetime import date, timedelta

from django import forms
from django.http import QueryDict

from routing.ledger.queries import Period


class RangeForm(forms.Form):
    """A range lives in the URL. One that makes no sense is reported, and the last 30 days stand in."""

    since = forms.DateField(required=False, input_formats=["%Y-%m-%d"])
    until = forms.DateField(required=False, input_formats=["%Y-%m-%d"])

    def clean(self) -> None:
        self.period = self._default = Period.of()
        if self.errors:
            raise forms.ValidationError("Write dates as year-month-day. These are the last 30 days.")
        until = self.cleaned_data["until"] or self.period.until
        period = Period.ending(until, self.cleaned_data["since"], self.period.zone)
        if period.since > period.until:
            raise forms.ValidationError("The range ends before it begins. These are the last 30 days.")
        self.period = period

    def presets(self) -> dict[str, tuple[date, date]]:
        today = self._default.until
        last_month = today.replace(day=1) - timedelta(1)
        return {
            "Today": (today, today),
            "7 days": (today - timedelta(6), today),
            "30 days": (self._default.since, today),
            "This month": (today.replace(day=1), today),
            "Last month": (last_month.replace(day=1), last_month),
        }


def range_of(query: QueryDict) -> RangeForm:
    form = RangeForm(query)
    form.is_valid()
    return form
