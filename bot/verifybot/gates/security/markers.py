"""Inline comments that ask a scanner to pass over a line: ours, and those of other scanners."""

import re
from typing import NamedTuple

_REACH = 300
_SAME_LINE = rb"""(?ix)
    verifybot:[ ]?ignore(?!-next) | (?:gitleaks|betterleaks):allow | (?:trufflehog|kingfisher):ignore
  | ggignore | pragma:[ ]?(?:allow|white)list[ -]secret | secretlint-disable-line
  | \bnosec\b | noqa:[ \w,]*S10[567]
"""
_LINE_ABOVE = rb"""(?ix)
    verifybot:[ ]?ignore-next-line | pragma:[ ]?allowlist[ -]nextline[ -]secret | secretlint-disable-next-line
"""


class Marker(NamedTuple):
    text: str
    before: bytes
    after: bytes
    """With `before`, the marked place without its value, by which it is known in another version."""

    def count_in(self, text: bytes) -> int:
        """How many places look like this one, whatever their value."""
        lead = rb"\s*".join(map(re.escape, self.before.split(b"\n")))
        place = rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*%b[^\n]{0,2000}%b[ \t\r]*$" % (lead, re.escape(self.after))
        return len(re.findall(place, text))


def marker_at(text: bytes, start: int, end: int) -> Marker | None:
    """The marker that covers the secret at `start:end`, if there is one."""
    *earlier, before = text[max(0, start - _REACH) : start].split(b"\n")
    after = text[end : end + _REACH].partition(b"\n")[0].rstrip()
    before = before.lstrip()
    found = re.search(_SAME_LINE, before + b" " + after)
    if not found and earlier and (found := re.search(_LINE_ABOVE, earlier[-1])):
        before = earlier[-1].strip() + b"\n" + before
    return Marker(found[0].decode(), before, after) if found else None
