from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.crypto import salted_hmac

from console.accounts import changes
from console.accounts.models import ApiKey, User
from console.accounts.roles import Role


def has_admin() -> bool:
    return User.objects.filter(role=Role.ADMIN, is_active=True).exists()


def setup_token() -> str | None:
    """The secret in the link that creates the first admin. It works until there is one."""
    return None if has_admin() else salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:40]


def add_user(actor: str, user: User, password: str | None) -> None:
    """With no password, the user chooses one through a link."""
    if password is not None:
        validate_password(password, user)
    user.set_password(password)
    changes.save(actor, user)


def change_user(actor: str, user: User, version: str | None = None) -> None:
    with changes.writing():
        changes.save(actor, user, version)
        keep_an_admin()


def remove_user(actor: str, user: User) -> None:
    with changes.writing():
        changes.delete(actor, user)
        keep_an_admin()


def keep_an_admin() -> None:
    if not has_admin():
        raise ValidationError("This is the last admin who can sign in. Make another one first.")


def set_password(actor: str, user: User, password: str) -> None:
    validate_password(password, user)
    user.set_password(password)
    with changes.writing():
        user.save(update_fields=["password"])
        changes.record(actor, "changed", changes.subject(user), {"password": "(old)"}, {"password": "(new)"})


def create_key(actor: str, key: ApiKey) -> str:
    """The secret is returned once, and only its digest is stored."""
    secret = key.generate()
    changes.save(actor, key)
    return secret


def revoke_key(actor: str, key: ApiKey) -> None:
    key.revoked_at = key.revoked_at or timezone.now()
    changes.save(actor, key)
