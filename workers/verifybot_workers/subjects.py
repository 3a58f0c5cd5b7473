"""What is remembered about a pull request or a merge group, which are both called a subject."""

import os
import time
from datetime import datetime

from pydantic import BaseModel

from verifybot.github.checks import Check
from verifybot.github.models import MergeGroup
from verifybot.model.report import Verdict
from verifybot.store.base import DAY, Store

_RETENTION = 180 * DAY


class Target(BaseModel):
    """Everything on GitHub that a verdict depends on. When any of it changes, the verdict is void."""

    head: str
    head_ref: str
    """Where the base repository has `head`."""
    base_name: str
    base: str | None = None
    """None means the base branch's tip at the time of the run."""
    description: str = ""
    branch: str | None = None
    author: str | None = None
    clone_url: str
    html_url: str


class Ruling(BaseModel):
    """A maintainer's waiver of a finding, or its withdrawal."""

    by: str
    reason: str | None
    content: str | None = None
    """The `Result.content` that it holds for; None where the fingerprint already stands for content."""
    comment: int
    """Comment ids only grow, so this orders rulings that arrive out of order."""
    own: bool = False
    """It is the author's, and so holds only under rules that have `authors_may_waive`."""


class Grant(BaseModel):
    by: str
    content: str
    """The `Result.content` that it holds for."""


class Subject(BaseModel):
    key: str
    number: int | None = None
    group: MergeGroup | None = None
    target: Target | None = None
    """None once it is closed."""
    draft: bool = False
    by_newcomer: bool = False
    head_since: datetime | None = None
    """A time on GitHub's clock by which the head had been pushed."""
    left_heads: list[str] = []
    """Earlier heads whose check runs are still to be closed."""

    run: str = ""
    """Names the one verification whose result is wanted."""
    run_since: float = 0
    started: bool = False
    delivery: str = ""
    commented: str = ""
    """The run that the comment describes."""

    rulings: dict[str, Ruling] = {}
    acceptance: Grant | None = None
    """Of the change's own rules."""
    authorized: dict[str, Grant] = {}
    in_full: str = ""
    """The head that is verified at the candidate level, also by later runs."""
    without_reuse: bool = False
    """From `/verify full` until a run has ended, however often it is restarted."""
    asked_for: str = ""
    """The head for which someone asked for a run, draft or not."""
    released: str = ""
    """The head that a maintainer has allowed to run."""

    @classmethod
    def for_pull(cls, number: int) -> "Subject":
        return cls(key=f"pull-{number}", number=number)

    @classmethod
    def for_group(cls, group: MergeGroup) -> "Subject":
        return cls(key=f"group-{group.head_sha}", group=group)

    def restart(self, delivery: str, *, new_request: bool = True) -> None:
        """Voids the verdict, and whatever run is on its way to one."""
        self.run, self.started, self.delivery = os.urandom(8).hex(), False, delivery
        if new_request:
            self.run_since = time.time()


class Awaited(BaseModel):
    """A gate whose result comes from another App's check runs."""

    gate: str
    names: list[str]
    app: str
    timeout: float


class KnownFinding(BaseModel):
    fingerprint: str
    waivable: bool
    names_content: bool
    """Whether its fingerprint changes with what is at fault. A failed test's names only the test."""
    explanation: str


class Result(BaseModel):
    """One run's answer, ready to be published."""

    run: str
    verdict: Verdict
    check: Check
    """Unfinished while other Apps' check runs are awaited."""
    signals: Check | None = None
    comment: str | None = None
    """None leaves the pull request's comment as it is."""
    comment_is_news: bool = True
    """Whether it is worth a new comment, rather than only an edit."""
    mention: tuple[str, str] | None = None
    """The label and text of a comment of its own, which wakes whoever fixes a failed round."""
    findings: list[KnownFinding] = []
    head: str = ""
    base_name: str = ""
    content: str = ""
    """A digest of what the change does, which a rebase or a new message leaves as it is."""
    capabilities: list[str] = []
    """The ids that can be authorized."""
    due_at: float | None = None
    """When the passing of time alone would change the report."""
    held_as_draft: bool = False
    authors_may_waive: bool = False
    awaited: list[Awaited] = []
    awaited_state: str = ""

    def is_about(self, target: Target) -> bool:
        return (self.head, self.base_name) == (target.head, target.base_name)


class Subjects:
    """One repository's subjects. Change them only under the job's lock."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, key: str) -> Subject | None:
        record = self._store.get("subject", key)
        return Subject.model_validate(record) if record else None

    def save(self, subject: Subject) -> None:
        if subject.target:
            keys = {*self._keys_at(subject.target.head), subject.key}
            self._store.put("commit", subject.target.head, {"subjects": sorted(keys)}, keep_for=_RETENTION)
        self._store.put("subject", subject.key, subject.model_dump(mode="json"), keep_for=_RETENTION)

    def at(self, commit: str) -> list[Subject]:
        """The open subjects whose head is `commit`."""
        found = filter(None, map(self.get, self._keys_at(commit)))
        return [subject for subject in found if subject.target and subject.target.head == commit]

    def last_result(self, subject: Subject) -> Result | None:
        """The newest result, even if it is void."""
        record = self._store.get("result", subject.key)
        return Result.model_validate(record) if record else None

    def result(self, subject: Subject) -> Result | None:
        last = self.last_result(subject)
        return last if last and last.run == subject.run else None

    def save_result(self, subject: Subject, result: Result) -> None:
        self._store.put("result", subject.key, result.model_dump(mode="json"), keep_for=_RETENTION)

    def drop_result(self, subject: Subject) -> None:
        self._store.delete("result", subject.key)

    def _keys_at(self, commit: str) -> list[str]:
        return list((self._store.get("commit", commit) or {}).get("subjects", ()))
