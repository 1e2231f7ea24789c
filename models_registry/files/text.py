"""A file's bytes as text."""

lazy from bs4 import UnicodeDammit

BOM = "\ufeff"


class Unreadable(ValueError):
    """Nothing from this place on can be trusted."""

    def __init__(self, message: str, place: str = "") -> None:
        super().__init__(message)
        self.place = place

    def with_place(self) -> str:
        return f"{self.place}: {self}" if self.place else str(self)


def text_of(raw: bytes, notes: list[str]) -> str:
    """Raises `Unreadable`."""
    if not raw:
        raise Unreadable("The file is empty.")
    found = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"])
    text = (found.unicode_markup or "").lstrip(BOM)
    if not text or text.isspace():
        raise Unreadable("The file is empty.")
    if found.contains_replacement_characters:
        raise Unreadable("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise Unreadable("This holds a NUL character. Remove it, or save the file as UTF-8.", f"Line {line}")
    if text.lstrip().startswith("```"):
        raise Unreadable("The file begins with ```, as Markdown does. Remove that line and the closing one.")
    if found.original_encoding == "windows-1252":
        notes.append("Read as Windows-1252; if letters look wrong, save the file as UTF-8.")
    return text
