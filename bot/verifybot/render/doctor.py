"""A `Diagnosis` for the terminal, as JSON, and as a comment."""

import json
import sys
from collections.abc import Iterator

from verifybot.doctor import Diagnosis, Planned
from verifybot.gates import GATES
from verifybot.model.text import printable
from verifybot.render.escape import fence
from verifybot.render.text import BOLD, DIM, RED, Terminal


def text(diagnosis: Diagnosis) -> str:
    return "\n".join(_lines(diagnosis, Terminal(sys.stdout))) + "\n"


def markdown(diagnosis: Diagnosis) -> str:
    plain = "\n".join(_lines(diagnosis, Terminal(None)))
    return f"### What a verification would run\n\n{fence(plain[:15_000])}\n"


def as_json(diagnosis: Diagnosis) -> str:
    data = {
        "schema": 1,
        "config": diagnosis.config,
        "gates": diagnosis.modes,
        "projects": [{"path": path, "kind": kind} for path, kind in diagnosis.projects],
        "checks": [
            {
                "name": each.check.name,
                "gate": each.check.gate,
                "command": each.check.command,
                "cwd": each.check.cwd,
                "source": each.check.source,
                "tools": each.tools,
                "skipped": each.skipped or None,
                "missing": each.missing,
            }
            for each in diagnosis.checks
        ],
        "blocked": [
            {"gate": each.gate, "reason": each.reason, "fix": each.fix} for each in diagnosis.blocked
        ],
        "setup": diagnosis.setup,
        "notes": diagnosis.notes,
    }
    return json.dumps(data, indent=2) + "\n"


def _lines(diagnosis: Diagnosis, out: Terminal) -> Iterator[str]:
    config = diagnosis.config or f"none on {diagnosis.base_name}, so the commands are detected"
    projects = ", ".join(f"{path} ({kind})" for path, kind in diagnosis.projects) or "none"
    yield f"Config:   {out.wrap(config, 10)}"
    yield f"Projects: {out.wrap(projects, 10)}"
    for gate, mode in diagnosis.modes.items():
        checks = [each for each in diagnosis.checks if each.check.gate == gate]
        blocked = [each for each in diagnosis.blocked if each.gate == gate]
        idle = (
            ": no command" if mode != "off" and GATES[gate].runs_code and not checks and not blocked else ""
        )
        yield f"\n{out.paint(gate, BOLD)} ({mode}){idle}"
        for each in checks:
            yield from _check(each, out)
        for omitted in blocked:
            yield out.paint(f"  {out.wrap(f'{omitted.reason} {omitted.fix}', 2)}", RED)
    if diagnosis.setup:
        yield f"\n{out.paint('Set-up', BOLD)} (only on a fresh checkout)"
        yield from (f"  {printable(command)}" for command in diagnosis.setup)
    yield from (f"\nNote: {out.wrap(note, 6)}" for note in diagnosis.notes)
    missing = dict.fromkeys(name for each in diagnosis.checks if not each.skipped for name in each.missing)
    if missing or diagnosis.blocked:
        lacks = f"Missing: {printable(', '.join(missing))}. " if missing else ""
        yield "\n" + out.paint(f"{lacks}A verification would be incomplete.", BOLD, RED)
    else:
        yield "\n" + out.paint("Nothing is missing.", BOLD)


def _check(each: Planned, out: Terminal) -> Iterator[str]:
    check = each.check
    facts = [f"from {check.source}", *([f"in {check.cwd}"] if check.cwd != "." else [])]
    if hidden := [tool for tool in each.tools if tool not in check.command]:
        facts.append(f"runs {', '.join(hidden)}")
    if each.skipped:
        facts.append(f"not run: {each.skipped}")
    yield f"  {out.wrap(check.command, 2)}"
    yield out.paint(f"    {out.wrap('; '.join(facts), 4)}", DIM)
    if each.missing:
        yield out.paint(f"    missing: {printable(', '.join(each.missing))}", RED)
