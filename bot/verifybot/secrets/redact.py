"""Masks secrets in text that is about to be shown or stored."""

from collections.abc import Iterable

MASK = "[redacted]"


class Redactor:
    """One for each verification, shared by its gates' threads."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values: set[str] = set()
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        """Values to mask wherever they appear, whatever their shape."""
        self._values = self._values | set(filter(None, values))

    def redact(self, text: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, MASK)
        return text
