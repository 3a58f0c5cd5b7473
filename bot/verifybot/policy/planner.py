"""Rules + Change -> Plan: which commands run for each gate, and why the others do not."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from verifybot.git.tree import Tree
from verifybot.model.capabilities import PolicyMode
from verifybot.model.change import Change
from verifybot.model.errors import UsageError
from verifybot.model.plan import Check, Level, Omitted, Plan
from verifybot.policy.commands import declared_checks as declared_checks
from verifybot.policy.declared.files import unapplied_edits
from verifybot.policy.levels import needs_candidate
from verifybot.policy.request import Request
from verifybot.policy.rules import Rules
from verifybot.policy.untested import untested
from verifybot.toolchains.folder import Folder
from verifybot.toolchains.projects import find_projects, reached


def make_plan(
    rules: Rules,
    change: Change,
    head: Tree,
    request: Request,
    gates: Collection[str],
    which: Callable[[str, Sequence[str]], str | None],
) -> Plan:
    """`gates` are those that will run. `which` finds a program where the commands will look for it."""
    because = request.candidate_because or needs_candidate(rules.config.verification, change)
    level = Level.CANDIDATE if because and request.level is Level.AFFECTED else request.level
    declared = declared_checks(rules, gates)
    checks, skipped = _narrowed(declared, level, rules.detect_from, change, head)
    files = [*([rules.file.name] if rules.file else []), *(each.file for each in rules.declarations)]
    plan = Plan(
        tuple(checks),
        tuple(skipped),
        level=level,
        sources=tuple(dict.fromkeys([*files, *(check.source for check in checks)])),
        required=Level.CANDIDATE if because or level is Level.CANDIDATE else Level.AFFECTED,
        required_because=because,
        mode=_mode(rules),
        notes=tuple(
            f"This branch's {path} does not judge it. {request.accept_hint} applies that."
            for path in unapplied_edits(change.paths(), head, request)
        ),
    )
    tests = [check for check in declared if check.gate == "test"]
    if rules.declarations:
        from verifybot.policy.declared.planning import add_capabilities, gating_checks

        plan = add_capabilities(plan, rules, change, head, request, which if "test" in gates else None)
        tests += gating_checks(plan)
    elif asked := [name for name, by in request.authorized.items() if not by and "test" in gates]:
        raise UsageError(f"There is no capability `{asked[0]}`: {change.base_name} has no verification.yml.")
    if "test" in gates and level is not Level.MINIMAL:
        missed = tuple(untested(rules, tests, change, head, replace(request, level=level)))
        detected = any(check.gate == "test" and not check.configured for check in declared)
        whole = plan.mode is PolicyMode.AUTHORITATIVE and not missed and not detected
        plan = replace(plan, blocked=(*plan.blocked, *missed), whole=whole)
    return plan


def _mode(rules: Rules) -> PolicyMode:
    modes = {declaration.mode for declaration in rules.declarations} or {PolicyMode.LEGACY}
    return modes.pop() if len(modes) == 1 else PolicyMode.AUGMENT


def _narrowed(
    declared: list[Check], level: Level, tree: Tree, change: Change, head: Tree
) -> tuple[list[Check], list[Omitted]]:
    checks, skipped = [], []
    needed = None if level is Level.CANDIDATE else _reached_folders(tree, change, declared)
    for check in declared:
        if level is Level.MINIMAL and check.gate in ("test", "coverage"):
            skipped.append(Omitted(check.name, check.gate, "the minimal level runs no tests"))
        elif not Folder(head, check.cwd).files:
            skipped.append(Omitted(check.name, check.gate, f"the change removes {check.cwd}"))
        elif needed is not None and check.cwd not in needed:
            skipped.append(Omitted(check.name, check.gate, f"the change does not reach {check.cwd}"))
        else:
            checks.append(check)
    return checks, skipped


def _reached_folders(tree: Tree, change: Change, checks: list[Check]) -> set[str]:
    if all(check.cwd == "." for check in checks):
        return {"."}
    return {".", *(project.path for project in reached(find_projects(tree), change.paths()))}
