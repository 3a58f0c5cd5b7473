"""Follows a command through package scripts, make, task runners and script files to what it really runs."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from verifybot.core.text.paths import is_test_file
from verifybot.languages.toolchains import makefile
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.shell import Call, CompoundCommand, ShellCommand, is_shell_file, parse
from verifybot.languages.toolchains.tool import Tool
from verifybot.languages.toolchains.tools import recognise
from verifybot.languages.toolchains.vocabularies import TASK_RUNNERS
from verifybot.languages.toolchains.vocabulary import TaskCall

_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_FOLDER_OPTIONS = ("--prefix", "-C", "--dir", "--cwd")
_SCRIPT_RUNNERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently")
_INTERPRETERS = ("sh", "bash", "zsh", "dash", "source", ".", "node", "tsx")
_SET_UP = ("export", "source", ".", "set", "unset", "pushd")
_QUIET = ("echo", "printf", "true", ":", "exit", "cd", *_SET_UP)
_WORKSPACES = re.compile(r"-ws?|--workspaces?(=.*)?")
_PNPM_TEST = re.compile(r"(?<![\w-])pnpm +test(?!\S)")
"""Before pnpm 10, this short form refuses the options that are meant for the script."""
_MOST_SCRIPTS = 200


@dataclass(frozen=True, slots=True)
class Step:
    call: Call
    tool: Tool | None
    cwd: str
    standalone: bool
    """Whether the call means the same when it is run by itself in `cwd`."""
    append: str | None
    """What must stand between the whole command and more arguments for this call; None if none reach it."""
    wrapped: bool = False
    """Whether a task runner such as tox calls it, in an environment of its own."""

    @property
    def may_build(self) -> bool:
        return self.tool is None or (self.tool.name == "tsc" and "--noEmit" not in self.call.argv)


@dataclass
class Resolution:
    steps: list[Step] = field(default_factory=list)
    definitions: dict[tuple[str, str], str] = field(default_factory=dict)
    """By file and name, each script or target on the way."""

    @property
    def tools(self) -> list[Tool]:
        return list({step.tool.name: step.tool for step in self.steps if step.tool}.values())

    @property
    def work(self) -> list[Step]:
        """The steps that do more than print or prepare the shell."""
        return [step for step in self.steps if step.call.argv and step.call.argv[0] not in _QUIET]

    @property
    def runners(self) -> list[Step]:
        """The steps that call a known test runner. tox only passes the work on."""
        return [
            step for step in self.steps if step.tool and step.tool.gate == "test" and step.tool.name != "tox"
        ]


@dataclass(frozen=True, slots=True)
class _Place:
    folder: Folder
    standalone: bool = True
    append: str | None = ""
    wrapped: bool = False


def resolve(command: str, folder: Folder) -> Resolution:
    resolver = _Resolver()
    resolver.script(command, _Place(folder))
    return resolver.found


def with_arguments(command: str, arguments: str) -> str:
    """`arguments` start with the `append` of the step that they are for."""
    return _PNPM_TEST.sub("pnpm run test", command) + arguments if arguments else command


def _after(call: Call, place: _Place) -> _Place:
    if call.argv[:1] == ("cd",) and len(call.argv) > 1:
        moved = None if "$" in call.argv[1] else place.folder.at(call.argv[1])
        return replace(place, folder=moved) if moved else replace(place, standalone=False)
    return replace(place, standalone=False) if not call.argv or call.argv[0] in _SET_UP else place


def _skips_hooks(manager: str, folder: Folder) -> bool:
    """Whether a script runs without its `pre` and `post` scripts."""
    if manager == "yarn":
        return any(place.has(".yarnrc.yml") for place in folder.upwards())
    return manager == "npm" and re.search(r"(?m)^ignore-scripts *= *true", folder.text(".npmrc")) is not None


class _Resolver:
    def __init__(self) -> None:
        self.found = Resolution()

    def script(self, script: str, place: _Place) -> None:
        self._commands(parse(script).everything, place, len(script.rstrip()))

    def _commands(self, commands: Iterable[ShellCommand], place: _Place, end: int) -> _Place:
        """Returns where the shell then stands. More arguments reach only a call that stops at `end`."""
        for command in commands:
            self._substitutions(command, place)
            if isinstance(command, Call):
                self._call(command, place if command.end == end else replace(place, append=None))
                place = _after(command, place)
            elif isinstance(command, CompoundCommand):
                inner = (each for condition, body in command.branches for each in (*condition, *body))
                after = self._commands(inner, place, -1)
                place = place if command.kind == "subshell" else after
        return place

    def _call(self, call: Call, place: _Place) -> None:
        if not self._follow(call, place):
            plain = not call.heredocs and not any("$" in word or "`" in word for word in call.words)
            alone, tool = place.standalone and plain, recognise(call.argv)
            self.found.steps.append(Step(call, tool, place.folder.path, alone, place.append, place.wrapped))

    def _substitutions(self, command: ShellCommand, place: _Place) -> None:
        """They count for the tools and scripts that they run. The rest only works out a value."""
        steps, before = self.found.steps, len(self.found.steps)
        self._commands(command.substitutions, replace(place, standalone=False), -1)
        steps[before:] = [step for step in steps[before:] if step.tool]

    def _define(self, path: str, name: str, text: str) -> bool:
        """Notes a definition. False if it was met before, which also ends loops."""
        if (path, name) in self.found.definitions or len(self.found.definitions) >= _MOST_SCRIPTS:
            return False
        self.found.definitions[path, name] = text
        return True

    def _follow(self, call: Call, place: _Place) -> bool:
        """Whether the call only hands over to something that the repository defines."""
        program, *args = call.argv or ("",)
        if len(call.argv) != len(call.words):  # variables or a launcher change what the inner calls see
            place = replace(place, standalone=False)
        if program in _MANAGERS:
            return self._package_script(program, args, place)
        if program in _SCRIPT_RUNNERS:
            return self._several_scripts(args, replace(place, append=None))
        if program in ("make", "gmake"):
            return self._make(args, replace(place, append=None))
        if program in TASK_RUNNERS:
            self._tasks(call, _Place(place.folder, standalone=False, append=None, wrapped=True))
            return True
        return recognise(call.argv) is None and self._file(program, args, place)

    def _package_script(self, manager: str, args: list[str], place: _Place) -> bool:
        if manager == "pnpm" and "test" in args[1:] and args[0].startswith("-") and "run" not in args:
            place = replace(place, append=None)
        while args and args[0].startswith("-"):
            option, _, value = args.pop(0).partition("=")
            if option in _FOLDER_OPTIONS and (value or args):
                place = replace(place, folder=place.folder.at(value or args.pop(0)) or place.folder)
            elif option not in ("-s", "--silent", "--if-present"):
                return False  # a workspace filter, or something else that changes whose script it is
        if (
            any(map(_WORKSPACES.fullmatch, args[: args.index("--")] if "--" in args else args))
            and manager == "npm"
        ):
            return False
        alone = "--ignore-scripts" in args or _skips_hooks(manager, place.folder)
        explicit = args[:1] in (["run"], ["run-script"])
        args = [word for word in args[explicit:] if word not in ("-s", "--silent", "--if-present")]
        if not args or (not explicit and (manager, args[0]) == ("bun", "test")):
            return False
        name, rest = "test" if (manager, args[0]) == ("npm", "t") else args[0], args[1:]
        if manager == "pnpm" and (start := re.fullmatch(r"/\^([\w:-]+)(?:\.\*)?/", name)):
            return self._several_scripts([f"{start[1]}*"], replace(place, append=None))
        if not isinstance(place.folder.data("package.json", "scripts", name), str):
            call = Call(words=(manager, *map(shlex.quote, args)), argv=tuple(args))
            if manager == "npm" or (tool := recognise(call.argv)) is None:
                return False
            self.found.steps.append(Step(call, tool, place.folder.path, place.standalone, place.append))
            return True
        if manager == "npm" and "--" not in rest and place.append is not None:
            place = replace(place, append=f"{place.append} --")
        if manager == "npm":
            rest = rest[rest.index("--") + 1 :] if "--" in rest else []
        self._named_script(name, shlex.join(rest), place, alone=alone)
        return True

    def _named_script(self, name: str, args: str, place: _Place, *, alone: bool = False) -> None:
        scripts = place.folder.table("package.json", "scripts")
        for each in (name,) if alone else (f"pre{name}", name, f"post{name}"):
            body = scripts.get(each)
            if isinstance(body, str) and self._define(
                place.folder.join("package.json"), f"scripts.{each}", body
            ):
                self.script(
                    f"{body} {args}" if each == name else body,
                    place if each == name and not _PNPM_TEST.search(body) else replace(place, append=None),
                )

    def _several_scripts(self, args: list[str], place: _Place) -> bool:
        scripts = place.folder.table("package.json", "scripts")
        globs = [re.sub(r"^(?:npm|pnpm|yarn|bun)(?::| run | )", "", word) for word in args]
        names = [name for glob in globs for name in scripts if fnmatchcase(name, glob)]
        for name in names:
            self._named_script(name, "", place)
        return bool(names)

    def _make(self, args: list[str], place: _Place) -> bool:
        if "-C" in args[:-1]:
            place = replace(place, folder=place.folder.at(args[args.index("-C") + 1]) or place.folder)
        name = args[args.index("-f") + 1] if "-f" in args[:-1] else place.folder.find(*makefile.NAMES)
        if name is None:
            return False
        text = place.folder.text(name)
        included = [place.folder.text(other) for other in makefile.read_makefile(text).includes]
        rules = makefile.read_makefile("\n".join([text, *included]))
        if rules.switches() or any("=" in word for word in args):
            place = replace(place, standalone=False)
        self._define(place.folder.join(name), "settings", "\n".join(rules.switches()))
        default = [target for target in rules.targets if not target.startswith(".")][:1]
        named = [word for word in args if not word.startswith("-") and "=" not in word]
        wanted = [word for word in named if word in rules.targets] if named else default
        for target in wanted:
            self._target(rules, place.folder.join(name), target, place)
        return bool(wanted)

    def _target(self, rules: makefile.Makefile, path: str, name: str, place: _Place) -> None:
        target = rules.targets[name]
        recipe = [rules.expand(line) for line in target.recipe if not line.startswith("#")]
        needs = [need for need in target.needs if need in rules.targets]
        if self._define(path, f"target {name}", "\n".join([*needs, *(line.lstrip("@") for line in recipe)])):
            for need in needs:
                self._target(rules, path, need, place)
            for line in recipe:
                self.script(line.lstrip("@-+"), place)

    def _tasks(self, call: Call, place: _Place) -> None:
        for task in TASK_RUNNERS[call.argv[0]](TaskCall(call.argv[1:], place.folder)) or ():
            if task.script and self._define(task.path, f"{call.argv[0]} {task.name}", task.script):
                self.script(task.script, place)
        self.found.steps.append(Step(call, recognise(call.argv), place.folder.path, False, None))

    def _file(self, program: str, args: list[str], place: _Place) -> bool:
        """A script in the repository. Only shell is looked into; of any other, the text is the definition."""
        if program in ("sh", "bash") and args[:1] in (["-c"], ["-ec"]) and len(args) > 1:
            self.script(args[1], replace(place, append=None))
            return True
        named = (
            next((word for word in args if not word.startswith("-")), "")
            if program in _INTERPRETERS
            else program
        )
        file = place.folder.at(named) if program in _INTERPRETERS or "/" in named or "." in named else None
        if file is None or file.path not in place.folder.tree or is_test_file(file.path):
            return False
        text = place.folder.tree.text(file.path)
        is_shell = is_shell_file(file.path, text)
        code = parse(text).code if is_shell else re.sub(r"(?m)^\s*(?:#|//).*", "", text)
        lines = filter(None, map(str.strip, [*re.findall(r"\A#!.*", text), *code.split("\n")]))
        if self._define(file.path, "", "\n".join(lines)) and is_shell:
            self.script(text, replace(place, standalone=False, append=None))
        return is_shell
