"""The jobs of commands whose reply needs the repository. They never touch a check run."""

from collections.abc import Callable
from dataclasses import replace

from verifybot import engine
from verifybot.doctor import diagnose
from verifybot.github.comments import put_comment
from verifybot.model.findings import digest
from verifybot.render.doctor import markdown as plan_markdown
from verifybot.render.escape import fence
from verifybot_workers.context import Job
from verifybot_workers.results import markdown
from verifybot_workers.session import Session, open_session
from verifybot_workers.subjects import Subjects
from verifybot_workers.verify import explain_failure


def gates(job: Job) -> None:
    def run(session: Session) -> str:
        request = replace(session.configured()[0], gates=tuple(job.task.args["gates"]))
        report = markdown(session.subject, engine.verify(session.repo, request, session.host))
        return f"{report}\nOnly some gates ran, so the `verifybot` check stays as it is."

    _reply(job, run)


def doctor(job: Job) -> None:
    def run(session: Session) -> str:
        return plan_markdown(diagnose(session.repo, session.configured()[0], session.host))

    _reply(job, run)


def _reply(job: Job, run: Callable[[Session], str]) -> None:
    with job.lock():  # the command that queued this has then saved what it changed
        subject = Subjects(job.store).get(job.task.args["subject"])
    if not subject or not subject.target or not subject.number:
        return
    try:
        with open_session(job, subject) as session:
            text = run(session)
    except Exception as error:
        text = f"That could not be done.\n\n{fence(explain_failure(job, error))}"
    with job.lock():
        put_comment(job.github, subject.number, f"reply-{digest(job.task.id)[:16]}", text)
