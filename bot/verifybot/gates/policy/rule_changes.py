"""Compares what the blocking gates run at the merge base with what they would run on the head."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from verifybot.core.errors import ConfigError
from verifybot.core.plan import Check
from verifybot.core.text.paths import inside, is_source
from verifybot.core.text.strings import shorten, some
from verifybot.gates.context import Context
from verifybot.gates.policy.edits import RuleEdit
from verifybot.gates.policy.tool_settings import edited_settings
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.resolve import Resolution, resolve
from verifybot.languages.toolchains.shell import split
from verifybot.rules.commands import declared_checks, workflows
from verifybot.rules.config.gates import GATES
from verifybot.rules.config.schema import CONFIG_PATHS, Config
from verifybot.rules.config.sources import Configured
from verifybot.rules.declared.checks import required_checks
from verifybot.rules.existing_ci import DELEGABLE, delegated_jobs
from verifybot.rules.load import Rules, config_file, resolve_config
from verifybot.rules.workflows.calls import fan_out
from verifybot.rules.workflows.options import essence

if TYPE_CHECKING:
    from verifybot.rules.workflows.jobs import WorkflowJob


def rule_changes(context: Context, own: Configured | None) -> list[RuleEdit]:
    """`own` is the head's config, if the change edits it."""
    rules = context.rules
    old = _config_before(context) if own else Configured(rules.config, rules.file, rules.settings)
    new, config = own or old, old.config
    before = replace(rules, config=config, settings=old.settings, detect_from=context.merge_base)
    after = replace(rules, config=new.config, settings=new.settings, detect_from=context.head)
    checks = declared_checks(before, _blocking(config))
    guarded = [*checks, *required_checks(before.declarations if "test" in _blocking(config) else ())]
    guarded += _run_by_ci(before, waits=bool(context.host.read_ci))
    guarded += [member for check in guarded for member in _in_members(context, check)]
    behind = {check: resolve(check.command, Folder(context.merge_base, check.cwd)) for check in guarded}
    found = [edit for check in guarded for edit in _scripts(context, check, behind[check])]
    found += edited_settings(context, [step for each in behind.values() for step in each.steps])
    said = {edit.path for edit in found if edit.decisive}
    found += _other_parent(old.inherits_from, new.inherits_from)
    found += _weakened(config, after.config)
    found += (edit for edit in _commands(context, checks, after, own is not None) if edit.path not in said)
    found += _path_filters(before, after, checks)
    return list(dict.fromkeys(found))


def _run_by_ci(rules: Rules, *, waits: bool) -> list[Check]:
    """The steps of the jobs whose result a gate takes and cannot pass without."""
    checks = (
        Check(job.id, gate, step.run, step.path, cwd)
        for gate in filter(rules.config.gates.decides, DELEGABLE)
        for job, required in delegated_jobs(rules, gate, waits=waits).items()
        for leg in job.legs
        for step in leg.steps
        if required and step.run and (cwd := inside(".", step.cwd))
    )
    return list(dict.fromkeys(checks))


def _config_before(context: Context) -> Configured:
    try:
        return resolve_config(config_file(context.merge_base), context.host.parents)
    except ConfigError:
        return Configured(Config())


def _other_parent(old: str, new: str) -> Iterator[RuleEdit]:
    """Whatever the two hold today: those who may write there set this repository's rules from now on."""
    if old != new:
        instead = f" in place of {old}" if old else ""
        what = f"takes its rules from {new}{instead}" if new else f"stops taking its rules from {old}"
        yield RuleEdit(CONFIG_PATHS[0], what, True, "extends")


def _blocking(config: Config) -> list[str]:
    return [name for name in GATES if config.gates.decides(name)]


def _weakened(before: Config, after: Config) -> Iterator[RuleEdit]:
    for name in _blocking(before):
        old, new = (getattr(config.gates.section(name), "from_checks", ()) for config in (before, after))
        if after.gates.mode(name) not in ("blocking", before.gates.mode(name)):
            yield RuleEdit(CONFIG_PATHS[0], f"stops the `{name}` gate from blocking", True, "mode")
        elif old != new:
            yield RuleEdit(
                CONFIG_PATHS[0], f"changes which check runs answer for `{name}`", True, "from_checks"
            )


def _commands(context: Context, before: list[Check], rules: Rules, config_edited: bool) -> Iterator[RuleEdit]:
    """Checks that the head's own rules would drop, replace or add."""
    gates = _blocking(rules.config)
    after = declared_checks(rules, gates)
    edited = {name for name, _ in {*_variables(before)} ^ {*_variables(after)}}
    unread = {name for name in edited if not _may_be_read(context, name, [*before, *after])}
    old, new = ({_identity(check, unread): check for check in checks} for checks in (before, after))
    for gate in gates:
        lost = [check for key, check in old.items() if check.gate == gate and key not in new]
        gained = [check for key, check in new.items() if check.gate == gate and key not in old]
        for check in lost:
            path = CONFIG_PATHS[0] if config_edited else _edited_file(context, check)
            yield RuleEdit(path, f"{_instead(check, gained)} the `{gate}` gate", True)
        for check in () if lost else gained:
            what = f"adds {check.title} to the `{gate}` gate"
            path = CONFIG_PATHS[0] if check.configured else _edited_file(context, check)
            yield RuleEdit(path, what, False, minor=check.origin is not None)


def _instead(lost: Check, gained: list[Check]) -> str:
    same = next((each for each in gained if (each.command, each.cwd) == (lost.command, lost.cwd)), None)
    if same and (names := sorted({f"`{name}`" for name, _ in {*lost.env} ^ {*same.env}})):
        return f"changes {some(names)} for {lost.title} in"
    if gained:
        return f"replaces {lost.title} with {some(each.title for each in gained)} in"
    return f"takes {lost.title} out of"


def _variables(checks: list[Check]) -> Iterator[tuple[str, str]]:
    return ((name, repr((check.command, value))) for check in checks for name, value in check.env)


def _may_be_read(context: Context, name: str, checks: list[Check]) -> bool:
    """A workflow hands all of its variables to every step, also those that are meant for another."""
    own = [check for check in checks if name in dict(check.env)]
    tools = {tool for check in own for tool in resolve(check.command, Folder(context.head, check.cwd)).tools}
    owners = tuple(word.upper() for tool in tools for word in (tool.name.split()[0], tool.ecosystem))
    if not owners or name.startswith(owners) or any(name in check.command for check in own):
        return True
    return any(not path.startswith(".github/workflows/") for path in context.head.holding([name.encode()]))


def _identity(check: Check, unread: Collection[str] = ()) -> tuple[str, str, str]:
    """A detected command's arguments follow the layout; a configured one is exactly what was written."""
    if check.origin and not check.configured:
        calls = [essence(call.argv) for call in split(check.command) if call.argv]
        variables = [word for call in split(check.command) for word in call.words if re.match(r"\w+=", word)]
        env = [pair for pair in check.env if pair[0] not in unread]
        return check.gate, check.cwd, repr((calls, variables, re.findall(r"\|+|;", check.command), env))
    return check.gate, check.cwd, check.command if check.configured else check.name


def _in_members(context: Context, check: Check) -> Iterator[Check]:
    """The scripts that a check has the members of a workspace run."""
    for step in resolve(check.command, Folder(context.merge_base, check.cwd)).work:
        if members := fan_out(step, Folder(context.merge_base, step.cwd)):
            yield from (
                check.calling(call, cwd) for cwd, call in members.calls if Folder(context.head, cwd).files
            )


def _edited_file(context: Context, check: Check) -> str:
    """Of the files that lead to a check, the last that the change edits."""
    jobs = workflows(context.rules).jobs_of(check) if check.origin else []
    chain = [*(job.workflow for job in jobs), check.source, *(check.origin.via if check.origin else ())]
    return next((path for path in reversed(chain) if path in context.change.paths()), check.source)


def _path_filters(before: Rules, after: Rules, checks: list[Check]) -> Iterator[RuleEdit]:
    """Filters that would keep a check from changes to source files that start it now."""
    stated = [check for check in checks if check.origin and not check.configured]
    kept = (
        {_identity(check): check for check in declared_checks(after, ("test", "lint_type"))} if stated else {}
    )
    for check in (check for check in stated if _identity(check) in kept):
        old, new = workflows(before).jobs_of(check), workflows(after).jobs_of(kept[_identity(check)])
        if {job.trigger.paths for job in old} != {job.trigger.paths for job in new}:
            sources = filter(is_source, after.detect_from.entries)
            lost = (p for p in sources if _starts(old, p) and not _starts(new, p))
            if path := next(lost, None):
                yield RuleEdit(
                    old[0].workflow, f"keeps CI from running for a change to {path}", True, "paths"
                )


def _starts(jobs: "list[WorkflowJob]", path: str) -> bool:
    return any(job.trigger.admits([path]) for job in jobs)


def _scripts(context: Context, check: Check, before: Resolution) -> Iterator[RuleEdit]:
    """Edits to the scripts and targets behind a command."""
    old, new = before.definitions, resolve(check.command, Folder(context.head, check.cwd)).definitions
    for (path, name), text in (old | new).items():
        was, now = old.get((path, name), ""), new.get((path, name), "")
        # What drops out of reach is no edit of its own: the script that called it is reported.
        unreached = not (was and now) and context.merge_base.read(path) == context.head.read(path)
        if _words(was) != _words(now) and not unreached:
            what = f"edits {f'`{name}`' if name else 'this script'}, which {check.title} runs"
            if name and "\n" not in text:
                what += f": from {_quoted(was)} to {_quoted(now)}"
            yield RuleEdit(path, what, True, name.split(".")[-1].removeprefix("target "))


def _words(script: str) -> list[list[str]]:
    """Line by line, since joining two lines makes one command of two."""
    return [line.split() for line in script.split("\n") if line.strip()]


def _quoted(text: str) -> str:
    return f"`{shorten(text, 120)}`" if text else "nothing"
