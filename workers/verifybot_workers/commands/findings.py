"""The commands about one finding."""

from collections.abc import Iterable

from verifybot.model.text import shorten
from verifybot.render.escape import code
from verifybot_workers.commands.call import Call, Mistake
from verifybot_workers.subjects import KnownFinding, Ruling

_SHORTEST_ID = 6


def explain(call: Call) -> str:
    return _finding(call).explanation


def waive(call: Call) -> None:
    finding, reason = _finding(call), " ".join(call.words[1:])
    if not finding.waivable:
        raise Mistake("That names something that could not be verified, which cannot be waived.")
    content = None if finding.names_content else call.content_seen()
    _rule(call, finding.fingerprint, shorten(reason, 400), content)


def unwaive(call: Call) -> None:
    known = [finding.fingerprint for finding in call.last_result.findings] if call.last_result else []
    fingerprint = _one_of({*call.subject.rulings, *known}, call.words[0])
    ruling = call.subject.rulings.get(fingerprint)
    _rule(call, fingerprint, None)  # noted in any case: the waiver's own delivery may be late
    if not ruling or not ruling.reason:
        raise Mistake("No command has waived that finding. A waiver in the config is removed there.")


def _rule(call: Call, fingerprint: str, reason: str | None, content: str | None = None) -> None:
    earlier = call.subject.rulings.get(fingerprint)
    if earlier is None or earlier.comment <= call.comment.id:
        ruling = Ruling(
            by=call.user.login,
            reason=reason,
            content=content,
            comment=call.comment.id,
            own=call.rules_on_own_work,
        )
        call.subject.rulings[fingerprint] = ruling
        if reason or (earlier and earlier.reason):
            call.run_again()


def _finding(call: Call) -> KnownFinding:
    findings = {finding.fingerprint: finding for finding in call.result().findings}
    return findings[_one_of(findings, call.words[0])]


def _one_of(fingerprints: Iterable[str], word: str) -> str:
    start = word.strip("`'\"“”:,.()").lower()
    matches = [each for each in fingerprints if len(start) >= _SHORTEST_ID and each.startswith(start)]
    if len(matches) != 1:
        raise Mistake(
            f"The report has no finding {code(shorten(start, 40))}. Give the 16 digits shown beside one."
        )
    return matches[0]
