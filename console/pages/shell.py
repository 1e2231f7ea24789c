"""What surrounds every page."""

from typing import Any

from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest

from routing.models import RoutingSettings


class FormRenderer(TemplatesSetting):
    form_template_name = "components/form.html"
    field_template_name = "components/field.html"


def context(request: HttpRequest) -> dict[str, Any]:
    return {
        "router_mode": lambda: RoutingSettings.load().options.mode,
        "section": request.path.split("/")[1],
    }
