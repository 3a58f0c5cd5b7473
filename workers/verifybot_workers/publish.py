"""Shows stored results on GitHub. Call these under the job's lock."""

from verifybot.github.checks import Check, CommitChecks
from verifybot.github.comments import put_comment
from verifybot.github.verdicts import REPORT
from verifybot.model.findings import digest
from verifybot.model.report import Verdict
from verifybot.render.escape import code
from verifybot_workers.context import Job
from verifybot_workers.subjects import Result, Subject, Subjects

VERDICT_CHECK = "verifybot"
SIGNALS_CHECK = "verifybot / signals"

_WORST_FIRST = (Verdict.FAILED, Verdict.INCOMPLETE, Verdict.PASSED)


def publish_commit(job: Job, commit: str, why_left: str = "Closed") -> None:
    """A check run belongs to a commit, so it shows the worst of the open subjects that have this head."""
    subjects = Subjects(job.store)
    checks = CommitChecks(job.github, commit)
    finished: list[tuple[Subject, Result]] = []
    for subject in subjects.at(commit):
        result = subjects.result(subject)
        if not result or not result.check.finished:
            checks.show(VERDICT_CHECK, result.check if result else _pending(subject), subject.key)
            return
        finished.append((subject, result))
    if not finished:
        checks.cancel_unfinished(why_left)
        return
    worst, result = min(finished, key=lambda pair: _WORST_FIRST.index(pair[1].verdict))
    identity = f"{worst.key}:{digest(*(subject.run for subject, _ in finished))[:16]}"
    checks.show(VERDICT_CHECK, _with_others(result.check, finished), identity)
    if result.signals:
        checks.show(SIGNALS_CHECK, result.signals, identity)


def publish_comment(job: Job, number: int, result: Result) -> None:
    if result.comment is not None:
        put_comment(job.github, number, REPORT, result.comment, create=result.comment_is_news)
    if result.mention:
        put_comment(job.github, number, *result.mention)


def _pending(subject: Subject) -> Check:
    if subject.started:
        return Check(state="in_progress", title="Verifying", summary="The gates are running.")
    return Check(state="queued", title="Queued", summary="The verification starts when a worker is free.")


def _with_others(check: Check, finished: list[tuple[Subject, Result]]) -> Check:
    if len(finished) == 1:
        return check
    listed = "; ".join(
        f"{f'#{subject.number}' if subject.number else 'the merge queue'}, "
        f"into {code(subject.target.base_name)}: {result.verdict}"
        for subject, result in finished
        if subject.target
    )
    note = f"This commit is proposed more than once, and the check shows the worst result ({listed})."
    return check.model_copy(update={"summary": f"{note}\n\n{check.summary}"})
