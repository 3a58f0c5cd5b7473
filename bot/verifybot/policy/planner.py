"""Rules + Change -> Plan: which commands run for each gate, and why the others do not."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from verifybot.git.tree import Tree
from verifybot.model.change import Change
from verifybot.model.paths import is_below, is_test_file, is_vendored
from verifybot.model.plan import Check, Level, Omitted, Plan
from verifybot.model.text import some
from verifybot.policy.config.commands import CommandSection
from verifybot.policy.config.schema import CONFIG_PATHS, Config
from verifybot.policy.request import Request
from verifybot.policy.rules import Rules
from verifybot.toolchains.folder import Folder
from verifybot.toolchains.projects import Project, find_projects, is_sample, make_checks, own_checks, reached
from verifybot.toolchains.resolve import resolve
from verifybot.toolchains.settings import settings_text


def make_plan(rules: Rules, change: Change, head: Tree, request: Request, gates: Collection[str]) -> Plan:
    """`gates` are those that will run."""
    checks, skipped = [], []
    declared = declared_checks(rules, gates)
    needed = (
        _reached_folders(rules.detect_from, change, declared)
        if request.level is not Level.CANDIDATE
        else None
    )
    for check in declared:
        if request.level is Level.MINIMAL and check.gate in ("test", "coverage"):
            skipped.append(Omitted(check.name, check.gate, "the minimal level runs no tests"))
        elif not Folder(head, check.cwd).files:
            skipped.append(Omitted(check.name, check.gate, f"the change removes {check.cwd}"))
        elif needed is not None and check.cwd not in needed:
            skipped.append(Omitted(check.name, check.gate, f"the change does not reach {check.cwd}"))
        else:
            checks.append(check)
    blocked = []
    if "test" in gates and request.level is not Level.MINIMAL:
        blocked = list(_untested(rules, declared, change, head, request))
    sources = [*([rules.file.name] if rules.file else []), *(check.source for check in checks)]
    return Plan(tuple(checks), tuple(skipped), tuple(blocked), request.level, tuple(dict.fromkeys(sources)))


def declared_checks(rules: Rules, gates: Collection[str]) -> list[Check]:
    """Every check of `gates` that the config or the repository declares, whatever the change."""
    found = {gate: _checks(rules, gate) for gate in ("lint_type", "security") if gate in gates}
    if "test" in gates or "coverage" in gates:
        found["test"] = _checks(rules, "test")
    if "coverage" in gates:
        found["test"], found["coverage"] = _with_coverage(rules, found["test"])
    return [
        check
        for gate in ("test", "lint_type", "security", "coverage")
        if gate in gates
        for check in found[gate]
    ]


def _checks(rules: Rules, gate: str) -> list[Check]:
    section: CommandSection = getattr(rules.config.gates, gate)
    if section.run:
        checks = _configured(gate, section, rules.file.name if rules.file else "")
    else:
        checks = [] if gate == "security" else _detected(gate, section, rules.detect_from)
    if gate != "test":
        return checks
    # Test commands of one folder may share a database or a port, or one may build for the next.
    return [
        replace(check, after=tuple(other.name for other in checks[:index] if other.cwd == check.cwd))
        for index, check in enumerate(checks)
    ]


def _configured(gate: str, section: CommandSection, source: str) -> list[Check]:
    commands = list(dict.fromkeys(command.strip() for command in section.run))
    names = [gate] if len(commands) == 1 else [f"{gate} {number}" for number in range(1, len(commands) + 1)]
    return [
        Check(name, gate, command, source, reports=section.report, timeout=section.timeout, configured=True)
        for name, command in zip(names, commands, strict=True)
    ]


def _detected(gate: str, section: CommandSection, tree: Tree) -> list[Check]:
    projects = find_projects(tree)
    found = [(p.path, check) for p in projects for check in own_checks(p, projects) if check.gate == gate]
    for path in dict.fromkeys([".", *(project.path for project in projects)]):
        if not any(is_below(cwd, path) for cwd, _ in found):
            found += [(path, check) for check in make_checks(Folder(tree, path), gate)]
    return [
        Check(
            check.name if cwd == "." else f"{check.name} ({cwd})",
            gate,
            check.command,
            check.source,
            cwd,
            check.reports or (section.report if cwd == "." else ()),
            section.timeout,
        )
        for cwd, check in found
    ]


def _with_coverage(rules: Rules, tests: list[Check]) -> tuple[list[Check], list[Check]]:
    """The test checks and the coverage checks. Two that have the same command share one run."""
    tree, section = rules.detect_from, rules.config.gates.coverage
    own = _configured("coverage", section, rules.file.name if rules.file else "")
    if not own and section.report:
        own = [
            replace(check, name=f"{check.name} coverage", gate="coverage", reports=section.report)
            for check in tests
        ]
    own = own or _detected("coverage", section, tree)
    if own:
        own = [replace(check, measures=not check.reports) for check in own]
        measured = {(check.command, check.cwd) for check in own if check.measures}
        tests = [replace(check, measures=(check.command, check.cwd) in measured) for check in tests]
        shared = {(check.command, check.cwd): check.after for check in tests}
        waiting = tuple(check.name for check in tests)
        return tests, [replace(check, after=shared.get((check.command, check.cwd), waiting)) for check in own]
    tests = [replace(check, measures=_is_measured(check, tree, rules.config)) for check in tests]
    return tests, [replace(check, gate="coverage", reports=()) for check in tests if check.measures]


def _is_measured(check: Check, tree: Tree, config: Config) -> bool:
    """Measuring slows the tests, so it is done only where the repository shows that it wants coverage."""
    behind = resolve(check.command, Folder(tree, check.cwd))
    step = behind.runners[0] if len(behind.runners) == 1 else None
    if step is None or step.tool is None or (meter := step.tool.meter) is None:
        return False
    if any(word in ("coverage", "c8", "nyc") for word in step.call.words):
        return False  # a second meter would spoil the first one's figures
    folder = Folder(tree, step.cwd)
    owners = [
        p for p in find_projects(tree) if p.path == step.cwd and p.ecosystem.name == step.tool.ecosystem
    ]
    if config.gates.coverage.mode or any(
        set(meter.packages) & set(p.ecosystem.dependencies(p.folder)) for p in owners
    ):
        return True
    if meter.packages:
        return False
    workflows = (tree.text(path) for path in tree.entries if path.startswith(".github/workflows/"))
    texts = [check.command, settings_text(step.tool, folder), folder.text("Makefile"), *workflows]
    return any(re.search(meter.declared_by, text) for text in texts)


def _reached_folders(tree: Tree, change: Change, checks: list[Check]) -> set[str]:
    if all(check.cwd == "." for check in checks):
        return {"."}
    return {".", *(project.path for project in reached(find_projects(tree), change.paths()))}


def _untested(
    rules: Rules, declared: list[Check], change: Change, head: Tree, request: Request
) -> Iterator[Omitted]:
    """Tests that no command would run. Passing over them in silence would be a wrong green."""
    tests = [check for check in declared if check.gate == "test"]
    if rules.config.gates.test.run:
        return
    changed = [path for path in change.paths() if not is_sample(path) or "test" in path]
    left_out = []
    for project in find_projects(head):
        touched = any(
            is_below(path, project.path) and path.endswith(project.ecosystem.endings) for path in changed
        )
        if touched or not tests or request.level is Level.CANDIDATE:
            files = map(project.folder.join, project.ecosystem.test_files(project.folder))
            homes = [check.cwd for check in tests if _may_run(check, project, rules.detect_from)]
            left_out += [
                path for path in files if _counts(path) and not any(is_below(path, h) for h in homes)
            ]
    if not tests and not left_out:
        left_out = [path for path in head.entries if is_test_file(path) and _counts(path)]
    if left_out:
        own = (
            declared_checks(replace(rules, detect_from=head), ["test"])
            if rules.detect_from is not head
            else []
        )
        new = [check for check in own if check.name not in {known.name for known in tests}]
        fix = f"Declare the test runner in the project, or set `gates.test.run` in {CONFIG_PATHS[0]}."
        if new:
            fix = f"This branch declares {new[0].title}. {request.accept_hint} verifies with it."
        yield Omitted("tests", "test", f"No test command was found for {some(dict.fromkeys(left_out))}.", fix)
    elif not tests and request.level is Level.CANDIDATE:
        fix = "Add tests, or name a command under `gates.test.run`."
        yield Omitted("tests", "test", "The candidate level needs tests, and there is none to run.", fix)


def _counts(test_file: str) -> bool:
    return not is_vendored(test_file) and not re.search(
        r"(^|/)_*(fixture|example|sample|template|testdata|doc)s?_*/", test_file
    )


def _may_run(check: Check, project: Project, tree: Tree) -> bool:
    """Whether a check is for this project's language, as far as can be told."""
    kinds = {tool.ecosystem for tool in resolve(check.command, Folder(tree, check.cwd)).tools}
    if not kinds and check.source.endswith("package.json"):
        kinds = {"node"}
    return not kinds or project.ecosystem.name in kinds
