"""Small helpers for text that people wrote or will read."""

import re
from collections.abc import Iterable

from verifybot.core.errors import NotUtf8


def decode(data: bytes) -> str:
    """For text that is only read: a byte that is not UTF-8 becomes U+FFFD."""
    return data.decode("utf-8-sig", "replace")


def decode_strictly(data: bytes, name: str) -> str:
    """For a file that sets rules, or that we rewrite. Raises `NotUtf8`."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise NotUtf8(name, len(error.object[: error.start + 1].splitlines())) from None


def strip_ansi(text: str) -> str:
    if "\x1b" not in text:
        return text
    return re.sub(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\)|[(@-_]B?)", "", text)


def printable(text: str) -> str:
    """Makes visible what could move a cursor, reorder text or fail to encode. Tabs and newlines stay."""
    hidden = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(hidden, lambda match: _escape(ord(match[0])), text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """`printable`, with all white space as single spaces."""
    return " ".join(printable(text).split())


def _escape(code: int) -> str:
    if 0xDC80 <= code <= 0xDCFF:  # a byte of a file name that is not UTF-8
        code -= 0xDC00
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def last_lines(text: str, count: int = 40, limit: int = 4000) -> str:
    """The end of some output. Only whole words are kept, so that no part of a secret escapes redaction."""
    text = text.rstrip()
    if len(text) > limit:
        text = "…" + re.sub(r"^\S*", "", text[-limit:])
    return "\n".join(text.split("\n")[-count:])


def excerpt(text: str, count: int = 40, limit: int = 4000) -> str:
    """`last_lines`, after a quarter as much from the start: the first error is often the cause."""
    text = text.rstrip()
    end = last_lines(text, count, limit)
    before = text[: len(text) - len(end)]
    start = "\n".join(before[: limit // 4].split("\n")[: max(2, count // 4)])
    gap = before[len(start) :]
    if len(gap) < 40:
        return text
    if not gap[0].isspace():
        start = re.sub(r"(?<!\S)\S+\Z", "…", start)
    earlier = re.findall(r"(?m)^\[(\d[\d,]{0,14}) lines? left out\]$", gap)
    lines = gap.count("\n") - 1 + sum(int(each.replace(",", "")) - 1 for each in earlier)
    return "\n".join([start, *([f"[{plural(lines, 'line')} left out]"] if lines > 0 else []), end])


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def some(items: Iterable[str], limit: int = 3) -> str:
    """`a, b, c and 4 more`."""
    listed = list(items)
    shown = ", ".join(listed[:limit])
    return f"{shown} and {len(listed) - limit:,} more" if len(listed) > limit else shown


def holds_ascii(data: bytes | None, pattern: str) -> bool:
    """Whether a file matches `pattern`, in whatever case and encoding it was saved."""
    return re.search(pattern.encode(), (data or b"").replace(b"\0", b""), re.IGNORECASE) is not None


def matches_name(pattern: str, name: str) -> bool:
    """Only `*` is special, since names of jobs often have brackets."""
    first, *parts = pattern.split("*")
    if not parts or not name.startswith(first):
        return name == pattern
    at = len(first)
    for part in parts[:-1]:
        if (found := name.find(part, at)) < 0:
            return False
        at = found + len(part)
    return name[at:].endswith(parts[-1])


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A question to append to an error message, or nothing if no choice is close."""
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), list(choices), n=1)
    return f" Did you mean `{close[0]}`?" if close else ""


def duration(milliseconds: int) -> str:
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    seconds = round(milliseconds / 1000)
    return f"{milliseconds / 1000:.1f} s" if seconds < 60 else f"{seconds // 60} min {seconds % 60} s"
