"""What is remembered about a pull request or a merge group, which are both called a subject."""

import os
import time
from datetime import datetime

from pydantic import BaseModel, field_validator

from verifybot.core.plan import CiCheck
from verifybot.core.report import Verdict
from verifybot.core.store.base import DAY, Record, Store
from verifybot.github.api.approval_log import ApprovalLog
from verifybot.github.api.checks import CheckContent
from verifybot.github.api.payloads import MergeGroup, PullState
from verifybot_workers.rulings import ACCEPT_RULES, AUTHORIZE, Content, InForce, Ruling

_RETENTION = 180 * DAY


class SubjectTarget(BaseModel):
    """Everything on GitHub that a verdict depends on. When any of it changes, the verdict is void."""

    head: str
    head_ref: str
    """Where the base repository has `head`."""
    base_name: str
    """For a layer of a stack, the trunk."""
    base: str | None = None
    """None means the base branch's tip at the time of the run."""
    description: str = ""
    branch: str | None = None
    author: str | None = None
    clone_url: str
    html_url: str
    pull_head: str = ""
    """For a merge queue's entry, its pull request's head."""
    rulings: str = ""
    """For such an entry, a digest of the pull request's rulings."""


class Subject(BaseModel):
    key: str
    number: int | None = None
    group: MergeGroup | None = None
    target: SubjectTarget | None = None
    """None once it is closed."""
    draft: bool = False
    by_newcomer: bool = False
    head_since: datetime | None = None
    """A time on GitHub's clock by which the head had been pushed, and aimed at this base."""
    left_heads: list[str] = []
    """Earlier heads whose check runs are still to be closed."""

    known_since: float = 0
    """On GitHub's clock. What was ruled before then is not in this record."""
    redis_start: str = ""
    """The start of Redis since which this record has been compared with GitHub."""
    seen: PullState | None = None
    """The newest state that a read has given."""
    expected: PullState | None = None
    """What an event has told of, and no read has confirmed."""
    news_at: float = 0
    """When either last changed. For a merge queue's entry, when its ref was first missed."""
    heard: list[str] = []
    """The latest events that were taken into account."""
    left_queue: bool = False

    run: str = ""
    """Names the one verification whose result is wanted."""
    run_since: float = 0
    started: bool = False
    delivery: str = ""
    commented: str = ""
    """The run that the comment describes."""

    rulings: dict[str, Ruling] = {}
    approvals: ApprovalLog = ApprovalLog()
    entries: list[str] = []
    """The keys of its entries in the merge queue."""
    failed_in_queue: str | None = None
    """The run whose pass an entry has overturned."""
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

    @property
    def pull_number(self) -> int | None:
        """For a merge queue's entry, that of its pull request."""
        return self.group.pull_number if self.group else self.number

    def restart(self, delivery: str, *, new_request: bool = True) -> None:
        """Voids the verdict, and whatever run is on its way to one."""
        self.run, self.started, self.delivery = os.urandom(8).hex(), False, delivery
        if new_request:
            self.run_since = time.time()


class KnownFinding(BaseModel):
    fingerprint: str
    waivable: bool
    waived_as: str = ""
    """The name of the waiver that covers it."""
    explanation: str


class Result(BaseModel):
    """One run's answer, ready to be published."""

    run: str
    verdict: Verdict
    check: CheckContent
    """Unfinished while other Apps' check runs are awaited."""
    signals: CheckContent | None = None
    comment: str | None = None
    """None leaves the pull request's comment as it is."""
    comment_is_news: bool = True
    """Whether it is worth a new comment, rather than only an edit."""
    mention: tuple[str, str] | None = None
    """The label and text of a comment of its own, which wakes whoever fixes a failed round."""
    findings: list[KnownFinding] = []
    approvable: list[str] = []
    """The fingerprints of those that wait for approval, or have it."""
    head: str = ""
    base_name: str = ""
    content: str = ""
    """What a new ruling is bound to."""
    files: str = ""
    capabilities: list[str] = []
    """The ids that can be authorized."""
    due_at: float | None = None
    """When the passing of time alone would change the report."""
    held_as_draft: bool = False
    authors_may_waive: bool = False
    awaited: list[CiCheck] = []
    awaited_state: str = ""
    criteria: dict[str, str] = {}
    """For each linked issue, a digest of the criteria that were judged."""
    advice_follows: bool = False
    """Runs that only advise are still going. `signals` is what to show should they never end."""

    @field_validator("awaited", mode="before")
    @classmethod
    def _one_per_name(cls, stored: list[Record]) -> list[Record]:
        """Earlier records held all of a gate's names in one entry."""
        return [{**each, "name": name} for each in stored for name in each.get("names") or [each["name"]]]

    @property
    def edition(self) -> str:
        """Tells this result's comment from every other."""
        return f"{self.run} so far" if self.advice_follows else self.run

    def is_about(self, target: SubjectTarget) -> bool:
        return (self.head, self.base_name) == (target.head, target.base_name)


class Subjects:
    """One repository's subjects. Change them only under the job's lock."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, key: str) -> Subject | None:
        record = self._store.get("subject", key)
        return Subject.model_validate(self._migrated(record)) if record else None

    def _migrated(self, record: Record) -> Record:
        """Earlier records kept grants apart from waivers, and bound only some waivers to content."""
        if "authorized" not in record:
            return record
        last = (self._store.get("result", record["key"]) or {}).get("content") or None
        rulings = {
            name: each if each["content"] else {**each, "content": last, "unbound": True}
            for name, each in record["rulings"].items()
        }
        rulings |= {AUTHORIZE + name: grant for name, grant in record["authorized"].items()}
        rulings |= {ACCEPT_RULES: record["acceptance"]} if record["acceptance"] else {}
        return {**record, "rulings": rulings}

    def save(self, subject: Subject) -> None:
        for head in {each.head for each in (subject.target, subject.expected) if each}:
            keys = {*self._keys_at(head), subject.key}
            self._store.put("commit", head, {"subjects": sorted(keys)}, keep_for=_RETENTION)
        self._store.put("subject", subject.key, subject.model_dump(mode="json"), keep_for=_RETENTION)

    def at(self, commit: str) -> list[Subject]:
        """The open subjects whose head is `commit`."""
        found = filter(None, map(self.get, self._keys_at(commit)))
        return [subject for subject in found if subject.target and subject.target.head == commit]

    def is_expected(self, commit: str) -> bool:
        """Whether an event has told of an open pull request at `commit` that is not yet confirmed."""
        states = (subject.expected for subject in filter(None, map(self.get, self._keys_at(commit))))
        return any(state and state.open and state.head == commit for state in states)

    def pull_of(self, entry: Subject) -> Subject | None:
        number = entry.group and entry.group.pull_number
        return self.get(Subject.for_pull(number).key) if number else None

    def rulings_for_entry(self, entry: Subject, target: SubjectTarget) -> InForce:
        """Those of its pull request, for the content that the pull request has."""
        pull = self.pull_of(entry)
        last = pull and self.last_result(pull)  # it may be being verified again
        content = Content("", "")
        if last and (last.head, last.base_name) == (target.pull_head, target.base_name):
            content = Content(last.content, last.files or last.content)
        return InForce.among(pull.rulings if pull else {}, content)

    def queue_failure(self, pull: Subject) -> Result | None:
        """The result of its last entry in the merge queue, if that held this head and did not pass."""
        record = self._store.get("result", f"{pull.key}-queued")
        result = Result.model_validate(record) if record else None
        return result if result and pull.target and result.is_about(pull.target) else None

    def save_queue_failure(self, pull: Subject, result: Result | None) -> None:
        if result is None:
            self._store.delete("result", f"{pull.key}-queued")
        else:
            self._store.put("result", f"{pull.key}-queued", result.model_dump(mode="json"), keep_for=30 * DAY)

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
