"""One self-contained page, with no script, for a check or a replay. It is drawn from their JSON."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from verifybot.model.report import Report, Status
from verifybot.model.text import duration, plural, printable, shorten
from verifybot.render import words
from verifybot.render.json import to_data

Data = Mapping[str, Any]

_MOST_FINDINGS = 100
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class GateFigures(NamedTuple):
    statuses: Counter[str]
    median_ms: int
    slowest_ms: int


def gate_figures(changes: Iterable[Data]) -> dict[str, GateFigures]:
    results = defaultdict(list)
    for change in changes:
        for gate in change["gates"]:
            results[gate["name"]].append(gate)
    return {
        name: GateFigures(
            Counter(gate["status"] for gate in gates),
            round(statistics.median(gate["durationMs"] for gate in gates)),
            max(gate["durationMs"] for gate in gates),
        )
        for name, gates in results.items()
    }


def location(finding: Data) -> str:
    return ":".join(str(part) for part in (finding["path"], finding["line"]) if part)


def render(report: Report) -> str:
    data = to_data(report)
    parts = [f"<p>{_prose(text)}</p>" for text in (words.next_step(report), *report.notes) if text]
    parts += ["<h2>Gates</h2>", _gates(data["gates"])]
    if findings := _findings(data["gates"]):
        parts += ["<h2>Findings</h2>", findings]
    if report.checks:
        parts += ["<h2>Commands</h2>"]
    for check in report.checks:
        said = f"<code>{_text(shorten(check.command, 300))}</code> {_soft(words.outcome_of(check))}"
        parts.append(f"<details><summary>{said}</summary><pre>{_text(check.output)}</pre></details>")
    parts.append(f"<h2>Reproduce it</h2><pre>{_text(words.reproduce(report))}</pre>")
    return _page(words.headline(report), words.scope(report), parts)


def replay_page(title: str, scope: str, document: Data) -> str:
    changes = document["changes"]
    stopped = [change for change in reversed(changes) if change["status"] != "passed"]
    passed = [change for change in reversed(changes) if change["status"] == "passed"]
    parts = ["<h2>Verdicts over time</h2>", _timeline(changes), "<h2>Time per gate</h2>", _times(changes)]
    if document["noisiestRules"]:
        parts += ["<h2>The noisiest rules</h2>", *map(_noisy, document["noisiestRules"])]
    for heading, group in (("Would have been stopped", stopped), ("Passed", passed)):
        parts += [f"<h2>{heading} ({len(group):,})</h2>", *map(_change, group)] if group else []
    return _page(title, scope, parts)


def _page(title: str, scope: str, parts: Sequence[str]) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    page = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        f"<title>verifybot: {_text(title)}</title>\n<style>\n{style}</style></head>\n"
        f"<body><h1>{_text(title)}</h1>\n<p>{_soft(scope)}</p>\n" + "\n".join(parts) + "\n</body></html>\n"
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()  # so that no shell's encoding can spoil it


def _timeline(changes: Sequence[Data]) -> str:
    """Height tells the verdicts apart as well as colour does. A link into a closed change opens it."""
    mark = '<a class="{status}" href="#c{commit}" title="{date}, {status}: {subject}"></a>'
    fields = ("status", "commit", "date", "subject")
    marks = "".join(mark.format_map({name: _text(change[name]) for name in fields}) for change in changes)
    legend = ", ".join(_word(verdict, verdict) for verdict in ("passed", "incomplete", "failed"))
    return f'<div class="timeline">{marks}</div><p>{_soft("Oldest first; from low to tall:")} {legend}</p>'


def _times(changes: Sequence[Data]) -> str:
    figures = gate_figures(changes)
    longest = max((each.median_ms for each in figures.values()), default=0)
    head = "".join(
        f'<th class="number{spare}">{name}</th>'
        for name, spare in (
            ("Blocked", ""),
            ("Unverified", ""),
            ("Warned", " spare"),
            ("Slowest", " spare"),
            ("Median", ""),
        )
    )
    rows = (
        f'<tr><td>{_text(name)}</td><td class="number">{each.statuses["block"]}</td>'
        f'<td class="number">{each.statuses["error"]}</td>'
        f'<td class="number spare">{each.statuses["warn"]}</td>'
        f'<td class="number spare">{duration(each.slowest_ms)}</td>{_time(each.median_ms, longest)}</tr>'
        for name, each in figures.items()
    )
    return f'<div class="wide"><table><tr><th>Gate</th>{head}</tr>{"".join(rows)}</table></div>'


def _time(milliseconds: int, longest: int) -> str:
    bar = f'<div class="bar" style="width:{100 * milliseconds // max(longest, 1)}%"></div>'
    return f'<td class="number">{duration(milliseconds)}</td><td>{bar}</td>'


def _noisy(rule: Data) -> str:
    tone, effect = ("blocking", "stopped") if rule["stopsMerge"] else ("warning", "warned on")
    quiet = f"<p>{_soft('To quiet it:')} <code>{_text(rule['config'])}</code></p>" if rule["config"] else ""
    said = f"<code>{_text(rule['rule'])}</code> {_word(effect, tone)} {plural(rule['changes'], 'change')}"
    return f'<div class="finding {tone}"><p>{said}</p>{quiet}</div>'


def _change(change: Data) -> str:
    count = sum(len(gate["findings"]) for gate in change["gates"])
    facts = f"{change['date']}, {plural(count, 'finding')}" if count else change["date"]
    summary = (
        f"{_word(change['status'], change['status'])} <code>{_text(change['commit'][:10])}</code> "
        f"{_text(shorten(change['subject'], 200))} {_soft(facts)}"
    )
    body = f"<p>{_prose(change['error'])}</p>" if "error" in change else _gates(change["gates"])
    return (
        f'<details class="change"><summary>{summary}</summary>'
        f'<div id="c{_text(change["commit"])}">{body}{_findings(change["gates"])}</div></details>'
    )


def _gates(gates: Sequence[Data]) -> str:
    longest = max((gate["durationMs"] for gate in gates), default=0)
    rows = (
        f"<tr><td>{_text(gate['name'])}</td>"
        f"<td>{_word(words.STATUS_WORDS[Status(gate['status'])], gate['status'])}</td>"
        f"<td>{_prose(gate['summary'])}{'' if gate['blocking'] else ' ' + _soft('(signal)')}</td>"
        f"{_time(gate['durationMs'], longest)}</tr>"
        for gate in gates
    )
    return f'<div class="wide"><table class="gates">{"".join(rows)}</table></div>'


def _findings(gates: Sequence[Data]) -> str:
    return "".join(block for gate in gates for block in _of_gate(gate))


def _of_gate(gate: Data) -> Iterator[str]:
    for finding in gate["findings"][:_MOST_FINDINGS]:
        waiver = finding["waived"]
        label = words.label_of(finding["severity"], bool(waiver), finding["unverified"], gate["blocking"])
        ids = _soft(finding["rule"] + ("" if finding["unverified"] else f" {finding['fingerprint']}"))
        after = f"Waived by {waiver['by']}: {waiver['reason']}" if waiver else f"Fix: {finding['fix']}"
        output = f"<details><summary>Output</summary><pre>{_text(finding['detail'])}</pre></details>"
        yield (
            f'<div class="finding {label}">'
            f"<p>{_word(label, label)} <code>{_text(location(finding))}</code> {ids}</p>"
            f'<p>{_prose(finding["message"])}</p><p class="soft">{_prose(after)}</p>'
            f"{output if finding['detail'] else ''}</div>"
        )
    if (rest := len(gate["findings"]) - _MOST_FINDINGS) > 0:
        yield f"<p>{_soft(f'{rest:,} more from this gate; --format json lists them all.')}</p>"


def _text(text: str) -> str:
    return escape(printable(text))


def _prose(text: str) -> str:
    parts = _text(shorten(text, 2000)).split("`")
    closed = len(parts) - 1
    return "".join(
        f"<code>{part}</code>" if index % 2 and index < closed else part for index, part in enumerate(parts)
    )


def _soft(text: str) -> str:
    return f'<span class="soft">{_text(text)}</span>'


def _word(text: str, tone: str) -> str:
    return f'<span class="word {_text(tone)}">{_text(text)}</span>'
