"""Evaluates the `${{ }}` expressions of a workflow, as far as they can be known before a run."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from verifybot.languages.toolchains.vocabulary import UNKNOWN_MARK as UNKNOWN_MARK

SECRET_MARK = "__SECRET__"

_EMBEDDED = re.compile(r"\$\{\{((?:'[^']*+'|[^'}]|\}(?!\}))*+)\}\}")
_TOKEN = re.compile(r"'(?:[^']|'')*+'|-?\d[\d.]*|[A-Za-z_][\w-]*|[=!<>]=|&&|\|\||\S")
_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="))
_WORDS = {"true": True, "false": False, "null": None}
_LONGEST = 20_000


@dataclass(frozen=True, slots=True)
class Unknown:
    mark: str = UNKNOWN_MARK


class Partial(dict[str, Any]):
    """A context whose other keys are unknown. In a plain dictionary they are null."""


@dataclass(frozen=True, slots=True)
class Each:
    """A context whose keys all have one value."""

    value: Any


Contexts = Mapping[str, Any]


def value_of(written: Any, contexts: Contexts) -> Any:
    """A workflow's value. A text that is one whole expression keeps that expression's type."""
    if isinstance(written, dict):
        return {key: value_of(item, contexts) for key, item in written.items()}
    if isinstance(written, list):
        return [value_of(item, contexts) for item in written]
    if isinstance(written, str) and (whole := _EMBEDDED.fullmatch(written.strip())):
        return _evaluate(whole[1], contexts)
    return text_of(written, contexts) if isinstance(written, str) else written


def text_of(written: Any, contexts: Contexts) -> str:
    return _EMBEDDED.sub(lambda match: as_text(_evaluate(match[1], contexts)), as_text(written))


def may_hold(condition: Any, contexts: Contexts) -> bool:
    """Whether an `if:` lets its job or step run. One that cannot be decided does."""
    if not isinstance(condition, str):
        return condition is None or bool(condition)
    return bool(value_of(condition, contexts) if "${{" in condition else _evaluate(condition, contexts))


def as_text(value: Any) -> str:
    if isinstance(value, Unknown):
        return value.mark
    if isinstance(value, dict | list | Each):
        return UNKNOWN_MARK
    return "" if value is None else json.dumps(value) if isinstance(value, bool) else str(value)


def is_known(text: str) -> bool:
    return UNKNOWN_MARK not in text and SECRET_MARK not in text


def _evaluate(source: str, contexts: Contexts) -> Any:
    try:
        parser = _ExpressionParser(_TOKEN.findall(source), contexts)
        value = parser.binary()
    except (ValueError, IndexError, TypeError, RecursionError):
        return Unknown()
    return Unknown() if parser.rest or (isinstance(value, str) and len(value) > _LONGEST) else value


class _ExpressionParser:
    def __init__(self, tokens: list[str], contexts: Contexts) -> None:
        self.rest, self._contexts = tokens[::-1], contexts

    def _take(self, *tokens: str) -> str:
        return self.rest.pop() if self.rest and self.rest[-1] in tokens else ""

    def binary(self, level: int = 0) -> Any:
        if level == len(_LEVELS):
            return self._operand()
        left = self.binary(level + 1)
        while operator := self._take(*_LEVELS[level]):
            left = _apply(operator, left, self.binary(level + 1))
        return left

    def _operand(self) -> Any:
        if self._take("!"):
            inner = self._operand()
            return inner if isinstance(inner, Unknown) else not inner
        value = self._atom(self.rest.pop())
        while opener := self._take(".", "["):
            value = _member(value, self.rest.pop() if opener == "." else self.binary())
            self._take("]" if opener == "[" else "")
        return value

    def _atom(self, token: str) -> Any:
        if token == "(":
            value = self.binary()
            self._take(")")
            return value
        if token[0] == "'":
            return token[1:-1].replace("''", "'")
        if re.match(r"-?\d", token):
            return json.loads(token)
        if not self._take("("):
            return _WORDS[token] if token in _WORDS else self._contexts.get(token.lower(), Unknown())
        arguments = []
        while not self._take(")"):
            arguments.append(self.binary())
            self._take(",")
        unknown = next(filter(None, map(_unknown_in, arguments)), None)
        function = _FUNCTIONS.get(token.lower())
        return unknown or (function(*arguments) if function else Unknown())


def _unknown_in(value: Any) -> Unknown | None:
    if isinstance(value, str) and not is_known(value):
        return Unknown(value)
    return value if isinstance(value, Unknown) else None


def _member(value: Any, key: Any) -> Any:
    if isinstance(value, Unknown):
        return Unknown(f"{SECRET_MARK}{as_text(key)}") if value.mark == SECRET_MARK else value
    if isinstance(value, Each):
        return value.value
    if isinstance(key, Unknown):
        return key
    if isinstance(value, list):
        return (
            value[key] if isinstance(key, int) else value if key == "*" else [_member(v, key) for v in value]
        )
    if not isinstance(value, dict):
        return None
    found = (item for name, item in value.items() if name.lower() == as_text(key).lower())
    return next(found, Unknown() if isinstance(value, Partial) else None)


def _apply(operator: str, left: Any, right: Any) -> Any:
    if operator in ("&&", "||"):
        if not isinstance(left, Unknown):
            return right if bool(left) == (operator == "&&") else left
        return right if operator == "&&" and not right else left
    if _unknown_in(left) or _unknown_in(right):
        return Unknown()
    both_text = isinstance(left, str) and isinstance(right, str)
    one, other = (left.lower(), right.lower()) if both_text else (_number(left), _number(right))
    results = {"==": one == other, "!=": one != other, "<": one < other, ">": one > other}
    return results[operator] if operator in results else results[operator[0]] or results["=="]


def _number(value: Any) -> Any:
    try:
        return float(value or 0)
    except (ValueError, TypeError):
        return float("nan")


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, list):
        return any(_apply("==", item, part) for item in whole)
    return as_text(part).lower() in as_text(whole).lower()


def _format(template: Any, *values: Any) -> str:
    def filled(match: re.Match[str]) -> str:
        return as_text(values[int(match[1])])[:1000] if match[1] else match[0][0]

    return re.sub(r"\{\{|\}\}|\{(\d+)\}", filled, as_text(template)[:1000])


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "contains": _contains,
    "startswith": lambda text, start: as_text(text).lower().startswith(as_text(start).lower()),
    "endswith": lambda text, end: as_text(text).lower().endswith(as_text(end).lower()),
    "format": _format,
    "join": lambda items, by=",": by.join(map(as_text, items)) if isinstance(items, list) else items,
    "fromjson": lambda text: json.loads(as_text(text)),
    "always": lambda: True,
    "success": lambda: True,
    "failure": lambda: False,
    "cancelled": lambda: False,
}
