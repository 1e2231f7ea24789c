"""Money is a whole number of picodollars, so that a price of $0.000001 per million tokens is exact."""

from decimal import Decimal

Pico = int
PICO_PER_USD = Decimal(10**12)


def to_pico(usd: Decimal) -> Pico:
    return int(usd.scaleb(12))


def to_usd(amount: Pico) -> Decimal:
    return Decimal(amount) / PICO_PER_USD  # an exact quotient has no trailing zeros


def plain(number: Decimal) -> Decimal:
    """The same number without trailing zeros."""
    return Decimal(f"{number.normalize():f}")


def dollars(amount: Pico) -> str:
    """An amount for people: cents for large ones, three significant digits for tiny ones."""
    size = abs(amount)
    places = max(2, 15 - len(str(size))) if size else 2
    whole, _, fraction = f"{size / 1e12:,.{places}f}".partition(".")
    return f"{'−' if amount < 0 else ''}${whole}.{fraction.rstrip('0'):0<2}"
