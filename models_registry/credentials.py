"""Provider credentials are encrypted with a key that lives outside the database."""

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings


def seal(secret: str) -> str:
    return Fernet(settings.ENCRYPTION_KEY).encrypt(secret.encode()).decode() if secret else ""


def unseal(sealed: str) -> str | None:
    """None if it was sealed with another key."""
    try:
        return Fernet(settings.ENCRYPTION_KEY).decrypt(sealed).decode() if sealed else ""
    except InvalidToken:
        return None
