"""Edits that make a check easier to pass: a swallowed exit code, or a lower threshold."""

import re
from collections.abc import Iterator

from verifybot.gates.context import Context
from verifybot.gates.proof.found import weight
from verifybot.model.findings import Finding
from verifybot.model.paths import is_test_code
from verifybot.model.text import shorten

_SETTINGS = re.compile(
    r"""(?x) (?:^|/) (?: package\.json | (?:GNU)?[mM]akefile | pyproject\.toml | setup\.cfg
      | (?:tox|pytest)\.ini | \.coveragerc | \.(?:nyc|c8)rc[.\w]* | (?:jest|vitest|vite)\.config\.\w+
      | \.?codecov\.ya?ml | \.gitlab-ci\.yml | [^/]*\.sh | scripts?/[\w-]+ ) $
      | ^\.(?:github|circleci)/.*\.ya?ml$"""
)
_RUNNER = (
    r"\b(?:pytest|unittest|jest|vitest|mocha|tox|(?:go|cargo|make|bun|npm|pnpm|yarn)(?: run)? test|--test)\b"
)
_CANNOT_FAIL = re.compile(
    rf"""(?mx) ^(?![ \t]*\#)(?!.*\binstall\b).*?(?:{_RUNNER.replace(" ", "[ ]")}|[ ]--test\b)
      (?:[^&\n]|&\d)*? (?: \|\|[ ]*(?:true|:|exit[ ]0|echo\b(?!.*exit)) | ;[ ]*(?:true|exit[ ]0) )
    | ^\t@?-.*{_RUNNER.replace(" ", "[ ]")}"""
)
_THRESHOLD = re.compile(
    r"(fail[-_]under|\b(?:branches|functions|lines|statements|target))\W{1,4}(\d+(?:\.\d+)?)"
)


def loosened(context: Context) -> Iterator[Finding]:
    for file in context.change.files:
        if file.old_blob and _SETTINGS.search(file.path) and not is_test_code(file.path):
            old, new = context.merge_base.text(file.old_path), context.head.text(file.path)
            yield from _cannot_fail(context, file.path, old, new)
            yield from _thresholds(context, file.path, old, new)


def _cannot_fail(context: Context, path: str, old: str, new: str) -> Iterator[Finding]:
    before, after = _unfailing(old), _unfailing(new)
    for line, text in after.items() if len(after) > len(before) else ():
        if text not in before.values():
            message = f"This test command can no longer fail: `{shorten(text, 120)}`."
            yield Finding(
                "proof/cannot-fail", weight(context), message, "Let its exit code through.", path, line
            )


def _unfailing(text: str) -> dict[int, str]:
    """By line. In a workflow, the whole step is what may be allowed to fail."""
    lines = [line[:1000] for line in text.split("\n")]
    found = {number: line.strip() for number, line in enumerate(lines, 1) if _CANNOT_FAIL.search(line)}
    first = 1
    for step in re.split(r"\n(?=[ \t]*- )", "\n".join(lines)):
        allowed = re.search(r"(?m)^[ -]*(continue-on-error|allow_failure): *true", step)
        if allowed and (runner := re.search(rf"(?m)^(?!.*\binstall\b).*{_RUNNER}.*", step)):
            found[first + step.count("\n", 0, allowed.start())] = f"{runner[0].strip(' -')}, {allowed[1]}"
        first += step.count("\n") + 1
    return found


def _thresholds(context: Context, path: str, old: str, new: str) -> Iterator[Finding]:
    if not re.search(r"(?i)cov|\b(?:c8|nyc)", path + old):
        return
    before, after = ([(m[1].replace("-", "_"), m) for m in _THRESHOLD.finditer(text)] for text in (old, new))
    for name in dict(before):
        was, now = (
            sorted((m for n, m in side if n == name), key=lambda m: float(m[2])) for side in (before, after)
        )
        drop = next(
            ((a, b) for a, b in zip(was[::-1], now[::-1], strict=False) if float(b[2]) < float(a[2])), None
        )
        if drop:
            what, line = f"drops from {drop[0][2]} to {drop[1][2]}", new.count("\n", 0, drop[1].start()) + 1
        elif not now and not _moved(context, was[0]):
            what, line = f"of {was[0][2]} is removed", None
        else:
            continue
        message = f"The coverage threshold `{was[0][1]}` {what}."
        fix = "Keep the threshold, and add tests. If it is meant, a maintainer waives this."
        yield Finding("proof/threshold-lowered", weight(context), message, fix, path, line)


def _moved(context: Context, threshold: re.Match[str]) -> bool:
    texts = (context.head.text(file.path) for file in context.change.files if _SETTINGS.search(file.path))
    return any(
        name[:4] == threshold[1][:4] and float(value) >= float(threshold[2])
        for text in texts
        for name, value in _THRESHOLD.findall(text)
    )
