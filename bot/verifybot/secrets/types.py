"""What a search for secrets gives."""

from collections.abc import Callable
from typing import NamedTuple


class Secret(NamedTuple):
    rule: str
    what: str
    """For a message: `a GitHub token`."""
    start: int
    end: int
    """The bytes to mask."""
    value: bytes
    doubt: str = ""
    """Why it may be no real secret, as a clause. Empty if there is no such reason."""
    guessed: bool = False
    """Only its surroundings say that it is a secret. Tests and examples are full of made-up ones."""


class Detector(NamedTuple):
    """The matcher finds the anchors; `read` then looks at a bounded stretch around each."""

    anchors: tuple[str, ...]
    read: Callable[[bytes, int, int], Secret | None]
    """Takes the text, and the anchor's start and end."""
    any_case: bool = False
