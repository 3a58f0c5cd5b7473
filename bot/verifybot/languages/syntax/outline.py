"""What a file defines, imports and uses, in words that fit every language."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

Names = tuple[str, ...]
"""A dotted or `::` path, split."""

Kind = Literal[
    "function", "class", "interface", "enum", "type", "variable", "module", "impl", "macro",
    "test", "group", "heading", "key",
]  # fmt: skip
"""A struct is a `class`, a trait an `interface`, JavaScript's `it` a `test`, and its `describe` a `group`."""

Body = Literal["code", "empty", "todo", "constant", "abstract"]
"""`todo` only says that it is not implemented; `constant` returns only literals; `abstract` needs none."""


class Unparsed(Exception):
    """The file could not be outlined. The message is the reason, fit for `Unread`."""


class Parameter(NamedTuple):
    name: str
    """Empty for a pattern, or where only a type is written."""
    passing: Literal["position", "either", "keyword", "rest", "keywords"] = "position"
    optional: bool = False
    type: str = ""
    """As written, without white space."""


class Arguments(NamedTuple):
    positional: int
    keywords: Names = ()
    spread: bool = False
    """More may be passed than can be counted."""


class Definition(NamedTuple):
    name: str
    kind: Kind
    line: int
    end_line: int
    exported: bool = False
    """Public by the language's rule. In Python: no leading underscore, or listed in `__all__`."""
    parameters: tuple[Parameter, ...] | None = None
    """Without the receiver. A class has its constructor's. None where it is not known to be callable."""
    members: tuple["Definition", ...] = ()
    body: Body = "code"
    explained: bool = False
    """A body that is not `code` has a comment, which is no TODO."""
    receiver: bool = False
    """A method that takes `self`, `this` or a Go receiver."""
    owner: str = ""
    """For a Go method, which stands outside its type: that type."""
    bases: tuple[Names, ...] = ()
    """What it extends or implements. An `impl` is named after its type, and has its trait here."""
    decorators: Names = ()
    """Decorators' names, or Rust attributes whole, such as `cfg(test)`."""
    opaque: bool = False
    """A decorator, annotation or macro may give it other parameters or more members than are written.

    Of a test or a group: its name is an expression, which gives the title at run time.
    """
    locals: Names = ()
    """The names that a function binds."""
    returns: str = ""
    """A function's return type as written, without white space or the names of results."""


class Import(NamedTuple):
    module: str
    """As written: `..models`, `./util.js`, `example.com/a/b`, `crate::store`."""
    name: str
    """What it takes from the module: empty for the module itself, `*` for everything."""
    alias: str
    """The name that it gets here; empty if none, or if a Go package brings its own."""
    line: int
    exported: bool = False
    """A re-export under `alias`."""
    lazy: bool = False
    """Not run when the file loads: inside a function, or for types only."""
    guarded: bool = False
    """The code expects that it may fail."""
    scope: Names = ()
    """The inline Rust modules around it."""
    local: bool = False
    """Its name is seen only inside a function."""


class Reference(NamedTuple):
    names: Names
    line: int
    arguments: Arguments | None = None
    """Set for a call."""
    on_instance: bool = False
    """A method call on a value of a known type, written as `(*type, method)`."""
    local: bool = False
    """It starts at a local value, so no other file can say what it is. Only calls are kept."""
    guarded: bool = False
    scope: Names = ()
    import_line: int = 0
    """For a `local` call of what an import inside the function brought: that import's line."""


class Mark(NamedTuple):
    kind: Literal["swallowed", "debugger", "assertion"]
    """Statements that are no calls: a handler that drops an error, `debugger`, Python's `assert`."""
    line: int


@dataclass(frozen=True)
class Outline:
    definitions: tuple[Definition, ...] = ()
    imports: tuple[Import, ...] = ()
    references: tuple[Reference, ...] = ()
    marks: tuple[Mark, ...] = ()
    package: str = ""
    """A Go file's package."""
    opaque: bool = False
    """It may define names that cannot be seen, as through `__getattr__` or a computed `module.exports`."""
    listed: Names | None = None
    """Python's `__all__`, where it is a plain list."""
    conditional: bool = False
    """It is compiled only for some builds."""

    def walk(self) -> Iterator[tuple[tuple[Definition, ...], Definition]]:
        """Every definition, members included, each after those that enclose it."""
        return _walk(self.definitions, ())

    def named(self, name: str) -> list[Definition]:
        """The top-level definitions of a name. Overloads and conditional variants give several."""
        return self._by_name.get(name, [])

    def exports(self) -> dict[str, int]:
        """The line of each name that other files may use, named re-exports included."""
        passed_on = {i.alias: i.line for i in self.imports if i.exported and i.alias and not i.scope}
        return passed_on | {d.name: d.line for d in reversed(self.definitions) if d.exported and not d.owner}

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        names: dict[str, list[Definition]] = {}
        for definition in self.definitions:
            if not definition.owner and definition.kind not in ("impl", "test"):
                names.setdefault(definition.name, []).append(definition)
        return names

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Outline":
        return cls(
            tuple(map(_definition, data["definitions"])),
            tuple(Import._make(map(_tuples, row)) for row in data["imports"]),
            tuple(map(_reference, data["references"])),
            tuple(map(Mark._make, data["marks"])),
            data["package"],
            data["opaque"],
            _tuples(data["listed"]),
            data["conditional"],
        )


def _walk(
    definitions: Iterable[Definition], around: tuple[Definition, ...]
) -> Iterator[tuple[tuple[Definition, ...], Definition]]:
    for definition in definitions:
        yield around, definition
        yield from _walk(definition.members, (*around, definition))


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _reference(row: list[Any]) -> Reference:
    names, line, given, *flags, scope, import_line = row
    arguments = given and Arguments(given[0], tuple(given[1]), given[2])
    return Reference._make((tuple(names), line, arguments, *flags, tuple(scope), import_line))


def _definition(row: list[Any]) -> Definition:
    read = Definition._make(row)
    members: Any = read.members
    return read._replace(
        parameters=None if read.parameters is None else tuple(map(Parameter._make, read.parameters)),
        members=tuple(map(_definition, members)),
        bases=_tuples(read.bases),
        decorators=tuple(read.decorators),
        locals=tuple(read.locals),
    )
