"""Plans what is taken from the repository's own CI: what `from_checks` names, or the jobs we cannot run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from verifybot.core.plan import Check, CiCheck
from verifybot.core.text.paths import is_test_file
from verifybot.core.text.strings import matches_name
from verifybot.languages.toolchains.folder import Folder
from verifybot.languages.toolchains.purposes import Purpose, purpose_by_name
from verifybot.rules.commands import declared_checks, detected_checks, has_known_runner, settled, workflows
from verifybot.rules.config.commands import ACTIONS_APP, DelegableSection
from verifybot.rules.load import Rules

if TYPE_CHECKING:
    from verifybot.rules.workflows.jobs import Artifact, Leg, WorkflowJob

DELEGABLE = ("test", "lint_type")

_REPORTS = re.compile(r"(?i)junit|cov|test|report|result|\.(?:xml|tap)\b")
_LIKELY_ARTIFACTS = ("*junit*", "*cov*", "*test*", "*report*", "*result*")
_LONGEST_NAME = 100
_MOST_TRIALS = 4
_TRIAL_SECONDS = 300


def delegated_jobs(rules: Rules, gate: str, *, waits: bool, queued: bool = False) -> dict[WorkflowJob, bool]:
    """The workflows' jobs that answer for the gate, each with whether it cannot pass without that job.

    `waits` is for a caller that reads checks, and so can insist on the jobs that are sure to run.
    """
    section, plan = _section(rules, gate), workflows(rules)
    if section.from_checks:
        jobs = plan.jobs if section.from_app.lower() == ACTIONS_APP else ()
        return {job: True for job in jobs if any(_is_named(leg, section.from_checks) for leg in job.legs)}
    ours = {job for check in plan.checks if not check.builds for job in plan.jobs_of(check)}
    gates: dict[WorkflowJob, set[str]] = {}
    for job, each in plan.left_out:
        if job in plan.jobs and (each.needs or each.opaque or (each.gate and job not in ours)):
            by_name = "lint_type" if purpose_by_name(job.id) is Purpose.LINT else "test"
            gates.setdefault(job, set()).add(each.gate or by_name)
    if not gates:
        return {}
    found = settled(rules, gate)
    needed = {job for job, _ in found.blocked}
    needed |= set(_sure_to_test(rules, queued)) if waits and gate == "test" else set()
    is_all = gate == "test" and not found.checks and any(map(is_test_file, rules.detect_from.entries))
    # A job has one result. If it tests and lints, a failure is reported once.
    named = [name for other in DELEGABLE for name in _section(rules, other).from_checks]
    own = [job for job in found.apart if max(gates.get(job, {""})) == gate]
    own = [job for job in own if job in needed or not all(_is_named(leg, named) for leg in job.legs)]
    return {job: job in needed or is_all for job in (*own, *(job for job, _ in found.blocked))}


def _sure_to_test(rules: Rules, queued: bool) -> Iterator[WorkflowJob]:
    """The jobs that run on every pull request, and run tests in a way that we cannot."""
    plan = workflows(rules)
    for job, each in plan.left_out:
        is_outside = not job.legs[0].steps and purpose_by_name(job.id) is Purpose.TEST
        is_started = job.trigger.in_queue if queued else job.trigger.event == "pull_request"
        if job in plan.jobs and is_started and not job.conditional:
            yield from [job] if is_outside or (each.gate == "test" and (each.needs or each.opaque)) else []


def is_left_to_ci(rules: Rules, gate: str, changed: Sequence[str]) -> bool:
    """Whether the gate runs nothing. A detected command is a guess, and gives way to CI's own tests."""
    if _section(rules, gate).from_checks:
        return True
    if gate != "test" or rules.declarations or not any(_sure_to_test(rules, not changed)):
        return False
    return not any(check.origin or check.configured for check in declared_checks(rules, [gate]))


def ci_checks(rules: Rules, gate: str, changed: Sequence[str]) -> list[CiCheck]:
    """`changed` is empty where path filters do not apply, as in a merge queue."""
    section, jobs = _section(rules, gate), delegated_jobs(rules, gate, waits=True, queued=not changed)
    wanted = rules.config.gates.test.artifacts
    plain = CiCheck(gate, "", section.from_app if section.from_checks else ACTIONS_APP, section.timeout)
    plain = replace(plain, configured=bool(section.from_checks), artifacts=wanted or _LIKELY_ARTIFACTS)
    found: dict[str, CiCheck] = {}
    for job, required in jobs.items():
        for leg in job.legs:
            if not section.from_checks or _is_named(leg, section.from_checks):
                check = _of_leg(rules, replace(plain, required=required), job, leg, changed)
                if check.name not in found or found[check.name].filtered:
                    found[check.name] = check
    checks = list(found.values())
    if not section.from_checks:
        return checks
    # Of a name that only a run knows, the config may say more than the workflow.
    exact = [check for check in checks if "*" not in check.name or check.name in section.from_checks]
    for name in section.from_checks:
        like = [c for c in checks if matches_name(name, c.name) or matches_name(c.name, name)]
        is_settled = like and all(check in exact and "*" not in name for check in like)
        if not is_settled and name not in found:
            model = next((check for check in like if not check.filtered), like[0] if like else plain)
            is_open = "*" in name and (not like or any("*" in check.name for check in like))
            exact.append(replace(model, name=name, open_ended=is_open, copies=1, artifacts=plain.artifacts))
    return exact


def _of_leg(rules: Rules, plain: CiCheck, job: WorkflowJob, leg: Leg, changed: Sequence[str]) -> CiCheck:
    plan, name = workflows(rules), leg.check_name
    uploads = [each.name for each in leg.uploads if _may_hold_reports(each)]
    wanted = rules.config.gates.test.artifacts
    # Another workflow's job of the same name must not answer for one that has yet to start.
    namesakes = {
        other.workflow
        for other in plan.jobs
        if changed and other.trigger.event == "pull_request" and name in other.check_names
        if not other.filtered_out(changed)
    }
    return replace(
        plain,
        name=name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}*",
        filtered=job.filtered_out(changed),
        skipped_as=job.skipped_as,
        open_ended="*" in name,
        copies=max(1, len(namesakes)),
        artifacts=wanted or (tuple(uploads) if leg.steps else plain.artifacts),
        cwd=next(
            (each.cwd for other, each in plan.left_out if other is job and each.gate == plain.gate), "."
        ),
    )


def _may_hold_reports(upload: Artifact) -> bool:
    paths = [path for text in upload.paths for path in text.split() if "html" not in path]
    return any(_REPORTS.search(f"{upload.name} {path}") for path in paths)


def trial_checks(rules: Rules, changed: Sequence[str]) -> list[Check]:
    """Test commands that CI answers for, and of which some tests may run without CI's services."""
    section = _section(rules, "test")
    jobs = [job for job in delegated_jobs(rules, "test", waits=False) if not job.filtered_out(changed)]
    checks = [check for job in jobs if not section.run for check in _without_services(rules, job)]
    if is_left_to_ci(rules, "test", changed):
        own = declared_checks(rules, ["test"])
        checks = [*own, *checks] if section.from_checks else checks
        checks = checks or detected_checks("test", section, rules)
    distinct: dict[tuple[str, str], Check] = {}
    for check in checks:
        distinct.setdefault((check.command, check.cwd), check)
    known = [check for check in distinct.values() if has_known_runner(check, rules.detect_from)]
    return [
        replace(check, name=check.name or check.command, timeout=min(section.timeout, _TRIAL_SECONDS))
        for check in (checks if section.run else known[:_MOST_TRIALS] or checks[:1])
    ]


def _without_services(rules: Rules, job: WorkflowJob) -> Iterator[Check]:
    from verifybot.rules.workflows.legs import LegReader  # slow to import

    for leg in [leg for leg in job.legs if leg.needs and not leg.elsewhere][:1]:
        reader = LegReader(job, replace(leg, needs=""), Folder(rules.detect_from, "."))
        for check in (check for check in reader.checks if check.gate == "test"):
            yield replace(check, before=tuple(map(_named, check.before)))


def _named(build: Check) -> Check:
    name = f"{build.command} ({build.cwd})"
    return replace(build, name=name, origin=build.origin and replace(build.origin, name=name))


def _is_named(leg: Leg, names: Sequence[str]) -> bool:
    return any(matches_name(name, leg.check_name) or matches_name(leg.check_name, name) for name in names)


def _section(rules: Rules, gate: str) -> DelegableSection:
    section: DelegableSection = getattr(rules.config.gates, gate)
    return section
