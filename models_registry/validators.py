from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator

from models_registry.facts import CAPABILITIES
from models_registry.prices import MAX_TOKENS, MAX_USD_PER_MTOK
from models_registry.traits import TRAITS

PRICE_RANGE = [MinValueValidator(0), MaxValueValidator(MAX_USD_PER_MTOK)]
TOKEN_RANGE = [MinValueValidator(1), MaxValueValidator(MAX_TOKENS)]

provider_name = RegexValidator(r"\A[A-Za-z0-9][A-Za-z0-9._-]*\Z", "Use letters, digits, dots, - and _.")
one_line = RegexValidator(r"\A[^\x00-\x1f\x7f]*\Z", "Use one line of plain text.")
variable_name = RegexValidator(
    r"\A[A-Z_][A-Z0-9_]*\Z", "Give the name of an environment variable, in capitals, and not the key itself."
)
credential = RegexValidator(r"\A[!-~]*\Z", "An API key has no spaces, line breaks or accented letters.")


def base_url(value: str) -> None:
    try:
        url = urlsplit(value)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or not value.isprintable() or " " in value:
        raise ValidationError("Enter an address that starts with http:// or https://.")
    if "@" in url.netloc or url.query or url.fragment:
        raise ValidationError("Leave passwords and parameters out of the address, which is not kept secret.")


def capabilities(names: list[str]) -> None:
    if unknown := [name for name in names if name not in CAPABILITIES]:
        raise ValidationError(f"“{unknown[0]}” is not one of {', '.join(CAPABILITIES)}.")


def traits(names: list[str]) -> None:
    if unknown := [name for name in names if name not in TRAITS]:
        raise ValidationError(f"“{unknown[0]}” is not one of {', '.join(TRAITS)}.")


def not_auto(name: str) -> None:
    if name == "auto":
        raise ValidationError("“auto” is the router's own name.")
