"""A piece of a user's file, fit for a message of one line."""

MOST_QUOTED = 117


def printable(text: str, most: int) -> str:
    cut = text if len(text) <= most else f"{text[:most]}…"
    return "".join(character if character.isprintable() else " " for character in cut)


def shown(value: object) -> str:
    return f"“{printable(str(value), MOST_QUOTED).strip()}”"
