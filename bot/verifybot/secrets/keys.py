"""Finds private keys, however they are quoted, indented or escaped."""

import re

from verifybot.secrets.checksums import from_base64
from verifybot.secrets.types import Detector, Secret
from verifybot.secrets.values import is_filler

_LONGEST = 20_000
_HEADER_END = rb"(?: BLOCK)?(?:-----| ----)"
# What may stand between two lines of a key: white space, escapes, quotes, comment signs, concatenation.
_GAP = rb"""(?:\\{1,4}[nrt]|&\#x?\w{1,3};|<br ?/?>|[\s"'`,\\#*>;.]|[+/]{1,2}(?=[\s"']))"""
_FIELD = rb"(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{0,100}"
_FIRST = rb"(?:%b|%b){0,400}+((?:[A-Za-z0-9+/]|\\/){20,%d}+={0,2})" % (_GAP, _FIELD, _LONGEST)
_NEXT = rb"%b{1,200}+((?:[A-Za-z0-9+/=]|\\/){1,200}+)" % _GAP
_END = rb"%b{0,200}+(?:=\S{4}|----[- ]END|Private-MAC)" % _GAP


def _lines(text: bytes, at: int) -> list[re.Match[bytes]]:
    """The lines of base64 from `at` on. A short one is the last."""
    lines: list[re.Match[bytes]] = []
    line = re.compile(_FIRST).match(text, at)
    while line and line.end() < at + _LONGEST:
        if len(line[1]) < 20 and not re.compile(_END).match(text, line.end()):
            break
        lines.append(line)
        line = re.compile(_NEXT).match(text, line.end())
    return lines


def _key(lines: list[re.Match[bytes]], start: int, shortest: int = 60) -> Secret | None:
    value = b"\n".join(line[1] for line in lines)
    if len(value) < shortest or is_filler(value[-200:].decode()):
        return None
    return Secret("private-key", "a private key", start, lines[-1].end(), value)


def _pem(text: bytes, start: int, end: int) -> Secret | None:
    header = re.compile(rb"----[- ]BEGIN [A-Z0-9 ]{0,30}\Z").search(text, max(0, start - 50), start)
    rest = re.compile(_HEADER_END).match(text, end)
    return _key(_lines(text, rest.end()), header.start()) if header and rest else None


def _putty(text: bytes, start: int, end: int) -> Secret | None:
    count = re.compile(rb"\d{1,3}").match(text, end)
    return _key(_lines(text, count.end()), start, shortest=40) if count else None


def _encoded_pem(text: bytes, start: int, end: int) -> Secret | None:
    """A key file encoded once more, as Kubernetes holds them."""
    if b"PRIVATE KEY" not in from_base64(text[start : start + 56]):
        return None
    match = re.compile(rb"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{120,%d}={0,2}" % _LONGEST).match(text, start)
    if not match:
        return None
    return Secret("private-key", "a private key in base64", start, match.end(), match[0])


def _jwk(text: bytes, start: int, end: int) -> Secret | None:
    match = re.compile(rb'\s{0,9}:\s{0,9}"([\w-]{43,1400})"').match(text, end)
    if not match or b'"kty"' not in text[max(0, start - 4000) : end + 4000] or is_filler(match[1].decode()):
        return None
    return Secret("private-key", "a private JSON Web Key", *match.span(1), match[1], guessed=True)


DETECTORS = (
    Detector(("PRIVATE KEY",), _pem),
    Detector(("Private-Lines: ",), _putty),
    Detector(("LS0tLS1CRUdJTi",), _encoded_pem),
    Detector(('"d"',), _jwk),
)
