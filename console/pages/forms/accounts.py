from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm

from console.accounts.models import ApiKey, User
from console.pages.forms.base import RowForm

ROLE_HELP = "An admin changes anything. An operator reads everything. An analyst reads figures and settings."


class SignInForm(AuthenticationForm):
    error_messages = {
        "invalid_login": "That email and password do not match an account.",
        "inactive": "This account is switched off.",
    }

    def clean_username(self) -> str:
        return str(self.cleaned_data["username"]).lower()


class PasswordForm(forms.Form):
    password = forms.CharField(
        label="New password",
        strip=False,
        help_text="At least 8 characters, and not a common one.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    again = forms.CharField(
        label="The same again", strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.cleaned_data.get("password"):
            raise forms.ValidationError("The two passwords differ.")


class FirstAdminForm(PasswordForm):
    email = forms.EmailField(widget=forms.EmailInput({"autofocus": True, "autocomplete": "username"}))
    field_order = ["email"]


class ChangePasswordForm(PasswordForm):
    current = forms.CharField(
        label="Current password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )
    field_order = ["current"]


class UserForm(RowForm, forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["email", "role", "is_active"]
        help_texts = {"role": ROLE_HELP}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk is None:
            del self.fields["is_active"]


class KeyForm(RowForm, forms.ModelForm[ApiKey]):
    class Meta:
        model = ApiKey
        fields = ["name", "role", "task_class", "agent", "env"]
        help_texts = {
            "name": "Usually the app that will use it. Decisions are recorded under this name.",
            "role": "A caller uses the gateway, operators and analysts the REST API, and an admin both.",
            "task_class": "The kind of work, for calls that give none, such as extraction.",
            "agent": "If set, every call counts as this agent's, whatever its hints say.",
            "env": "If set, every call counts as from this environment.",
        }
