"""The names of fields and columns, as people write them."""

import re
from collections.abc import Collection
from difflib import get_close_matches


def folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


class Names(dict[str, str]):
    """Finds names in any letter case, and with spaces or hyphens for their underscores."""

    def __init__(self, *names: str) -> None:
        super().__init__({folded(name): name for name in names})
        self.proper = frozenset(names)

    def find(self, given: str) -> str | None:
        return given if given in self.proper else self.get(folded(given))

    def nearest(self, given: str, taken: Collection[str] = ()) -> str | None:
        free = [short for short, name in self.items() if name not in taken]
        return next((self[short] for short in get_close_matches(folded(given[:100]), free, 1, 0.75)), None)
