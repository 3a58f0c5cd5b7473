"""Compares what the blocking gates run at the merge base with what they would run on the head."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase, translate
from typing import NamedTuple

from verifybot.gates import GATES
from verifybot.gates.context import Context
from verifybot.git.patch import added_lines
from verifybot.model.change import FileChange, FileStatus
from verifybot.model.errors import ConfigError
from verifybot.model.paths import is_below
from verifybot.model.plan import Check
from verifybot.model.text import shorten, some
from verifybot.policy.commands import declared_checks
from verifybot.policy.config.schema import CONFIG_PATHS, Config
from verifybot.policy.declared.checks import required_checks
from verifybot.policy.rules import Rules, config_file, parse
from verifybot.toolchains.folder import Folder
from verifybot.toolchains.projects import is_sample
from verifybot.toolchains.resolve import resolve
from verifybot.toolchains.settings import decisive
from verifybot.toolchains.tools import LAUNCH_SETTINGS, TOOLS, Settings, Tool


class RuleChange(NamedTuple):
    path: str
    line: int | None
    what: str
    """Completes the sentence "The change ..."."""
    decisive: bool


def rule_changes(context: Context, own_config: Config | None) -> list[RuleChange]:
    """`own_config` is the head's config, if the change edits it."""
    config = context.config if own_config is None else _config_before(context)
    before = Rules(config, context.rules.file, context.merge_base, context.rules.declarations)
    checks = declared_checks(before, _blocking(config))
    guarded = [*checks, *required_checks(before.declarations if "test" in _blocking(config) else ())]
    found = [*_scripts(context, guarded), *_settings(context, guarded)]
    said = {change.path for change in found if change.decisive}
    if own_config is not None:
        found += _weakened(config, own_config)
    after = Rules(own_config or config, before.file, context.head, before.declarations)
    found += (
        change for change in _commands(checks, after, own_config is not None) if change.path not in said
    )
    return list(dict.fromkeys(found))


def _config_before(context: Context) -> Config:
    try:
        return parse(config_file(context.merge_base))
    except ConfigError:
        return Config()


def _blocking(config: Config) -> list[str]:
    return [gate.name for gate in GATES.values() if gate.mode(config) == "blocking"]


def _weakened(before: Config, after: Config) -> Iterator[RuleChange]:
    for name in _blocking(before):
        if name not in _blocking(after):
            yield RuleChange(CONFIG_PATHS[0], None, f"stops the `{name}` gate from blocking", True)
        elif getattr(before.gates.section(name), "from_checks", ()) != getattr(
            after.gates.section(name), "from_checks", ()
        ):
            yield RuleChange(CONFIG_PATHS[0], None, f"changes which check runs answer for `{name}`", True)


def _commands(before: list[Check], rules: Rules, config_edited: bool) -> Iterator[RuleChange]:
    """Checks that the head's own rules would drop or add."""
    after = declared_checks(rules, _blocking(rules.config))

    def identity(check: Check) -> tuple[str, str, str]:
        # A detected command's arguments follow the layout; a configured one is exactly what was written.
        return check.gate, check.cwd, check.command if check.configured else check.name

    for check in before:
        if identity(check) not in map(identity, after) and check.gate in _blocking(rules.config):
            others = [
                c.title for c in after if c.gate == check.gate and identity(c) not in map(identity, before)
            ]
            what = (
                f"replaces {check.title} with {some(others)}"
                if others
                else f"stops {check.title} from being run"
            )
            path = CONFIG_PATHS[0] if config_edited else check.source
            yield RuleChange(path, None, f"{what} in the `{check.gate}` gate", True)
    for check in after:
        lost = any(c.gate == check.gate and identity(c) not in map(identity, after) for c in before)
        if identity(check) not in map(identity, before) and not lost:
            what = f"adds {check.title} to the `{check.gate}` gate, which the base's rules do not run"
            yield RuleChange(CONFIG_PATHS[0] if check.configured else check.source, None, what, False)


def _scripts(context: Context, checks: list[Check]) -> Iterator[RuleChange]:
    """Edits to the scripts and targets behind the commands."""
    touched = set(context.change.paths())
    for check in checks:
        old, new = (
            resolve(check.command, Folder(t, check.cwd)).definitions
            for t in (context.merge_base, context.head)
        )
        for (path, name), text in (old | new).items():
            was, now = old.get((path, name)), new.get((path, name))
            if path not in touched or (was or "").split() == (now or "").split():
                continue
            what = f"edits {f'`{name}`' if name else 'this script'}, which {check.title} runs"
            if name and "\n" not in text:
                what += f": from {_quoted(was)} to {_quoted(now)}"
            yield RuleChange(
                path, _line(context, path, name.split(".")[-1].removeprefix("target ")), what, True
            )


def _settings(context: Context, checks: list[Check]) -> Iterator[RuleChange]:
    """Edits to tools' settings. They are decisive where a blocking gate runs the tool and the key matters."""
    used: dict[Tool, list[str]] = {}
    for check in checks:
        for step in resolve(check.command, Folder(context.merge_base, check.cwd)).steps:
            if step.tool:
                used.setdefault(step.tool, []).append(step.cwd)
    places = [(tool.name, place, used.get(tool, [])) for tool in TOOLS.values() for place in tool.settings]
    places += [(name, place, [check.cwd for check in checks]) for name, place in LAUNCH_SETTINGS]
    known = re.compile("|".join({translate(place.file) for _, place, _ in places}))
    for file in context.change.files:
        names = {posixpath.basename(path) for path in file.paths}
        for tool, place, folders in places if any(map(known.match, names)) else ():
            if any(fnmatchcase(name, place.file) for name in names):
                yield from _setting(context, file, tool, place, folders)


def _setting(
    context: Context, file: FileChange, tool: str, place: Settings, folders: list[str]
) -> Iterator[RuleChange]:
    def values(place: Settings) -> list[str]:
        old = decisive(file.old_path, context.merge_base.text(file.old_path), place)
        new = decisive(file.path, context.head.text(file.path), place)
        moved = file.status is FileStatus.RENAMED and posixpath.dirname(file.path) != posixpath.dirname(
            file.old_path
        )
        return [key for key in old | new if moved or old.get(key) != new.get(key)]

    home = posixpath.dirname(file.path) or "."
    in_reach = any(is_below(home, cwd) or is_below(cwd, home) for cwd in folders)
    keys = values(place)
    if keys and in_reach:
        named = f" ({some(f'`{key}`' for key in keys)})" if all(keys) else ""
        line = _line(context, file.path, keys[0].rpartition(".")[2])
        yield RuleChange(file.path, line, f"edits the settings that say what {tool} checks{named}", True)
    elif not is_sample(file.path) and (
        keys
        or (
            place.declares
            and not file.path.endswith(".py")
            and _own(place)
            and values(place._replace(matters=".*"))
        )
    ):
        yield RuleChange(file.path, None, f"edits the settings of {tool}", False)


def _own(place: Settings) -> bool:
    """Whether all that stands there is the tool's, as against a manifest that also lists dependencies."""
    return bool(place.section) or place.file not in ("pom.xml", "Cargo.toml")


def lines_added_to(context: Context, path: str) -> list[range]:
    """One file's patch is much cheaper than that of a whole large change."""
    change = context.change
    return added_lines(context.repo, change.merge_base, change.candidate, paths=[path]).get(path, [])


def _line(context: Context, path: str, word: str) -> int | None:
    """The first added line that holds `word`."""
    lines = context.head.text(path).split("\n")
    return next(
        (n for added in lines_added_to(context, path) for n in added if word in "".join(lines[n - 1 : n])),
        None,
    )


def _quoted(text: str | None) -> str:
    return f"`{shorten(text, 120)}`" if text else "nothing"
