"""Labels and orders the findings of a report's JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from verifybot.core.findings import Waiver
from verifybot.render import words

Data = Mapping[str, Any]

_LABELS = ("blocking", "unverified", "needs approval", "serious", "warning", "suggestion", *words.ACCEPTED)


class Labelled(NamedTuple):
    gate: str
    label: str
    finding: Data


def sorted_findings(gates: Sequence[Data]) -> tuple[list[Labelled], list[Labelled]]:
    """Those that keep the verdict from passing, and the others. The worst come first."""
    decisive: list[Labelled] = []
    others: list[Labelled] = []
    for gate in gates:
        for each in gate["findings"]:
            reason, approvable = each["waived"] and each["waived"]["reason"], each.get("approvable", False)
            label = words.label_of(each["severity"], reason, approvable, each["unverified"], gate["blocking"])
            decides = gate["blocking"] and label in _LABELS[:3]
            (decisive if decides else others).append(Labelled(gate["name"], label, each))
    for group in (decisive, others):
        group.sort(key=lambda found: _LABELS.index(found.label))
    return decisive, others


def status_word(gate: Data) -> str:
    labels = {found.label for found in sorted_findings([gate])[0]}
    return "waiting" if labels == {"needs approval"} else words.STATUS_WORDS[gate["status"]]


def ruling(waiver: Data) -> str:
    return words.ruling(Waiver("", waiver["reason"], waiver["by"]))


def location(finding: Data) -> str:
    return ":".join(str(each) for each in (finding["path"], finding["line"]) if each)
