"""Reads a pull request's linked issues for a run, and verifies again when their criteria are edited."""

from dataclasses import replace

from verifybot.core.findings import digest
from verifybot.github.api.issues import READS_ISSUES, closing_pulls, linked_issues
from verifybot.rules.config.schema import Config
from verifybot.rules.contract.criteria import read_criteria
from verifybot.rules.request import Issue
from verifybot_workers.context import Job
from verifybot_workers.reconcile import reconciled
from verifybot_workers.subjects import Subject, Subjects

_PERMIT = "The App needs the permission to read issues"


def issues_of(job: Job, subject: Subject, config: Config) -> tuple[Issue, ...]:
    """With a token of its own, since GitHub makes none that asks for a permission that the App lacks."""
    number, target = subject.pull_number, subject.target
    if not (number and target) or "off" in (config.gates.mode("contract"), config.gates.contract.issues):
        return ()
    github = replace(job, permissions=READS_ISSUES).github
    return linked_issues(github, number, target.description, target.author, permit=_PERMIT)


def criteria_digest(text: str) -> str:
    """A tick, or an edit to the rest of the text, leaves it as it is."""
    return digest(*(each.text for each in read_criteria(text)))[:16]


def edited(job: Job) -> None:
    text, pulls = closing_pulls(replace(job, permissions=READS_ISSUES).github, int(job.task.key))
    for number in pulls:
        with reconciled(job, Subject.for_pull(number)) as subject:
            result, now = Subjects(job.store).result(subject), criteria_digest(text)
            if subject.target and (
                result.criteria.get(f"#{job.task.key}") != now if result else subject.started
            ):
                subject.restart(job.task.delivery)
