"""Reads a config file into its dataclass, or says everything that is wrong with it."""

import dataclasses
import re
import types
import typing
from typing import Any

from verifybot.core.errors import ConfigError
from verifybot.core.text.yaml import KeyPath, YamlDocument, load_yaml
from verifybot.rules.validation import core_schema_of, unknown_key, validate

T = typing.TypeVar("T")


def read_as(kind: type[T], data: bytes, name: str) -> T:
    """`kind` is a dataclass of sections. Raises `ConfigError`."""
    return read_with_values(kind, data, name)[0]


def read_with_values(kind: type[T], data: bytes, name: str) -> tuple[T, YamlDocument]:
    """Also the document, whose value holds just the keys that are set, in their usual spelling."""
    document = load_yaml(data, name)
    faults: list[str] = []
    value = _tidy(document.value, kind, (), document, faults)
    config, invalid = validate(core_schema_of(kind), value)
    faults += [document.fault(at, message) for at, message in invalid]
    if faults:
        raise ConfigError("\n".join(faults))
    return typing.cast(T, config), dataclasses.replace(document, value=value)


def _tidy(value: Any, kind: Any, path: KeyPath, document: YamlDocument, faults: list[str]) -> Any:
    """Reads what the writer plainly meant (letter case, one item for a list), and reports unknown keys."""
    if isinstance(kind, types.UnionType) or typing.get_origin(kind) is typing.Union:
        kind = typing.get_args(kind)[0]
    if dataclasses.is_dataclass(kind):
        return _tidy_section({} if value is None else value, kind, path, document, faults)
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list) else [value]
        inner = typing.get_args(kind)[0]
        return [_tidy(item, inner, (*path, index), document, faults) for index, item in enumerate(items)]
    if typing.get_origin(kind) is typing.Literal:
        return "off" if value is False else _word(value) if isinstance(value, str) else value
    if kind is str and isinstance(value, bool | int | float):
        return str(value).lower()
    return str(value).lower() if kind in (int, float) and isinstance(value, bool) else value


def _tidy_section(value: Any, kind: Any, path: KeyPath, document: YamlDocument, faults: list[str]) -> Any:
    if not isinstance(value, dict):
        return value
    known = typing.get_type_hints(kind)
    tidy: dict[str, Any] = {}
    for written, item in value.items():
        key = _word(written)
        if key not in known:
            faults.append(document.fault((*path, written), unknown_key(key, known)))
        elif key in tidy:
            faults.append(document.fault((*path, written), f"`{key}` is set twice. Keep one of the two."))
        elif item is not None:  # a key whose value is commented out is a key that is not set
            if key != written:
                _also_known_as(document, (*path, written), (*path, key))
            tidy[key] = _tidy(item, known[key], (*path, key), document, faults)
    return tidy


def _word(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", text.strip()).lower()


def _also_known_as(document: YamlDocument, written: KeyPath, meant: KeyPath) -> None:
    size = len(written)
    document.lines |= {
        (*meant, *at[size:]): line for at, line in document.lines.items() if at[:size] == written
    }
