"""Runs the stages of one maintenance pass in order. The CLI and the App both call it."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from verifybot.core.clock import ms_since
from verifybot.core.errors import UsageError
from verifybot.core.findings import digest
from verifybot.core.git.log import line_of
from verifybot.core.git.patch import patch_between
from verifybot.core.git.repo import Repo
from verifybot.core.git.snapshot import commit_tree, snapshot, with_scratch_objects
from verifybot.core.git.tree import Tree
from verifybot.core.report import map_strings
from verifybot.core.secrets.redact import Redactor
from verifybot.core.store.base import DamagedRecord
from verifybot.core.text.strings import did_you_mean
from verifybot.featuremap.form import WARNING
from verifybot.featuremap.locate import choose_map
from verifybot.featuremap.maintenance.apply_renames import mend_references
from verifybot.featuremap.maintenance.draft import Draft
from verifybot.featuremap.maintenance.driving import confirm, drive_map
from verifybot.featuremap.maintenance.history import NameHistory
from verifybot.featuremap.maintenance.index import tidy_index
from verifybot.featuremap.maintenance.live import FeatureDriver
from verifybot.featuremap.maintenance.outcome import (
    coverage,
    decide,
    next_step,
    remaining_mismatches,
    what_was_checked,
)
from verifybot.featuremap.maintenance.result import EditedFile, Pass, Surface
from verifybot.featuremap.maintenance.review import review
from verifybot.featuremap.maintenance.state import PassState
from verifybot.featuremap.maintenance.stored import EvidenceFile, evidence_files, keep_pass, new_id
from verifybot.featuremap.maintenance.surfaces import unmapped
from verifybot.featuremap.maintenance.survey import survey
from verifybot.host import Host
from verifybot.rules.config.maintain import MaintainSection
from verifybot.rules.config.schema import Config
from verifybot.rules.load import config_file, resolve_config
from verifybot.runs.signals import interruptions_cancel

_KIND = "maintained"


@dataclass(frozen=True, slots=True)
class Maintained:
    report: Pass
    """Redacted, so fit to be shown."""
    patch: str
    files: tuple[EditedFile, ...]
    """`patch` and `files` are exact, and empty unless the outcome is `changed`."""
    evidence: tuple[EvidenceFile, ...]
    record: str
    """Where the store keeps the pass and its evidence; empty if it could not."""


def maintain(repo: Repo, host: Host, *, commit: str | None = None, skill: str | None = None) -> Maintained:
    """Of `commit`, or of the working tree. Writes to neither. Raises `UsageError` without a single target."""
    with interruptions_cancel(host.cancel):
        return _maintain(repo, host, commit, skill)


def _maintain(repo: Repo, host: Host, commit: str | None, skill: str | None) -> Maintained:
    started = time.monotonic()
    with host.scratch_folder() as folder:
        repo = with_scratch_objects(repo, folder)
        committed = commit or repo.resolve("HEAD") or ""
        head = Tree(repo, commit or working_commit(repo, committed, folder))
        redactor = host.start_redacting()
        config = resolve_config(config_file(head), host.parents).config
        work = _begin(head, config, skill, host, redactor, folder)
        if work.settings.drive != "off":
            drive_map(work)
        mend_references(work)
        if work.session:
            review(work)
        confirm(work)
        report = _report(work, committed, _surfaces(work, committed, host))
        files = tuple(work.draft.files.values()) if report.edits else ()

    def shown(text: str) -> str:
        if head.commit != committed:  # the stand-in commit's id means nothing to anyone
            text = re.sub(rf"(?i)commit {head.commit[:10]}", "the uncommitted work", text)
            text = "" if text == head.commit else text
        return redactor.redact(text)

    redacted, record = map_strings(replace(report, duration_ms=ms_since(started)), shown), ""
    evidence = evidence_files(work.evidence, redactor.redact)
    with suppress(OSError):
        record = keep_pass(host.store, redacted, evidence, config.evidence.retention_days)
    return Maintained(redacted, report.patch, files, evidence, record)


def working_commit(repo: Repo, head: str, folder: Path) -> str:
    if repo.work_tree is None:
        raise UsageError(f"{repo.git_dir} has no working tree. Run this in a checkout.")
    tree = snapshot(repo, folder / "index").tree
    if not head:
        return commit_tree(repo, tree)
    return head if tree == Tree(repo, head).id else commit_tree(repo, tree, head)


def _begin(
    head: Tree, config: Config, skill: str | None, host: Host, redactor: Redactor, folder: Path
) -> PassState:
    settings = config.maintain or MaintainSection()
    target = choose_map(head, skill or settings.skill)
    history = NameHistory(head, target)
    draft = tidy_index(Draft(head, target), history)
    driver = FeatureDriver(head, config, host, folder, settings.timeout)
    session = None
    if host.reviewer and config.gates.review.model:
        session = host.review_session(head, redactor, folder)
    work = PassState(settings, draft, history, survey(draft.tree, draft.map, history), driver, session)
    ids = [page.id for page in draft.map.features]
    for unknown in sorted(settings.features.keys() - ids):
        work.notes.append(
            f"`maintain.features` names `{unknown}`, which is no feature.{did_you_mean(unknown, ids)}"
        )
    if head.repo.shallow_commits() & set(history.commits):
        work.notes.append("This clone is shallow, so renames and failures may not be traced. Fetch it whole.")
    return work


def _surfaces(work: PassState, committed: str, host: Host) -> list[Surface]:
    """Since the last pass that found none. Before any pass, since the map last changed."""
    head, key, last = work.draft.head, digest(work.draft.folder)[:32], None
    with suppress(DamagedRecord):
        last = (host.store.get(_KIND, key) or {}).get("commit")
    if last not in work.history.commits:
        last = (line_of(head.repo, head.commit, 1, work.draft.folder) or [head.commit])[0]
    found = unmapped(work.history.tree(last), head, work.draft.map)
    with suppress(OSError):
        host.store.put(_KIND, key, {"commit": last if found else committed})
    return found


def _report(work: PassState, committed: str, surfaces: list[Surface]) -> Pass:
    draft, mismatches = work.draft, list(remaining_mismatches(work))
    features = [coverage(work, page) for page in draft.map.features]
    outcome, blockers = decide(work, features, mismatches)
    advice = [one for one in draft.map.findings if one.severity is WARNING and one.rule != "map/unindexed"]
    ships = outcome == "changed"
    return Pass(
        outcome=outcome,
        skill=draft.folder,
        commit=committed,
        features=tuple(features),
        edits=draft.edits() if ships else (),
        patch=patch_between(draft.head.repo, draft.head.commit, draft.tree.commit) if ships else "",
        regressions=tuple(one for one in mismatches if one.cause == "regression"),
        problems=tuple(one for one in mismatches if one.cause != "regression"),
        blockers=tuple(blockers),
        unmapped=tuple(surfaces),
        findings=(*advice, *work.survey.findings),
        notes=tuple(dict.fromkeys(work.notes)),
        evidence_files=tuple(sorted(work.evidence)[:500]),
        duration_ms=0,
        id=new_id(committed),
        checked=what_was_checked(features),
        next_step=next_step(work, features, mismatches) if outcome == "blocked" else "",
        source_only=work.settings.drive == "off" and not mismatches and not draft.files,
    )
