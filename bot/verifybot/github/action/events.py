"""Finds base and head in the event that started the workflow."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from verifybot.core.errors import CannotVerify, UsageError
from verifybot.github.action import runner
from verifybot.github.action.state import EventTarget
from verifybot.github.api.payloads import SHA, MergeGroup, Pull

_HEADS = "refs/heads/"


class _Push(BaseModel):
    """Also a manual run, which has no `before`."""

    sha: str = Field(pattern=SHA)
    ref: str
    before: str | None = Field(None, pattern=SHA)
    deleted: bool = False


def target_of(base: str) -> EventTarget:
    """`base` is the input of that name."""
    name, path = runner.variable("GITHUB_EVENT_NAME"), runner.variable("GITHUB_EVENT_PATH")
    if name not in _EVENTS:
        raise UsageError(f"A `{name}` event names no change. Run verifybot on: {', '.join(_EVENTS)}.")
    try:
        return _EVENTS[name](json.loads(Path(path).read_bytes()), base.strip().removeprefix(_HEADS))
    except (ValueError, KeyError, TypeError) as error:
        fault = error.errors()[0]["loc"] if isinstance(error, ValidationError) else error
        raise CannotVerify(f"{path} is not a `{name}` event as GitHub writes it: {fault}.") from None


def branch_tip() -> EventTarget:
    """The branch that the workflow runs on, for maintenance."""
    name, ref = runner.variable("GITHUB_EVENT_NAME"), runner.variable("GITHUB_REF")
    if name not in ("schedule", "workflow_dispatch", "push") or not ref.startswith(_HEADS):
        raise UsageError("`mode: maintain` runs on a branch, on `schedule`, `workflow_dispatch` or `push`.")
    head = runner.variable("GITHUB_SHA")
    return EventTarget(head=head, ref=ref, base=head, base_name=ref.removeprefix(_HEADS))


def described_by(pull: Pull) -> dict[str, Any]:
    """The fields of an `EventTarget` that a pull request gives, in a merge queue too."""
    return {
        "pull": pull.number,
        "pull_head": pull.head.sha,
        "from_fork": not pull.head.repo or pull.head.repo.id != pull.base.repo.id,
        "branch": pull.head.ref,
        "author": pull.user.login if pull.user else None,
        "description": pull.description or None,
    }


def aimed_at(pull: Pull) -> dict[str, Any]:
    return {"base": _HEADS + pull.trunk, "base_name": pull.trunk}


def _pull_request(event: Any, _: str) -> EventTarget:
    # GITHUB_SHA is GitHub's test merge, and the event's `base.sha` may be long out of date.
    pull = Pull.model_validate(event["pull_request"])
    return EventTarget(
        head=pull.head.sha,
        ref=f"refs/pull/{pull.number}/head",
        **aimed_at(pull),
        **described_by(pull),
    )


def _merge_group(event: Any, _: str) -> EventTarget:
    group = MergeGroup.model_validate(event["merge_group"])
    return EventTarget(
        head=group.head_sha,
        ref=group.head_ref,
        base=group.base_sha,
        base_name=group.base_ref.removeprefix(_HEADS),
        pull=group.pull_number,
        queued=True,
    )


def _push(event: Any, base: str) -> EventTarget:
    # For an annotated tag, the event's `after` is the tag and GITHUB_SHA is its commit.
    run = {"sha": runner.variable("GITHUB_SHA"), "ref": runner.variable("GITHUB_REF")}
    push = _Push.model_validate(event | run)
    if push.deleted:
        raise UsageError("This push deletes a ref. Give the job `if: ${{ !github.event.deleted }}`.")
    default = event["repository"]["default_branch"]
    base = base or default
    branch = push.ref.removeprefix(_HEADS) if push.ref.startswith(_HEADS) else None
    # Any other branch is judged as a whole, or a harmless second push would turn it green.
    target = EventTarget(
        head=push.sha,
        ref=push.ref,
        base=_HEADS + base,
        base_name=base,
        branch=branch,
        merges=branch not in (None, base),
    )
    if branch != base:
        return target
    if not (push.before or "").strip("0"):
        raise CannotVerify(
            f"This run is on {base} itself, and names no earlier commit to compare with. "
            "Run it on another branch, or push a commit."
        )
    return target.model_copy(update={"base": push.before, "landed": base == default})


_EVENTS: dict[str, Callable[[Any, str], EventTarget]] = {
    "pull_request": _pull_request,
    "pull_request_target": _pull_request,
    "pull_request_review": _pull_request,
    "merge_group": _merge_group,
    "push": _push,
    "workflow_dispatch": _push,
}
