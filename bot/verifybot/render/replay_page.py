"""A replay's JSON document as one page."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from verifybot.render.listed import Data, sorted_findings
from verifybot.render.templating import draw
from verifybot.render.words import ACCEPTED

ALL_SETTINGS = "Those settings as one .github/verifybot.yml; keep what you agree with"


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


def render(title: str, scope: str, document: Data) -> str:
    changes = document["changes"]
    noise = [
        (rule, [change["commit"] for change in reversed(changes) if _counts(rule, change)])
        for rule in document["noisiestRules"]
    ]
    return draw(
        "replay.html",
        title=title,
        scope=scope,
        changes=changes,
        figures=gate_figures(changes),
        noise=noise,
        quiet_config=document["quietConfig"],
        all_settings=ALL_SETTINGS,
    )


def _counts(rule: Data, change: Data) -> bool:
    """Whether this change is one of those that were counted for the rule."""
    decisive, others = sorted_findings([g for g in change["gates"] if g["name"] == rule["gate"]])
    return any(
        finding["rule"] == rule["rule"] and label not in ("suggestion", *ACCEPTED)
        for _, label, finding in (decisive if rule["stopsMerge"] else others)
    )
