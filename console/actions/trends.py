import uuid

from django.core.exceptions import ValidationError
from django.db import transaction

from benchmark.trends import webhook as sending
from benchmark.trends.models import Delivery, Flag, Webhook
from console.accounts import changes

SHORTEST_SECRET = 16


def dismiss(actor: str, flag: Flag) -> None:
    with transaction.atomic():
        if Flag.objects.filter(pk=flag.pk, dismissed_by="").update(dismissed_by=actor):
            changes.record(actor, "dismissed", str(flag), {}, {"flag": flag.sentence})


def save_webhook(actor: str, url: str, secret: str, secret_env: str = "") -> None:
    """A blank secret keeps the stored one. Without any, as when an export is applied, nothing is sent."""
    with changes.writing():
        stored = Webhook.objects.first()
        before, webhook = stored.state() if stored else {}, stored or Webhook(pk=1)
        if 0 < len(secret) < SHORTEST_SECRET:
            raise ValidationError({"secret": f"Give one of at least {SHORTEST_SECRET} characters."})
        webhook.url = url
        if secret or secret_env:
            webhook.secret_env = secret_env
        if secret:
            webhook.set_secret(secret)
        webhook.full_clean()
        webhook.save()
        changes.record(actor, "changed" if stored else "added", str(webhook), before, webhook.state())


def remove_webhook(actor: str) -> None:
    with changes.writing():
        for webhook in Webhook.objects.all():
            changes.record(actor, "removed", str(webhook), webhook.state(), {})
            webhook.delete()
        Delivery.objects.exclude(due_at=None).delete()


def send_test() -> None:
    if not (webhook := Webhook.objects.first()):
        raise ValidationError("No webhook is set.")
    event = {"id": str(uuid.uuid4()), "event": "test", "text": "This is a test from Pointsman."}
    if error := sending.post(webhook, event):
        raise ValidationError(f"The test did not get through. {error}")
