"""A recipe that may become a feature, and what it is to expect of the answers that it got."""

import getpass
import json
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from verifybot.core.secrets.redact import Redactor
from verifybot.core.text.strings import strip_ansi

_VOLATILE = re.compile(
    r"""(?ix) \d{4}-\d\d | \d:\d\d | \bv?\d+\.\d+(?:\.\d+)+ | \bv\d
    | \b\d{4,}\b | \d\ ?(?:[mµn]?s|sec\w*|ago)\b | \b[0-9a-f]{7,}\b
    | \b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?\ +\d
    | \b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b
    | (?<![\w<:/])/\w[\w.-]*/ | [$`\x00-\x1f\ufffd] | localhost | 127\.0"""
)
_COMPLAINT = re.compile(
    r"(?i)error|usage|fail|fatal|panic|invalid|unknown|unable|missing|required|no such"
    r"|not (?:be )?found|can(?:no|'| no)t|could not|denied|refused"
)
_MOST_TEXTS = 3


@dataclass(frozen=True)
class RecipeCommand:
    """One command that may become a step."""

    command: str
    label: str = "Example"
    documented: tuple[str, ...] = ()
    """What the README or the help says that it prints."""
    prepares: bool = False
    """It does not call the product."""
    refuses: bool = False


@dataclass(frozen=True)
class Recipe:
    title: str
    source: str
    """Where it was found, to follow "It comes from"."""
    commands: tuple[RecipeCommand, ...]
    in_checkout: bool = False
    """It needs the repository's files. Any other runs in an empty folder."""


class CommandAnswer(NamedTuple):
    code: str
    status: str
    output: str


def results(trial: RecipeCommand, answers: Sequence[CommandAnswer], redactor: Redactor) -> str | None:
    """The sentence that follows the command in its step; None if the command is of no use."""
    first = answers[0]
    is_request = trial.command.startswith("curl ")
    failed = first.code != "0" or (is_request and not first.status.startswith(("2", "3")))
    if any(one[:2] != first[:2] for one in answers) or "Traceback (most" in first.output:
        return None
    # A linter fails when it finds something, and some programs when they print their help.
    reports = not is_request and first.output.strip() and not _COMPLAINT.search(first.output)
    is_answer = failed and (reports or (trial.label == "Help" and trial.documented))
    if failed != trial.refuses and not is_answer:
        return None
    if trial.prepares:
        return None if failed else ""
    if re.search(r"(?i)version|\s-v$", trial.command):
        first = first._replace(output=re.sub(r"\S*\d.*", "", first.output))
    outputs = [" ".join(strip_ansi(one.output).split()) for one in answers]
    documented = () if "version" in trial.command else trial.documented
    held = [text for text in map(_steady, documented) if text and all(text in one for one in outputs)]
    seen = (text for text in _landmarks(first.output) if all(text in one for one in outputs))
    # The page for an unknown route is the framework's, and not the product's.
    texts = held[:12] or ([] if trial.refuses and is_request else list(dict.fromkeys(seen))[:_MOST_TEXTS])
    quoted = [f"`{text}`" for text in texts if redactor.redact(text) == text]
    listed = " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))
    if failed and trial.label == "Help" and listed:  # its exit code is a wart that may well be mended
        return f"It may fail, and the output contains {listed}."
    ending = f"It returns {first.status}" if is_request else f"It exits {first.code}"
    return f"{ending}, and the output contains {listed}." if listed else f"{ending}."


def _landmarks(output: str) -> list[str]:
    """What is likely to stay while the feature works: JSON's keys, a page's title, else the first lines."""
    with suppress(ValueError, RecursionError):
        data = json.loads(output)
        data = data[0] if isinstance(data, list) and data else data
        if isinstance(data, dict) and data:
            pairs = (f'"{key}"' for key in data)
            return [pair for pair in pairs if _steady(pair) == pair]
    if re.match(r"(?i)\s*<(?:!doctype|html)", output):
        titles = re.findall(r"<(?:title|h1)[^>]*>([^<]+)", output) or re.findall(r">([^<>{}]+)<", output)
        return [text for text in map(_steady, titles) if text]
    return [text for text in map(_steady, strip_ansi(output).split("\n")[:50]) if text]


def _steady(line: str) -> str:
    """The start of a line, up to what may differ on another day or machine."""
    line = " ".join(line.split())
    names = [socket.gethostname()]
    with suppress(KeyError, OSError):  # a container's user may have no name
        names.append(getpass.getuser())
    local = (re.search(rf"\b{re.escape(name)}\b", line) for name in names)
    ends = [found.start() for found in (_VOLATILE.search(line), *local) if found]
    end = min([*ends, 80])
    if end < len(line):
        line = re.sub(r"\S*$", "", line[:end], count=1).strip()
        return line if len(re.findall(r"\w", line)) > 2 else ""
    return line if re.search(r"\w|^\[\]$", line) else ""
