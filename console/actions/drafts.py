"""Changes that can be backtested before they are saved. Each is made by the action that its page uses."""

from typing import Any

from django.core.exceptions import ValidationError
from msgspec import Struct

from console.accounts import changes
from console.actions import models, policies, problems, routing
from models_registry import names
from models_registry.models import Model
from models_registry.words import counted, some
from routing.ledger import retention
from routing.models import RoutingSettings
from routing.policies.models import Policy


class SettingsEdit(Struct, tag="settings"):
    patch: dict[str, Any]
    was: dict[str, Any] = {}  # the settings that it changes, as they stood

    @classmethod
    def of(cls, patch: dict[str, Any], version: str | None) -> SettingsEdit:
        """Only what differs, so that the draft outlives changes to other settings."""
        stored = RoutingSettings.load()
        if version not in (None, changes.version(stored.state())):
            raise ValidationError(changes.STALE)
        with problems.at():
            old, new = stored.options.model_dump(), stored.options.patched(patch).model_dump()
        changed = [name for name in patch if new[name] != old[name]]
        return cls({name: patch[name] for name in changed}, {name: old[name] for name in changed})

    def title(self) -> str:
        return "Change the routing settings"

    def apply(self, actor: str) -> None:
        with changes.writing():
            if not self.was.items() <= RoutingSettings.load().options.model_dump().items():
                raise ValidationError(changes.STALE)
            routing.change_settings(actor, self.patch)

    def warning(self) -> str:
        days = self.patch.get("retention_days")
        if days and (count := retention.older_than(days)):
            kept = counted(days, "day")
            return f"Keeping decisions for {kept} removes {count:,} of them for good. Their totals stay."
        return ""


class PolicyEdit(Struct, tag="policy"):
    pk: int | None  # a new policy has none
    name: str
    rule: dict[str, Any]
    version: str | None = None

    def title(self) -> str:
        return f"{'Change' if self.pk else 'Add'} the policy “{self.name}”"

    def apply(self, actor: str) -> None:
        policy = stored_policy(self.pk) if self.pk else Policy()
        policy.name = self.name
        policies.save(actor, policies.draft(policy, self.rule), self.version)


class PolicySwitch(Struct, tag="policy_switch"):
    pk: int
    on: bool

    def title(self) -> str:
        return f"Switch {'on' if self.on else 'off'} the policy “{stored_policy(self.pk)}”"

    def apply(self, actor: str) -> None:
        policies.switch(actor, stored_policy(self.pk), self.on)


class ModelSwitch(Struct, tag="model_switch"):
    pks: list[int]
    on: bool

    def title(self) -> str:
        ids = sorted(names.ids_of(Model.objects.filter(pk__in=self.pks)))
        return f"{'Enable' if self.on else 'Disable'} {some(ids)}"

    def apply(self, actor: str) -> None:
        chosen = Model.objects.filter(pk__in=self.pks)
        if not chosen.exists():
            raise ValidationError("None of these models is there any more.")
        models.switch_models(actor, chosen, self.on)


Draft = SettingsEdit | PolicyEdit | PolicySwitch | ModelSwitch


def stored_policy(pk: int) -> Policy:
    if policy := Policy.objects.filter(pk=pk).first():
        return policy
    raise ValidationError("That policy has been removed.")
