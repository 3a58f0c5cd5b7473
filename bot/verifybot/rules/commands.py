"""The commands that the config gives, else those that the workflows run, else those that are detected."""

import re
import shlex
from collections.abc import Collection
from dataclasses import replace

from verifybot.core.change import Change
from verifybot.core.git.tree import Tree
from verifybot.core.plan import WORKSPACE, Check
from verifybot.core.text.paths import is_below
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.pre_commit import CONFIG
from verifybot.languages.toolchains.projects import find_projects, make_checks, own_checks
from verifybot.languages.toolchains.resolve import resolve
from verifybot.languages.toolchains.settings import settings_text
from verifybot.rules.config.commands import CommandSection
from verifybot.rules.config.schema import Config
from verifybot.rules.declared.files import authority_over
from verifybot.rules.load import Rules
from verifybot.rules.workflows.authority import Settled, WorkflowPlan, settle


def declared_checks(rules: Rules, gates: Collection[str]) -> list[Check]:
    """Every check of `gates` that the config or a project's own files declare, whatever the change."""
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


def gained_checks(rules: Rules, known: list[Check], change: Change, head: Tree) -> list[Check]:
    """Those of a new project, or for tests in a new place. They run beside `known`, and replace none."""
    is_flat = all(check.cwd == "." for check in known)
    if rules.detect_from is head or (
        is_flat and all(f.old_blob and f.path == f.old_path for f in change.files)
    ):
        return []
    gained = []
    for gate in ("test", "lint_type"):
        old = [check for check in known if check.gate == gate]
        new = _checks(replace(rules, detect_from=head), gate) if old else []
        kept = {check.name for check in new}
        for check in new:
            beside = [other.name for other in old if other.cwd == check.cwd]
            if not beside or (gate == "test" and check.name not in beside and kept.issuperset(beside)):
                gained.append(replace(check, after=tuple(beside)))
    return gained


def has_known_runner(check: Check, tree: Tree) -> bool:
    return bool(resolve(check.command, Folder(tree, check.cwd)).runners)


def _checks(rules: Rules, gate: str) -> list[Check]:
    section: CommandSection = getattr(rules.config.gates, gate)
    if section.run:
        checks = _configured(gate, section, rules)
        checks = checks if gate == "security" else [_as_in_workflow(check, rules) for check in checks]
    else:
        checks = [] if gate == "security" else settled(rules, gate).checks
    if gate != "test":
        return checks
    # Test commands of one folder may share a database or a port, or one may build for the next.
    return [
        replace(check, after=tuple(other.name for other in checks[:index] if other.cwd == check.cwd))
        for index, check in enumerate(checks)
    ]


def workflows(rules: Rules) -> WorkflowPlan:
    if not any(path.startswith((".github/workflows/", CONFIG)) for path in rules.detect_from.entries):
        return WorkflowPlan()
    from verifybot.rules.workflows.plan import workflow_plan  # slow to import

    return workflow_plan(rules.detect_from, rules.base_name)


def settled(rules: Rules, gate: str) -> Settled:
    """For the `test` or the `lint_type` gate, where the config names no command."""
    section: CommandSection = getattr(rules.config.gates, gate)
    if section.run:
        return Settled()
    plan = workflows(rules)
    stated = tuple(
        replace(
            check,
            timeout=section.timeout,
            reports=section.report if check.cwd == "." and not check.builds else (),
        )
        for check in plan.checks
        if not authority_over(check.cwd, rules.declarations)
    )
    apart = tuple(each for each in plan.left_out if not authority_over(each[1].cwd, rules.declarations))
    plan = replace(plan, checks=stated, left_out=apart)
    return settle(plan, gate, detected_checks(gate, section, rules), rules.detect_from)


def spelled_out(check: Check) -> str:
    """A check as one command for the config, which runs in the repository's root."""
    variables = [f"{name}={shlex.quote(value)}" for name, value in check.env if WORKSPACE not in value]
    if variables and re.search(r"[;&|$\n]", check.command):
        variables = ["export", *variables, "&&"]
    return " ".join(
        [*([f"cd {shlex.quote(check.cwd)} &&"] if check.cwd != "." else []), *variables, check.command]
    )


def _as_in_workflow(check: Check, rules: Rules) -> Check:
    """A command of the config that a workflow runs too gets the install and the builds that it has there."""
    stated = next((each for each in workflows(rules).checks if spelled_out(each) == check.command), None)
    if stated is None or stated.origin is None:
        return check
    rooted = tuple(pair for pair in stated.env if WORKSPACE in pair[1])
    origin = replace(stated.origin, jobs=())
    return replace(check, env=rooted, before=stated.before, builds=stated.builds, origin=origin)


def _configured(gate: str, section: CommandSection, rules: Rules) -> list[Check]:
    source = rules.source_of("gates", gate, "run")
    commands = list(dict.fromkeys(command.strip() for command in section.run))
    names = [gate] if len(commands) == 1 else [f"{gate} {number}" for number in range(1, len(commands) + 1)]
    return [
        Check(name, gate, command, source, reports=section.report, timeout=section.timeout, configured=True)
        for name, command in zip(names, commands, strict=True)
    ]


def detected_checks(gate: str, section: CommandSection, rules: Rules) -> list[Check]:
    tree = rules.detect_from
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
            env=check.env,
        )
        for cwd, check in found
        if not authority_over(cwd, rules.declarations)
    ]


def _with_coverage(rules: Rules, tests: list[Check]) -> tuple[list[Check], list[Check]]:
    """The test checks and the coverage checks. Two that have the same command share one run."""
    tree, section = rules.detect_from, rules.config.gates.coverage
    own = _configured("coverage", section, rules)
    if not own and section.report:
        own = [
            replace(check, name=f"{check.name} coverage", gate="coverage", reports=section.report)
            for check in tests
        ]
    own = own or detected_checks("coverage", section, rules)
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
    if config.gates.coverage.mode or re.search(meter.active, " ".join(step.call.argv)):
        return True
    if any(set(meter.packages) & set(p.ecosystem.dependencies(p.folder)) for p in owners):
        return True
    if meter.packages:
        return False
    files = (tree.text(path) for path in tree.entries if path.startswith(".github/workflows/"))
    texts = [check.command, settings_text(step.tool, folder), folder.text("Makefile"), *files]
    return any(re.search(meter.declared_by, text) for text in texts)
