"""One pass of a multi-pattern matcher over a text, and the detectors that it wakes."""

from collections.abc import Iterator
from functools import cache

import hyperscan

from verifybot.secrets import keys, literals, logins, tokens
from verifybot.secrets.types import Detector, Secret


@cache
def _anchors(in_code: bool) -> list[tuple[bytes, Detector]]:
    detectors = (*tokens.DETECTORS, *keys.DETECTORS, *logins.DETECTORS, literals.detector(in_code=in_code))
    return [(anchor.encode(), detector) for detector in detectors for anchor in detector.anchors]


@cache
def _matcher() -> hyperscan.Database:
    """Plain strings compile in a few milliseconds, so nothing is kept on disk."""
    anchors = _anchors(False)
    database = hyperscan.Database()
    database.compile(
        expressions=[b"".join(b"\\x%02x" % byte for byte in anchor) for anchor, _ in anchors],
        ids=list(range(len(anchors))),
        flags=[hyperscan.HS_FLAG_CASELESS if detector.any_case else 0 for _, detector in anchors],
    )
    return database


def find_secrets(text: bytes, *, in_code: bool = False) -> list[Secret]:
    """The secrets in `text`, in order and without overlaps. In code, an unquoted value is an expression."""
    anchors, matcher = _anchors(in_code), _matcher()
    found: list[Secret] = []

    def on_anchor(index: int, _start: int, end: int, _flags: int, _context: object) -> None:
        anchor, detector = anchors[index]
        if secret := detector.read(text, end - len(anchor), end):
            found.append(secret)

    # Scratch space serves one scan at a time, and several threads scan.
    matcher.scan(text, match_event_handler=on_anchor, scratch=hyperscan.Scratch(matcher))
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
