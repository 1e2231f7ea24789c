import secrets
from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.exceptions import ValidationError
from django.core.serializers.json import DjangoJSONEncoder
from django.core.validators import RegexValidator
from django.db import models

from console.accounts.roles import ADMINS, CALLERS, OPERATORS, READERS, Role
from console.gateway.controls import Key, key_digest
from models_registry.validators import one_line
from routing.models import Budget
from routing.policies.models import Policy
from routing.scoring.snapshot import TASK_CLASS_PATTERN

task_class_name = RegexValidator(rf"\A{TASK_CLASS_PATTERN}\Z", "Use lower-case letters, digits, - and _.")

PLAYGROUND = "playground"  # the name of the key that the Playground's calls are recorded under


class User(AbstractBaseUser):
    email = models.EmailField(
        unique=True, error_messages={"unique": "There is already a user with this email."}
    )
    role = models.CharField(max_length=20, choices=[(role.value, role.label) for role in READERS])
    is_active = models.BooleanField("may sign in", default=True)

    objects = BaseUserManager["User"]()
    USERNAME_FIELD = "email"

    class Meta:
        ordering = ["email"]

    def clean(self) -> None:
        super().clean()
        self.email = self.email.lower()

    @property
    def is_admin(self) -> bool:
        return self.role in ADMINS

    @property
    def reads_everything(self) -> bool:
        return self.role in OPERATORS

    def state(self) -> dict[str, Any]:
        return {"email": self.email, "role": self.role, "active": self.is_active}


class ApiKey(models.Model):
    name = models.CharField(max_length=100, validators=[one_line])
    role = models.CharField(max_length=20, choices=Role, default=Role.CALLER)
    digest = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=12)  # enough to recognise it by
    task_class = models.CharField(
        "default task class", max_length=64, blank=True, validators=[task_class_name]
    )
    agent = models.CharField(max_length=300, blank=True, validators=[one_line])
    env = models.CharField(max_length=300, blank=True, validators=[one_line])
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API key"
        ordering = ["name", "-created_at"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.name == PLAYGROUND and not ApiKey.objects.filter(pk=self.pk, name=PLAYGROUND).exists():
            raise ValidationError({"name": "The Playground's calls are recorded under this name."})
        was = ApiKey.objects.filter(pk=self.pk).exclude(name=self.name).values_list("name", flat=True).first()
        if was and (
            policy := next((each for each in Policy.objects.all() if each.rule.when.key == was), None)
        ):
            raise ValidationError({"name": f"The policy “{policy}” knows it by its name. Change that first."})
        if was and Budget.objects.filter(key=was).exists():
            raise ValidationError(
                {"name": "Its budget and its spend go by its name. Remove the budget first."}
            )

    @classmethod
    def callers(cls) -> set[str]:
        return set(cls.objects.filter(revoked_at=None, role__in=CALLERS).values_list("name", flat=True))

    def generate(self) -> str:
        secret = "pm_" + secrets.token_hex(24)
        self.digest, self.prefix = key_digest(secret.encode()), secret[:9]
        return secret

    def for_gateway(self) -> Key:
        fixed = self.task_class or None, self.agent or None, self.env or None
        return Key(self.name, self.role in CALLERS, *fixed, self.digest)

    def state(self) -> dict[str, Any]:
        names = ("name", "role", "prefix", "task_class", "agent", "env", "revoked_at")
        return {name: getattr(self, name) for name in names}


class Change(models.Model):
    """One write. `before` and `after` hold only the values that it changed."""

    at = models.DateTimeField(auto_now_add=True)
    actor = models.CharField(max_length=300)
    action = models.CharField(max_length=40)
    subject = models.CharField(max_length=400)
    before = models.JSONField(encoder=DjangoJSONEncoder)
    after = models.JSONField(encoder=DjangoJSONEncoder)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.action} {self.subject}"

    def differences(self) -> list[tuple[str, Any, Any]]:
        return [(name, self.before.get(name), self.after.get(name)) for name in self.after | self.before]


class Fingerprint(models.Model):
    """Of one of the install's keys."""

    name = models.CharField(primary_key=True, max_length=20)
    digest = models.CharField(max_length=32)

    def __str__(self) -> str:
        return self.name
