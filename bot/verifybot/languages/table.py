"""The table of languages. A new one takes a folder with a `description.py`, and a row here."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from verifybot.languages.data.description import DataLanguage
from verifybot.languages.go.description import GoLanguage
from verifybot.languages.javascript.description import JavaScriptLanguage
from verifybot.languages.jvm.description import JvmLanguage
from verifybot.languages.language import Language
from verifybot.languages.markdown.description import MarkdownLanguage
from verifybot.languages.python.description import PythonLanguage
from verifybot.languages.rust.description import RustLanguage

LANGUAGES: tuple[Language, ...] = (
    PythonLanguage(),
    JavaScriptLanguage(),
    GoLanguage(),
    RustLanguage(),
    JvmLanguage(),
    MarkdownLanguage(),
    DataLanguage(),
)
UNKNOWN = Language()
_BY_ENDING = {each.removeprefix("."): language for language in LANGUAGES for each in language.endings}


def ending(path: str) -> str:
    return path.rpartition(".")[2].lower() if "." in path else ""


def language_of(path: str) -> Language:
    return _BY_ENDING.get(ending(path), UNKNOWN)


def has_parser(path: str) -> bool:
    return ending(path) in language_of(path).grammars


@lru_cache(maxsize=1 << 14)
def is_code(path: str) -> bool:
    """Whether the file is in a programming language that can be outlined."""
    return has_parser(path) and bool(language_of(path).signatures)


def any_pattern(field: Callable[[Language], str]) -> str:
    """One pattern that matches what that of any language does."""
    return f"(?:{'|'.join(filter(None, map(field, LANGUAGES))) or '(?!)'})"


def all_names(field: Callable[[Language], Iterable[str]]) -> tuple[str, ...]:
    return tuple(name for language in LANGUAGES for name in field(language))
