from typing import Any

from django import forms

from console.pages.forms.base import RowForm
from routing.models import Capture


class CaptureForm(RowForm, forms.ModelForm[Capture]):
    class Meta:
        model = Capture
        fields = ["agent", "enabled", "sample_percent", "max_calls", "retention_days"]
        labels = {
            "enabled": "Capture new calls",
            "sample_percent": "Sample rate, in % of conversations",
            "max_calls": "Maximum count of calls",
            "retention_days": "Retention, in days",
        }
        help_texts = {
            "agent": "As its calls or its key name it. Letter case matters.",
            "sample_percent": "A conversation goes by its conversation_id, or else its first user message.",
            "max_calls": "At this count capture pauses. Lowering it deletes the oldest conversations.",
            "retention_days": "Older calls are deleted.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.fields["agent" if self.instance.pk else "enabled"]
