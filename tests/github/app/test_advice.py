"""The verdict does not wait for runs that only advise."""

import pytest

from tests.gates.proof.faulty import AMPLE, PY, UNITTEST, case
from tests.github.app.support import repository

LCOV = "SF:app.py\\nDA:1,1\\nDA:2,%s\\nend_of_record\\n"


@pytest.fixture
def held(hasty, tmp_path):
    """A pull request that lowers coverage, while the run on its base waits for the file `go`."""
    script = f"""
        if [ -e new.txt ]; then printf '{LCOV % 0}' >lcov.info; exit; fi
        until [ -e {tmp_path}/go ]; do sleep 0.05; done
        printf '{LCOV % 1}' >lcov.info
    """
    coverage = {"mode": "signal", "run": "sh cover.sh", "report": "lcov.info"}
    repo = repository(hasty, {"cover.sh": script, "app.py": "a = 1\nb = 2\n"}, gates={"coverage": coverage})
    pull = repo.open_pull({"app.py": "a = 2\nb = 2\n", "new.txt": "new\n"})
    hasty.wait_for(lambda: pull.check and pull.check.conclusion and pull.comment)
    assert (pull.check.conclusion, pull.signals) == ("success", None)
    assert "More advice follows" in pull.comment and "dropped" not in pull.comment
    yield pull
    (tmp_path / "go").touch()


def test_the_check_passes_first_and_the_advice_follows(hasty, held, tmp_path):
    check = held.check.id
    (tmp_path / "go").touch()
    hasty.settle(held)
    assert (held.check.id, held.check.conclusion, held.signals.conclusion) == (check, "success", "neutral")
    assert "Coverage dropped from 100.0%" in held.comment and "More advice follows" not in held.comment


def test_a_worker_that_dies_over_the_advice_leaves_the_verdict(hasty, held):
    hasty.kill("slow-1")
    hasty.settle(held)
    assert (held.check.conclusion, held.signals.title) == ("success", "The advice is incomplete")
    assert "More advice follows" not in held.comment


def weakly_tested(stack, *first):
    base = {"shop.py": "", **case("assert shop", name="loads")}
    repo = repository(stack, base, test=UNITTEST, gates={"proof": AMPLE})
    tests = case(*first, "self.assertEqual([shop.fee(200), shop.fee(1)], [400, 5])")["tests/test_shop.py"]
    return repo.open_pull({"shop.py": PY, "tests/test_fee.py": tests})


def test_the_check_passes_before_any_fault_is_tried(hasty, tmp_path):
    waiting = f'"_probe" in open("shop.py").read() and not __import__("os").path.exists("{tmp_path}/go")'
    pull = weakly_tested(hasty, f'while {waiting}: __import__("time").sleep(0.05)')
    try:
        hasty.wait_for(lambda: pull.check and pull.check.conclusion and pull.comment)
        assert pull.check.conclusion == "success" and "More advice follows" in pull.comment
    finally:
        (tmp_path / "go").touch()
    hasty.settle(pull)
    assert pull.check.conclusion == "success" and "noticed 2 of 3 faults" in pull.comment


def test_faults_are_tried_in_the_sandbox_and_a_survivor_is_shown_at_its_place(stack, tmp_path):
    pull = weakly_tested(stack, f'assert not __import__("os").path.exists("{tmp_path}")')
    stack.settle(pull)
    assert "noticed 2 of 3 faults in the changed code" in pull.comment
    [note] = [each for each in pull.signals.annotations if "grams >= 100" in each["message"]]
    assert (note["path"], note["start_line"], note["annotation_level"]) == ("shop.py", 2, "notice")


def test_the_check_passes_before_the_new_tests_are_tried_on_the_old_code(hasty, tmp_path):
    waiting = f'not hasattr(shop, "fee") and not __import__("os").path.exists("{tmp_path}/go")'
    pull = weakly_tested(hasty, f'while {waiting}: __import__("time").sleep(0.05)')
    try:
        hasty.wait_for(lambda: pull.check and pull.check.conclusion and pull.comment)
        assert pull.check.conclusion == "success" and "need the new code" not in pull.comment
    finally:
        (tmp_path / "go").touch()
    hasty.settle(pull)
    assert pull.check.conclusion == "success" and "need the new code" in pull.comment
