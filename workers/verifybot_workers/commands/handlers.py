"""What each command does. A handler returns its reply, if it has one, or raises `Mistake`."""

from collections.abc import Callable, Iterable

from verifybot.contract import history
from verifybot.model.errors import VerifybotError
from verifybot.model.text import did_you_mean, shorten, some
from verifybot.policy.config.gates import GATES
from verifybot.render.escape import code, prose
from verifybot.secrets.redact import Redactor
from verifybot_workers.commands.call import Call, Mistake
from verifybot_workers.subjects import Grant, KnownFinding, Result, Ruling

_SHORTEST_ID = 6


def again(call: Call) -> None:
    _vouch(call)
    call.run_again()


def full(call: Call) -> None:
    again(call)
    call.subject.in_full, call.subject.run_without_reuse = call.target.head, call.subject.run


def gates(call: Call) -> None:
    names = [name for word in call.words for name in word.lower().replace("-", "_").split(",") if name]
    for name in names:
        if name not in GATES:
            raise Mistake(f"There is no gate named {code(shorten(name, 40))}.{did_you_mean(name, GATES)}")
    _vouch(call)
    _answer_later(call, "gates", gates=names)


def doctor(call: Call) -> None:
    _answer_later(call, "doctor")


def explain(call: Call) -> str:
    return _finding(call).explanation


def waive(call: Call) -> None:
    finding, reason = _finding(call), " ".join(call.words[1:])
    if not finding.waivable:
        raise Mistake("That names something that could not be verified, which cannot be waived.")
    content = None if finding.names_content else _content_seen(call)
    _rule(call, finding.fingerprint, shorten(reason, 400), content)


def unwaive(call: Call) -> None:
    known = [finding.fingerprint for finding in call.last_result.findings] if call.last_result else []
    fingerprint = _one_of({*call.subject.rulings, *known}, call.words[0])
    ruling = call.subject.rulings.get(fingerprint)
    _rule(call, fingerprint, None)  # noted in any case: the waiver's own delivery may be late
    if not ruling or not ruling.reason:
        raise Mistake("No command has waived that finding. A waiver in the config is removed there.")


def accept_rules(call: Call) -> None:
    call.subject.acceptance = Grant(by=call.user.login, content=_content_seen(call))
    call.run_again()


def authorize(call: Call) -> None:
    name, known = call.words[0].strip("`"), _result(call).capabilities
    if name not in known:
        listed = f" There are: {some(map(code, known), 12)}." if known else " The base declares none."
        raise Mistake(f"There is no capability {code(shorten(name, 80))}.{listed}")
    call.subject.authorized[name] = Grant(by=call.user.login, content=_content_seen(call))
    call.run_again()


def object_to(call: Call) -> None:
    reason = shorten(Redactor().redact(" ".join(call.words[1:])), 400)
    _steer_loop(call, history.object_to, reason=reason)


def resume(call: Call) -> None:
    _steer_loop(call, history.resume)


def _steer_loop(call: Call, steer: Callable[..., None], **more: str) -> None:
    task = call.words[0].strip("`'\"“”:,")
    try:
        steer(call.job.store, call.subject.key, task, by=call.user.login, order=call.comment.id, **more)
    except VerifybotError as error:
        raise Mistake(prose(str(error))) from None
    call.run_again()


def _vouch(call: Call) -> None:
    """A maintainer who asks for a run also allows this head's code to run."""
    call.subject.asked_for = call.target.head
    if call.can_write and not call.user.is_bot and call.subject.by_newcomer:
        call.require_seen_head()
        call.subject.released = call.target.head


def _answer_later(call: Call, kind: str, **args: object) -> None:
    key = "-".join([str(call.comment.id), *call.words])[:100]
    call.job.queue.submit(call.job.follow_up(kind, key, "slow", {"subject": call.subject.key, **args}))


def _rule(call: Call, fingerprint: str, reason: str | None, content: str | None = None) -> None:
    earlier = call.subject.rulings.get(fingerprint)
    if earlier is None or earlier.comment <= call.comment.id:
        ruling = Ruling(by=call.user.login, reason=reason, content=content, comment=call.comment.id)
        call.subject.rulings[fingerprint] = ruling
        if reason or (earlier and earlier.reason):
            call.run_again()


def _content_seen(call: Call) -> str:
    result = _result(call)
    call.require_seen_head()
    if result.head != call.target.head:
        raise Mistake("The newest commit has no report yet. Read it when it comes, then repeat the command.")
    return result.content


def _result(call: Call) -> Result:
    if call.last_result is None:
        raise Mistake("There is no report yet. Wait for it, then repeat the command.")
    return call.last_result


def _finding(call: Call) -> KnownFinding:
    findings = {finding.fingerprint: finding for finding in _result(call).findings}
    return findings[_one_of(findings, call.words[0])]


def _one_of(fingerprints: Iterable[str], word: str) -> str:
    start = word.strip("`'\"“”:,.()").lower()
    matches = [each for each in fingerprints if len(start) >= _SHORTEST_ID and each.startswith(start)]
    if len(matches) != 1:
        raise Mistake(
            f"The report has no finding {code(shorten(start, 40))}. Give the 16 digits shown beside one."
        )
    return matches[0]
