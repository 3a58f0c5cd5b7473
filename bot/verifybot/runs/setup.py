"""Lays out a checkout's set-up commands so that as much of their work as possible can be shared."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from verifybot.core.findings import digest
from verifybot.core.git.tree import Tree
from verifybot.languages.toolchains.ecosystem import Aid, Install, Split
from verifybot.languages.toolchains.ecosystems import ECOSYSTEMS
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.installers import acts_outside, fetches, names_outside, split_install
from verifybot.languages.toolchains.resolve import resolve
from verifybot.languages.toolchains.shell import Call
from verifybot.runs.command import Command, Setup
from verifybot.runs.evidence import machine
from verifybot.runs.executor import Executor


def setup_key(installs: Sequence[Install]) -> str:
    return digest(
        *(part for install in installs for part in (install.cwd, *install.commands, *install.inputs))
    )


def plan_setup(
    tree: Tree, installs: Sequence[Install], command: Callable[[str, Install], Command], executor: Executor
) -> Setup:
    """First comes what fetches dependencies, which most trees can share. Then what builds the project."""
    aids = [ecosystem.setup_aid(executor.env) for ecosystem in ECOSYSTEMS.values()]
    aids += [Aid(aid.for_many) for aid in aids if executor.isolated]  # there a base's install serves all
    fetching, rest = _ordered(tree, installs, lambda script, install: _aided(command(script, install), aids))
    commands, end, cacheable = [], 0, True
    for each in (*fetching, *rest):
        calls = [] if executor.isolated else _calls(each, tree)
        outside = [acts_outside(call.argv) for call in calls]
        commands.append(
            replace(each, acts_outside=any(outside), names_outside=any(map(names_outside, calls)))
        )
        # One that works both here and outside can be neither left out nor run on top of its own result.
        cacheable = cacheable and (all(outside) or not any(outside))
        end = len(commands) if cacheable and not any(outside) else end
    key = digest(setup_key(installs), "" if executor.isolated else _machine(commands, tree, executor))
    return Setup(tuple(commands), key, stops=tuple({min(len(fetching), end), end} - {0}))


def only_fetches(setup: Setup, tree: Tree) -> bool:
    calls = (call for each in setup.commands for call in _calls(each, tree))
    return all(
        fetches(call.argv) or (_only_prepares(call.argv) and not names_outside(call)) for call in calls
    )


def _only_prepares(argv: Sequence[str]) -> bool:
    return argv[0] in ("test", "[", "mkdir", "ln") or not {"venv", "--version"}.isdisjoint(argv)


def _machine(commands: Sequence[Command], tree: Tree, executor: Executor) -> str:
    """A digest of the programs that the commands call, and of the user's settings for them."""
    names = {call.argv[0] for each in commands for call in _calls(each, tree) if "/" not in call.argv[0]}
    names |= {ecosystem.runtime for ecosystem in ECOSYSTEMS.values()}
    programs = (machine.toolchain(path, executor.env) for path in map(executor.which, sorted(names)) if path)
    home = Path(executor.env.get("HOME", "/"))
    return digest(
        *programs,
        *(machine.stamp(home / name) for each in ECOSYSTEMS.values() for name in each.user_settings),
    )


def _ordered(
    tree: Tree, installs: Sequence[Install], command: Callable[[str, Install], Command]
) -> tuple[list[Command], list[Command]]:
    fetching: list[Command] = []
    rest: list[Command] = []
    for install in installs:
        commands = [command(script, install) for script in install.commands]
        early, late = _divided(commands, Folder(tree, install.cwd))
        if early and install.warm_up:
            early.append(_part(early[-1], install.warm_up))
        if early and not fetching:  # all before it only prepared the way
            fetching, rest = rest, []
        if all(each.part_of for each in rest):
            fetching, rest = [*fetching, *early], [*rest, *late]
        else:  # this install may need what an earlier command builds
            rest += commands
    return fetching, rest


def _divided(commands: list[Command], folder: Folder) -> tuple[list[Command], list[Command]]:
    splits = [split_install(each.script, folder) for each in commands]
    start = next((at for at, split in enumerate(splits) if split and split.needed), None)
    if start is None:
        last = [
            at + 1
            for at, each in enumerate(commands)
            if any(fetches(c.argv) for c in _calls(each, folder.tree))
        ]
        return commands[: max(last, default=0)], commands[max(last, default=0) :]
    early, late = commands[:start], []
    for each, split in zip(commands[start:], splits[start:], strict=True):
        if split is None:
            break
        early.append(_part(each, split.first, split))
        late.append(_part(each, split.then))
    return early, [*late, *commands[len(early) :]]


def _part(whole: Command, script: str, split: Split | None = None) -> Command:
    return replace(
        whole, script=script, env={**whole.env, **(split.env if split else {})}, part_of=whole.shown
    )


def _calls(command: Command, tree: Tree) -> list[Call]:
    return [step.call for step in resolve(command.shown, Folder(tree, command.cwd)).work]


def _aided(command: Command, aids: Sequence[Aid]) -> Command:
    env, prepend, files = dict(command.env), dict(command.prepend), list[Path]()
    for aid in aids:
        env = {**aid.env, **env}
        prepend |= {name: [*folders, *prepend.get(name, ())] for name, folders in aid.prepend.items()}
        files += aid.files
    return replace(command, env=env, prepend=prepend, reads=tuple(files))
