from django import forms

from console.fleet.models import DetachedGateway


class GatewayForm(forms.ModelForm[DetachedGateway]):
    class Meta:
        model = DetachedGateway
        fields = ["name"]
        help_texts = {"name": "Usually the team or the account that will run it. Add one for each process."}
