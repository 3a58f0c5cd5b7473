"""Reads `task-contract.yaml` and `delivery-contract.yaml`. What is wrong in one becomes a flaw."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from verifybot.contract import graph
from verifybot.contract.places import base_of
from verifybot.contract.tasks import (
    CHECKS,
    FILE_EXISTS,
    Contract,
    Dependency,
    Export,
    File,
    Flaw,
    Step,
    Task,
)
from verifybot.model.errors import ConfigError
from verifybot.model.paths import inside, is_pattern
from verifybot.model.text import decode, did_you_mean, some
from verifybot.model.yaml import SIZE_LIMIT, Document, KeyPath, load_yaml

TASK_LIMIT = 1000

_TASK_KEYS = (
    "id", "description", "owner", "kind", "depends_on", "inputs", "outputs", "verification",
    "allowed_paths", "acceptance_criteria",
)  # fmt: skip
_SIDE_EFFECT = r"(?i)\s*[\[【](?:副作用(?:任务|交付物)|side.?effect[\w ]*)[\]】]"
_UNQUOTED_PROSE = re.compile(
    r"(?m)^([ \xa0]*(?:- +)?(?:description|signature|section):[ \xa0]+)"
    r"([^\s\"'|>&*!{#].*:(?: .*)?|[\[`@].*[^\]\s] *|\[副作用\w+\] *)$"
)


class NoContract(ConfigError):
    """The file has a contract's name, and belongs to some other tool."""


def read_contract(data: bytes, path: str) -> Contract:
    """Raises `ConfigError` if no list of tasks can be read."""
    document, repaired = _load(data, path)
    top = document.value if isinstance(document.value, dict) else {}
    key = "deliverables" if "deliverables" in top else "tasks"
    listed = top.get(key)
    entries = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    later = "task-contract" not in path.rpartition("/")[2].lower()
    if later and not any("outputs" in entry or "verification" in entry for entry in entries):
        raise NoContract(f"{path}: it lists no `deliverables` with `outputs` or `verification`.")
    if not entries:
        raise ConfigError(document.fault((key,), "there is no list of tasks. List each, with its `id`."))
    if len(entries) > TASK_LIMIT:
        raise ConfigError(f"{path}: it has more than the limit of {TASK_LIMIT:,} tasks. Split it.")
    reader = _Reader(document, base_of(path))
    if repaired:
        lines = f"line{'s' * (len(repaired) > 1)} {some(map(str, repaired), 10)}"
        message = f"This is not valid YAML: text on {lines} needs quotes."
        fix = "Put those values in quotes. They were read as if they had them."
        reader.flaws.append(Flaw("repaired", message, fix, repaired[0], fatal=False))
    tasks = reader.tasks(key)
    flaws = (*reader.flaws, *_shared_outputs(tasks), *_bad_dependencies(tasks))
    project, generated = _text(top.get("project")), _moment(top.get("generated"))
    return Contract(path, tasks, project, generated, key == "deliverables", flaws)


def _load(data: bytes, path: str) -> tuple[Document, list[int]]:
    """Strictly first; then with one-line prose in quotes. A path or a command is never repaired."""
    try:
        return load_yaml(data, path), []
    except ConfigError:
        if len(data) > SIZE_LIMIT:
            raise
        lines = re.split(r"\r\n?|\n", decode(data))
        found = {at: match for at, line in enumerate(lines) if (match := _UNQUOTED_PROSE.match(line))}
        if not found:
            raise
    for at, match in found.items():
        lines[at] = match[1] + json.dumps(match[2].strip(), ensure_ascii=False)
    return load_yaml("\n".join(lines).encode(), path), [at + 1 for at in found]


def _text(value: Any) -> str:
    if isinstance(value, dict):  # as YAML reads a sentence with a colon in it
        return "; ".join(f"{key}: {_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    return (
        ""
        if value is None
        else json.dumps(value)
        if isinstance(value, bool)
        else str(value).replace("\xa0", " ").strip()
    )


def _moment(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(_text(value))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class _Reader:
    def __init__(self, document: Document, base: str) -> None:
        self._document, self._base = document, base
        self._task = ""
        self.flaws: list[Flaw] = []

    def tasks(self, key: str) -> dict[str, Task]:
        tasks: dict[str, Task] = {}
        for at, entry in self._items(self._document.value, (), key):
            name, self._task = _text(entry.get("id")) if isinstance(entry, dict) else "", ""
            if not re.fullmatch(r"(?!\.\.?$)[^/\\\x00-\x1f]{1,200}", name):
                problem = f"The id `{name}` is no folder name." if name else "This task has no `id`."
                self._flaw("invalid", at, problem, "Give it a plain name, such as `csv-writer`.")
            elif name in tasks:
                self._flaw("invalid", at, f"The id `{name}` is used twice.", "Give each task its own id.")
            else:
                self._task = name
                tasks[name] = self._read_task(at, entry)
        return tasks

    def _read_task(self, at: KeyPath, entry: dict[str, Any]) -> Task:
        self._misspelt(at, entry, _TASK_KEYS)
        task = Task(
            self._task,
            self._document.line(at),
            self._end(at),
            _text(entry.get("description")),
            _text(entry.get("owner")),
            tuple(self._dependency(*item) for item in self._items(entry, at, "depends_on")),
            tuple(filter(None, (self._input(*item) for item in self._items(entry, at, "inputs")))),
            tuple(filter(None, (self._output(*item) for item in self._items(entry, at, "outputs")))),
            tuple(step for item in self._items(entry, at, "verification") for step in self._steps(*item)),
            tuple(filter(None, (self._pattern(*item) for item in self._items(entry, at, "allowed_paths")))),
            tuple(_text(value) for _, value in self._items(entry, at, "acceptance_criteria")),
        )
        if not entry.get("outputs") and not (task.steps and re.match(_SIDE_EFFECT, task.description)):
            fix = "List its outputs, or start its description with `[side-effect task]` and give it a check."
            self._flaw("invalid", at, f"Task `{task.id}` has no outputs.", fix)
        return task

    def _end(self, at: KeyPath) -> int:
        """The line before the next task; past the file's end for the last."""
        following = self._document.lines.get((at[0], at[-1] + 1)) if isinstance(at[-1], int) else None
        return max(following - 1, self._document.line(at)) if following else self._document.line(at) + 10_000

    @staticmethod
    def _items(entry: dict[str, Any], at: KeyPath, key: str) -> list[tuple[KeyPath, Any]]:
        """A list's items. A lone value is a list of one."""
        value = entry.get(key)
        if not isinstance(value, list):
            return [] if value is None else [((*at, key), value)]
        return [((*at, key, index), item) for index, item in enumerate(value) if item is not None]

    def _misspelt(self, at: KeyPath, entry: dict[str, Any], known: tuple[str, ...]) -> None:
        """Other keys are allowed, but a near miss would silently drop what it demands."""
        for key in entry:
            if key not in known:
                from difflib import get_close_matches

                absent = [name for name in known if name not in entry]
                for meant in get_close_matches(key.lower(), absent, n=1, cutoff=0.85):
                    self._flaw("invalid", (*at, key), f"The key `{key}` is unknown.", f"Write `{meant}`.")

    def _dependency(self, at: KeyPath, value: Any) -> Dependency:
        entry = value if isinstance(value, dict) else {"id": value}
        early = entry.get("requires") == "published-interface"
        return Dependency(_text(entry.get("id")), self._document.line(at), early)

    def _input(self, at: KeyPath, value: Any) -> File | None:
        entry = value if isinstance(value, dict) else {"ref": value}
        written = _text(entry.get("file") or entry.get("ref"))
        if not written or "://" in written or re.search(r"[*?]", written):
            return None
        if "file" not in entry and not re.fullmatch(r"[\w./\\-]+\.[A-Za-z]\w*", written):
            return None  # a reference need not be a path
        path = self._path(at, written)
        return File(path, self._document.line(at)) if path else None

    def _output(self, at: KeyPath, value: Any) -> File | None:
        entry = value if isinstance(value, dict) else {"file": value}
        self._misspelt(at, entry, ("file", "type", "description", "exports"))
        exports = []
        for place, item in self._items(entry, at, "exports"):
            export = item if isinstance(item, dict) else {"name": item}
            self._misspelt(place, export, ("name", "signature", "description"))
            if name := _text(export.get("name")):
                exports.append(Export(name, _text(export.get("signature")), self._document.line(place)))
            else:
                self._flaw("invalid", place, "This export has no `name`.", "Give its identifier.")
        path = self._path(at, _text(entry.get("file")))
        return File(path, self._document.line(at), tuple(exports)) if path else None

    def _steps(self, at: KeyPath, value: Any) -> Iterator[Step]:
        for kind, given in value.items() if isinstance(value, dict) else [("manual", value)]:
            for text in map(_text, given if isinstance(given, list) else [given]):
                if kind in CHECKS and not text:
                    self._flaw("invalid", at, f"`{kind}` has no value.", "Give it one, or remove it.")
                elif kind != FILE_EXISTS:
                    yield Step(kind, text, self._document.line(at))
                elif path := self._path(at, text):
                    yield Step(kind, path, self._document.line(at))

    def _path(self, at: KeyPath, written: str) -> str | None:
        below = None if written.startswith("~/") else inside(".", written)
        if below is None:
            message = f"The path `{written}` leaves the contract's folder, so it was refused."
            self._flaw("path-refused", at, message, "Write it relative to the folder around the manifest.")
        elif below == "." or re.search(r"[*?\x00]", below):
            self._flaw("invalid", at, f"`{written or 'file'}` is not one exact file.", "Name each file.")
        else:
            return inside(self._base, below)
        return None

    def _pattern(self, at: KeyPath, value: Any) -> str | None:
        """A gitignore-style pattern, moved from the contract's folder to the repository's root."""
        written = _text(value)
        sign, pattern = "!" * written.startswith("!"), written.removeprefix("!").replace("\\", "/")
        if not pattern or inside(".", pattern.lstrip("/")) is None:
            message = f"The pattern `{written}` leaves the contract's folder, so it was refused."
            self._flaw("path-refused", at, message, 'Write one like "src/**".')
            return None
        if self._base != ".":
            anywhere = "" if "/" in pattern.rstrip("/") else "**/"
            folder = re.sub(r"[\[*?]", r"[\g<0>]", self._base)
            pattern = f"/{folder}/{anywhere}{pattern.removeprefix('./').lstrip('/')}"
        if not is_pattern(sign + pattern):
            self._flaw(
                "invalid", at, f"`{written}` is no gitignore-style pattern.", 'Write one like "src/**".'
            )
            return None
        return sign + pattern

    def _flaw(self, rule: str, at: KeyPath, message: str, fix: str) -> None:
        self.flaws.append(Flaw(rule, message, fix, self._document.line(at), (self._task,) * bool(self._task)))


def _shared_outputs(tasks: dict[str, Task]) -> Iterator[Flaw]:
    owners: dict[str, str] = {}
    for task in tasks.values():
        for output in task.outputs:
            if (first := owners.setdefault(output.path, task.id)) != task.id:
                message = f"`{first}` and `{task.id}` both own `{output.path}`, so one may undo the other."
                fix = "Give the file to one task, and see that neither's work in it was overwritten."
                yield Flaw("path-conflict", message, fix, output.line, (first, task.id))


def _bad_dependencies(tasks: dict[str, Task]) -> Iterator[Flaw]:
    for task in tasks.values():
        for needed in task.depends_on:
            if needed.id not in tasks:
                message = f"`{task.id}` depends on `{needed.id}`, which is no task."
                fix = f"Name a task of this contract.{did_you_mean(needed.id, list(tasks)[:100])}"
                yield Flaw("unknown-dependency", message, fix, needed.line, (task.id,))
    if ring := graph.cycle(tasks):
        message = f"These tasks wait for each other: {' → '.join(ring)}."
        fix = "Drop one of the dependencies, or move what they share into a task of its own."
        yield Flaw("circular-dependency", message, fix, tasks[ring[0]].line, tuple(ring[1:]))
