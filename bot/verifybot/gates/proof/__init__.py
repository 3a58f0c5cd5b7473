"""The `proof` gate: do the tests prove the change, and are its claims true?"""

from collections.abc import Sequence
from dataclasses import replace

from verifybot.core.claims import CheckedClaim, ClaimStatus, side_by_side
from verifybot.core.findings import Unread
from verifybot.core.gate_data import GateData
from verifybot.core.report import Outcome
from verifybot.core.sections import Section
from verifybot.core.text.strings import plural
from verifybot.gates.context import Context
from verifybot.gates.contract import is_asked_for
from verifybot.gates.proof.approval import for_approval
from verifybot.gates.proof.cannot_fail import hollow_tests
from verifybot.gates.proof.cross_runs import look_for_bent_tests, look_for_proof
from verifybot.gates.proof.definitions import Edited
from verifybot.gates.proof.facts import weigh_claims
from verifybot.gates.proof.inventory import listed
from verifybot.gates.proof.loosened import loosened
from verifybot.gates.proof.mutation import with_faults
from verifybot.gates.proof.observations import Observations
from verifybot.gates.proof.scope import of_old_tests
from verifybot.gates.proof.sides import Sides
from verifybot.gates.proof.suppressions import suppressions
from verifybot.gates.proof.written_for_test import note_tailored


def meanwhile(context: Context) -> None:
    """While the tests run, makes ready the checkouts that the cross-runs need."""
    if context.plan.checks_for("test") and not (context.change.in_place or context.request.hold_code):
        sides = Sides(context)
        if sides.tests and sides.code and context.runs.launcher.under_way.wait(2):
            if of_old_tests(sides, Edited(sides)) != []:
                context.runs.sites.prepare(sides.old_tests_on_new_code)
            if _proof_may_decide(context):
                context.runs.sites.prepare(sides.new_tests_on_old_code)


def run(context: Context) -> Outcome:
    if not context.change.files:
        return Outcome("Nothing changed", skipped=True)
    sides, found = Sides(context), Observations()
    edited = Edited(sides)
    look_for_bent_tests(sides, edited, found)

    def with_proof() -> Outcome:
        look_for_proof(sides, edited, found)
        found.findings += [*hollow_tests(edited, found), *loosened(context), *suppressions(context)]
        note_tailored(sides, edited, found)
        weighed = weigh_claims(sides, edited, found)
        return with_faults(_outcome(sides, edited, found, weighed), sides, edited, found)

    def advice() -> Outcome:
        whole = with_proof()
        return whole.advice() if whole.advice else whole

    if _proof_may_decide(context) or not (found.crossed and (sides.tests or sides.support)):
        return with_proof()
    first = _outcome(sides, edited, found, weigh_claims(sides, edited, found))
    summary = "The change's tests have yet to be tried on the old code" if first.skipped else first.summary
    return replace(first, summary=summary, advice=advice)


def _proof_may_decide(context: Context) -> bool:
    """Otherwise the verdict does not wait for the runs that look for it."""
    return context.is_blocking("proof") or ("contract" in context.gates and is_asked_for(context))


def _outcome(sides: Sides, edited: Edited, found: Observations, weighed: Sequence[CheckedClaim]) -> Outcome:
    settled = any(each.status is not ClaimStatus.UNVERIFIED for each in weighed)
    if "test" in sides.context.ci and not found.suites:
        settled = False  # a claim that CI confirms is no proof
    findings = for_approval(sides, found)
    return Outcome(
        _summary(sides, found, weighed),
        findings,
        list(dict.fromkeys(found.evidence)),
        [Unread(*item) for item in sorted(edited.new.index.unread.items())],
        skipped=not found.findings and (found.unchecked or not (found.runs or settled)),
        not_run=list(dict.fromkeys(found.not_run)),
        data=_data(found, weighed),
        sections=[Section("Claims", (side_by_side(weighed),))] if weighed else (),
        shown=_shown(found),
    )


def _summary(sides: Sides, found: Observations, weighed: Sequence[CheckedClaim]) -> str:
    own = found.proof
    contradicted = sum(each.status is ClaimStatus.CONTRADICTED for each in weighed)
    parts = [
        (found.changed, f"{plural(len(found.changed), 'old test fails', 'old tests fail')} on the new code"),
        (found.lost, f"{plural(len(found.lost), 'test')} stopped running"),
        (contradicted, f"{plural(contradicted, 'claim')} contradicted"),
        (own, f"proved by {listed(own)}"),
        (found.needing and not own, "its tests need the new code, so they cannot run on the old"),
        (found.tried_new and not (found.proving or found.needing), "its tests pass without the change too"),
        (found.tailored, "the code seems written for its tests"),
        (found.unsure, "not all could be tried"),
        (found.unchecked and not found.unsure, "edits to the tests are not checked"),
        (not sides.touches_tests, "no test or test setting changed"),
    ]
    text = "; ".join(text for applies, text in parts if applies)
    idle = "not checked: only CI runs the tests" if "test" in sides.context.ci else "there was nothing to try"
    text = text or ("no test stopped running" if found.runs else idle)
    return text[0].upper() + text[1:]


def _shown(found: Observations) -> list[str]:
    own = found.proof
    if not own:
        return []
    if len(own) == 1:
        return [f"{listed(own)} proves the change", "that test fails on the old code, and passes on the new"]
    return [
        f"{len(own):,} tests prove the change",
        f"{listed(own)} fail on the old code, and pass on the new",
    ]


def _data(found: Observations, weighed: Sequence[CheckedClaim]) -> GateData:
    proving = [] if found.tailored else found.proving
    failures = [(case, "assertion") for case in proving] + [(case, "missing") for case in found.needing]
    return {
        "provingTests": [
            {"id": case.id, "failure": kind, "message": case.message} for case, kind in failures
        ],
        "changedTests": [case.id for case in found.changed],
        "lostTests": [case.id for case in found.lost],
        "claims": [
            {"text": w.claim.text, "status": w.status.value, "evidence": w.fact.text} for w in weighed
        ],
    }
