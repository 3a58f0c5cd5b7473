"""One pass of a multi-pattern matcher over a text, and the detectors that it wakes."""

from collections.abc import Callable, Iterator
from functools import cache

from verifybot.secrets import keys, literals, logins, tokens
from verifybot.secrets.matcher import Matcher
from verifybot.secrets.types import Detector, Secret


@cache
def _anchors(in_code: bool) -> list[tuple[bytes, Detector]]:
    detectors = (*tokens.DETECTORS, *keys.DETECTORS, *logins.DETECTORS, literals.detector(in_code=in_code))
    return [(anchor.encode(), detector) for detector in detectors for anchor in detector.anchors]


@cache
def _matcher() -> Matcher:
    anchors = _anchors(False)
    return Matcher([anchor for anchor, _ in anchors], [detector.any_case for _, detector in anchors])


def find_secrets(
    text: bytes, *, in_code: bool = False, progress: Callable[[int], None] = lambda found: None
) -> list[Secret]:
    """The secrets in `text`, in order and without overlaps. In code, an unquoted value is an expression.

    `progress` is told now and then how many there are so far, and may raise to end the search.
    """
    anchors = _anchors(in_code)
    found: list[Secret] = []
    for hits in _matcher().windows(text):
        for index, end in hits:
            anchor, detector = anchors[index]
            if secret := detector.read(text, end - len(anchor), end):
                found.append(secret)
        progress(len(found))
    return list(_best_of_overlaps(found))


def _best_of_overlaps(found: list[Secret]) -> Iterator[Secret]:
    """A token that is also a literal is reported once, as the token."""

    def rank(secret: Secret) -> tuple[bool, bool, int]:
        return not secret.doubt, not secret.guessed, secret.end - secret.start

    best: Secret | None = None
    for secret in sorted(found, key=lambda secret: secret.start):
        if best and secret.start < best.end:
            best = max(best, secret, key=rank)
            continue
        if best:
            yield best
        best = secret
    if best:
        yield best
