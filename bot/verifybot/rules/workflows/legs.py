"""Goes through one leg of a job, and sorts its commands: to install, to run as checks, and to leave out."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace

from verifybot.core.plan import WORKSPACE, Check, Origin, SetupStep
from verifybot.core.text.strings import some
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.pre_commit import CONFIG
from verifybot.languages.toolchains.purposes import Purpose, purpose_by_name, purpose_of
from verifybot.languages.toolchains.resolve import Resolution, resolve
from verifybot.languages.toolchains.shell import Call, parse
from verifybot.languages.toolchains.shell.launchers import unquote
from verifybot.languages.toolchains.vocabularies import VOCABULARIES
from verifybot.languages.toolchains.vocabulary import RunnerTask, TaskCall, Vocabulary, machine_version
from verifybot.rules.workflows import actions, calls, options
from verifybot.rules.workflows.expressions import SECRET_MARK, is_known
from verifybot.rules.workflows.jobs import JobStep, Leg, WorkflowJob
from verifybot.rules.workflows.left_out import GATES, UNREAD, LeftOut, described, quoted
from verifybot.rules.workflows.scripts import ShellState, commands_of, moved
from verifybot.rules.workflows.versions import RuntimeVersion, versions_of

_DEPTH_LIMIT = 6
_MOST_COMMANDS = 500
_MAY_PREPARE = (Purpose.SYSTEM, Purpose.UNKNOWN, Purpose.FILES, Purpose.REWRITE, Purpose.BUILD)


@dataclass(frozen=True, slots=True)
class _Source:
    """Where a command stands."""

    step: JobStep
    line: int
    via: tuple[str, ...] = ()
    depth: int = 0


class LegReader:
    def __init__(self, job: WorkflowJob, leg: Leg, root: Folder) -> None:
        self.job, self._root = job, root
        self.checks: list[Check] = []
        self.left_out: list[LeftOut] = []
        self.publishes = False
        self._needs, self._left = leg.needs, _MOST_COMMANDS
        self._exported: dict[str, str] = {}
        self._setup: list[SetupStep] = []
        self._builds: list[Check] = []
        self._lacks: list[str] = []
        self._versions: dict[str, RuntimeVersion] = {}
        """By ecosystem, those that are not the machine's."""
        self._downloads = False
        self._take_over(versions_of(leg.matrix, (), root))
        for step in leg.steps:
            self._take_over(versions_of({}, [step], root))
            self._downloads |= step.uses == "actions/download-artifact"
            self._step(step)
            if actions.signs_in(step):
                self._needs = self._needs or f"the credentials from {step.path}:{step.line}"

    def _take_over(self, versions: Sequence[RuntimeVersion]) -> None:
        for each in versions:
            self._versions.pop(each.language.ecosystem, None)
            if each.number not in ("", machine_version(each.language)):
                self._versions[each.language.ecosystem] = each

    def _step(self, step: JobStep) -> None:
        script = actions.script_of(step, self._root) if step.uses else step.run
        at = _Source(step, step.line)
        if script is None:
            self._set_aside(actions.purpose_of_action(step), step.uses, at)
        elif not re.match(r"$|(ba)?sh\b", step.shell):
            self._set_aside(purpose_by_name(step.name), f"{step.shell} script", at, UNREAD)
        else:
            env = {**step.env, **self._exported, **{name: step.env[name] for name in step.own_env}}
            state = ShellState(moved(self._root, step.cwd), env, self._exported, step.optional)
            for command in commands_of(script, state):
                below = command.line + 1 if "\n" in step.run else 0
                self._command(command.text, command.state, replace(at, line=step.line + below))

    def _script(self, script: str, state: ShellState, at: _Source) -> None:
        for command in commands_of(script, state.copy()):
            self._command(command.text, command.state, replace(at, depth=at.depth + 1))

    def _command(self, text: str, state: ShellState, at: _Source) -> None:
        self._left -= 1
        text, folder = options.without_unknown_output(text), state.folder
        commands = parse(text).commands
        call = commands[0] if commands and isinstance(commands[0], Call) and commands[0].argv else None
        is_lost = folder is None or at.depth > _DEPTH_LIMIT or self._left < 0
        if call and len(commands) == 1 and not is_lost and self._unwraps(call, state, at):
            return
        behind = resolve(text, folder or self._root)
        purpose = purpose_of(behind, call.argv if call else ())
        if folder is None or is_lost:
            self._set_aside(purpose, text, at, "" if folder else "its folder is not in the repository")
        elif purpose is not Purpose.PUBLISH and self._splits(text, purpose, behind, state, at):
            return
        elif call and calls.is_threshold(call):
            self._join_threshold(call, folder)
        elif purpose is Purpose.FILES and call and self._is_early_copy(call, folder) and is_known(text):
            self._setup.append(SetupStep(folder.path, "", text))
        elif purpose not in GATES:
            self._set_aside(purpose, text, at, cwd=folder.path)
        elif self._downloads and purpose is not Purpose.BUILD and not behind.tools:
            self._set_aside(purpose, text, at, "it may check what an earlier job made", folder.path)
        elif not state.may_fail and "--exit-zero" not in text:
            self._check(purpose, text, state, at)

    def _unwraps(self, call: Call, state: ShellState, at: _Source) -> bool:
        """Follows an installer, or a task runner that would make an environment of its own."""
        assert state.folder
        variables = calls.variables_of(call)
        if found := calls.installing(call, state.folder):
            installer, (installs, then) = found
            self._install(installer, installs, state, at)
            self._script(" ".join([*variables, then]) if then else "", state, at)
            return True
        if (read := calls.task_reader(call)) is None:
            return False
        env = state.env | dict(unquote(word).split("=", 1) for word in variables)
        language = next((each for each in VOCABULARIES if call.program in each.task_runners), None)
        other = self._versions.get(language.ecosystem) if language else None
        version = other.number if other else machine_version(language) if language else ""
        tasks = read(TaskCall(call.argv[1:], state.folder, env, version))
        if tasks is None:
            self.left_out.append(
                LeftOut(quoted(" ".join(call.words)), at.step.path, at.line, UNREAD, opaque=True)
            )
        self._tasks(call.program, tasks or (), replace(state, env=env), at)
        return True

    def _tasks(self, runner: str, tasks: Sequence[RunnerTask], state: ShellState, at: _Source) -> None:
        hooks = [task for task in tasks if task.script is None and task.path == CONFIG]
        if hooks and not state.may_fail:
            what = f"pre-commit's {some((hook.name for hook in hooks), 6)}"
            self.left_out.append(
                LeftOut(what, at.step.path, at.line, "such hooks are not fetched", "lint_type")
            )
        for task in (task for task in tasks if task not in hooks):
            inner, named = replace(at, via=(*at.via, task.path)), purpose_by_name(task.name)
            if named in (Purpose.PUBLISH, Purpose.ASIDE):
                self._set_aside(named, f"{runner} {task.name}", inner)
            elif task.script is None:
                unread = described(named, f"{runner} {task.name}", at.step.path, at.line, UNREAD, ".")
                self.left_out.append(replace(unread, opaque=True))
            else:  # what it installs and builds is for itself alone
                kept = list(self._setup), list(self._lacks), list(self._builds)
                self._script("\n".join([*task.installs, task.script]), state, inner)
                self._setup, self._lacks, self._builds = kept

    def _install(self, language: Vocabulary, commands: Sequence[str], state: ShellState, at: _Source) -> None:
        assert state.folder
        secret = options.secrets_in(state.env, at.step.own_env)
        for command in () if state.may_fail else commands:
            followed = is_known(command) and not secret and "$" not in command.replace("$VERIFYBOT", "")
            self._setup.append(SetupStep(state.folder.path, language.ecosystem, command if followed else ""))

    def _splits(
        self, text: str, purpose: Purpose, behind: Resolution, state: ShellState, at: _Source
    ) -> bool:
        """Takes apart a command that runs a script in each member of a workspace, and one that installs.

        That one is never run whole, since it may run in the user's own environment.
        """
        steps = [(step, Folder(self._root.tree, step.cwd)) for step in behind.work if not step.wrapped]
        inner = replace(at, via=(*at.via, *(path for path, _ in behind.definitions)))
        members = calls.fan_out(*steps[0]) if len(steps) == 1 and steps[0][0].standalone else None
        if members and members.is_all and purpose in (Purpose.TEST, Purpose.LINT):
            parts = [(command, Folder(self._root.tree, cwd)) for cwd, command in members.calls]
        elif not any(calls.installing(s.call, folder) or calls.task_reader(s.call) for s, folder in steps):
            return False
        elif behind.definitions and all(name for _, name in behind.definitions):
            parts = [(" ".join(step.call.words), folder) for step, folder in steps]
        else:
            parts = [("$", self._root)]
        if not any("$" in command for command, _ in parts):
            for command, folder in parts:
                self._script(command, replace(state, folder=folder), inner)
            return True
        self._set_aside(Purpose.INSTALL, text, at)
        if purpose in GATES:
            self._set_aside(purpose, text, at, "it installs as well, in a way that could not be followed")
        return True

    def _join_threshold(self, call: Call, folder: Folder) -> None:
        """A check of coverage belongs to the tests that measure for it."""
        files = ("pyproject.toml", ".coveragerc", "setup.cfg", "tox.ini")
        text, last = " ".join(call.words), self.checks[-1] if self.checks else None
        may_fail = re.search("fail[-_]under", "".join([text, *map(folder.text, files)]))
        if last and (last.gate, last.cwd) == ("test", folder.path) and may_fail and is_known(text):
            self.checks[-1] = replace(last, command=f"{last.command} && {text}")

    def _is_early_copy(self, call: Call, folder: Folder) -> bool:
        sources = [word for word in call.argv[1:-1] if word[:1] != "-"] if call.program == "cp" else []
        return not self._builds and all(map(folder.has, sources))

    def _set_aside(self, purpose: Purpose, text: str, at: _Source, reason: str = "", cwd: str = ".") -> None:
        self.publishes |= purpose is Purpose.PUBLISH
        if purpose is Purpose.INSTALL:
            self._setup.append(SetupStep(cwd, "", ""))
        if purpose in (Purpose.QUIET, Purpose.INSTALL) or at.step.optional:
            return
        if purpose is Purpose.SERVICE:
            self._needs = self._needs or f"the service that {quoted(text)} starts"
        self._lacks += [quoted(text)] if purpose in _MAY_PREPARE else []
        self.left_out.append(described(purpose, text, at.step.path, at.line, reason, cwd))

    def _check(self, purpose: Purpose, text: str, state: ShellState, at: _Source) -> None:
        assert state.folder
        gate, cwd, is_test = GATES[purpose], state.folder.path, purpose is Purpose.TEST
        secrets = re.findall(rf"{SECRET_MARK}(\w*)", text)
        secrets += options.secrets_in(state.env, state.env if is_test else at.step.own_env)
        if needs := f"the secret {secrets[0]}" if secrets else self._needs if is_test else "":
            what = quoted(text)
            self.left_out.append(
                LeftOut(what, at.step.path, at.line, f"it needs {needs}", gate, cwd, needs=needs)
            )
            return
        if not is_known(text):
            self._set_aside(purpose, text, at, "it uses a value that only a run on GitHub has", cwd)
            return
        text = options.only_checking(
            text if shutil.which("python") else re.sub(r"^python ", "python3 ", text)
        )
        env = options.passed_on(state.env | {WORKSPACE[1:]: WORKSPACE}, text)
        versions = tuple((name, each.number) for name, each in self._versions.items())
        origin = Origin(at.line, (self.job.key,), at.via, tuple(self._setup), versions, tuple(self._lacks))
        check = Check("", gate, text, at.step.path, cwd, env=tuple(sorted(env.items())), origin=origin)
        self.checks.append(replace(check, before=tuple(self._builds), builds=purpose is Purpose.BUILD))
        self._builds += self.checks[-1:] if purpose is Purpose.BUILD else []
