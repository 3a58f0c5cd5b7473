"""An issue's acceptance criteria, on the command line and through the App."""

from tests.fakegithub.issues import LinkedIssue
from tests.fakegithub.stack import Stack
from tests.gates.contract.jobs import finding, judged, rules
from tests.github.app.support import repository
from tests.support.models import FakeModel
from tests.support.samples import gates

THIRD = "Negative amounts are refused"
ISSUE = f"""\
Prices come in many forms.

## Acceptance criteria
- [ ] `parse_price()` reads a price
- [ ] The `--cents` option prints whole cents
- [ ] {THIRD}
"""
CODE = {"price.py": 'OPTION = "--cents"\ndef parse_price(text):\n    return float(text)\n'}


def check(project, issue, description="All done.", **options):
    (project.path.parent / "issue.md").write_bytes(issue if isinstance(issue, bytes) else issue.encode())
    (project.path.parent / "said.md").write_text(description)
    options.setdefault("gates", ["contract"])
    return project.check("--issue", "../issue.md", "--description", "../said.md", **options)


def results(result):
    return [(each["result"], each["evidence"]) for each in result.gate("contract")["criteria"]]


def test_a_test_counts_only_if_it_is_tied_to_the_criterion_and_needs_the_change(project):
    wanted = ["Commas are read", "Blanks are read", "Plain prices still work", THIRD, "Euro signs are read"]
    wanted += ["Dollar signs are dropped", "`parse_price` rounds up", "`parse_price` logs", "Zero is allowed"]
    said = """\
- Commas are read: `test_commas`
- Criterion 2 is covered by tests/test_price.py::test_blanks
- Plain prices still work
  - `test_plain`
- Euro signs are read (`test_euro`)
- Dollars are handled too, see `test_commas`
- Dollar signs are not dropped by `test_commas`
- [ ] Zero is allowed: `test_commas`
"""
    tests = "from price import parse_price\ndef test_plain(): assert parse_price('1') == 1\n"
    more = (
        "def test_commas(): assert parse_price('1,5') == 1.5\n"
        "def test_blanks(): assert parse_price(' 1') == 1\n"
        "def test_negative_amounts_are_refused(): assert parse_price('2,5') > 0\n"
    )
    project.branch(CODE | {"pytest.ini": "[pytest]\npythonpath = .\n", "tests/test_price.py": tests})
    code = CODE["price.py"].replace("(text)\n", "(text.replace(',', '.'))\n")
    project.commit({"price.py": code, "tests/test_price.py": tests + more})
    issue = "**Done when**\n" + "".join(f"{at}. {text}\n" for at, text in enumerate(wanted, 1))
    result = check(project, issue, said, gates=["test", "proof", "contract"])
    shared = "the change writes `parse_price`, at price.py:2, but other criteria name that too"
    assert results(result) == [
        ("shown", "`test_commas` passes, and fails without the change"),
        ("not shown", "`test_blanks` passes, but was not seen to fail without the change"),
        ("shown", "`test_plain` passes, but was not seen to fail without the change"),
        ("not shown", "it names nothing that the change holds, and the description ties no test to it"),
        ("contradicted", "there is no test `test_euro`"),
        ("not shown", "the description names a test beside like words, which ties it to no criterion"),
        *[("not shown", shared)] * 2,
        ("not shown", "the description says that it is not done"),
    ]
    assert (result.code, THIRD in finding(result, "criterion-left-out")["message"]) == (0, True)


def test_an_issue_without_criteria_changes_nothing_and_a_bad_file_is_refused(project):
    project.branch().commit(CODE)
    plain, asked = (
        judged(project).gate("contract"),
        check(project, "It crashes.\n- on Linux").gate("contract"),
    )
    assert (asked["status"], asked["summary"], asked["findings"]) == ("skip", plain["summary"], [])
    for result in (check(project, ISSUE.encode("utf-16")), project.check("--issue", "nowhere.md")):
        assert (result.code, "--issue" in result.stderr) == (2, True)


def test_the_reviewer_judges_each_criterion_and_must_cite_a_line(project):
    def remark(number, verdict, path, line, quote):
        cited = {"path": path, "line": line, "quote": quote}
        return {"criterion": number, "verdict": verdict, "message": "So it is.", **cited}

    remarks = [
        remark(1, "met", "price.py", 3, "return float(text)"),
        remark(2, "unmet", "price.py", 1, "a line that is not there"),
        remark(3, "met", "", 0, THIRD),
        remark(3, "unmet", "", 0, THIRD),
    ]
    project.branch().commit(CODE)
    with FakeModel("openai", lambda _: {"criteria": remarks}) as model:
        result = check(project, ISSUE, env=model.env)
    gate = result.gate("contract")
    assert [c["reviewer"] for c in gate["criteria"]] == [
        "met (price.py:3): So it is.",
        None,
        "unmet: So it is.",
    ]
    assert (result.code, rules(result)) == (0, ["criterion-left-out", "criterion-unmet"])
    assert gate["notRun"] == ["The reviewer cited no true line for 1 criterion of issue.md."]
    assert THIRD in model.requests[0].user and THIRD not in model.requests[0].system


def first_line(pull):
    return pull.comment.split("\n", 1)[1].lstrip().partition("\n")[0]


def test_what_an_advising_contract_lacks_does_not_excuse_a_blocking_review(project):
    contract = {"mode": "signal", "issues": "blocking", "deep_review": "blocking"}
    project.branch(gates(contract=contract, review={"mode": "blocking"})).commit(CODE)
    with FakeModel("openai", lambda _: {}) as model:
        env = model.env | {"VERIFYBOT_REVIEWER_KEY": ""}
        result = check(project, ISSUE, env=env, gates=["contract", "review"])
    assert "not-reviewed" in rules(result)
    assert (result.status, result.found("review")[0][0]) == ("incomplete", "review/not-reviewed")


def test_the_app_names_the_criterion_that_is_not_shown_and_follows_edits():
    with Stack() as stack:
        repo = repository(stack)
        issue = LinkedIssue(repo, ISSUE)
        stack.github.fail("POST /graphql")
        pull = stack.settle(repo.open_pull(CODE, body=f"All done, as asked for. Closes #{issue.number}"))
        assert pull.check.conclusion == "success"
        assert f"'{THIRD}' is not shown" in first_line(pull)

        issue.edit(ISSUE.replace("[ ]", "[x]", 1), "author")
        assert len(stack.settle(pull).check_runs()) == 1

        issue.edit(issue.body.replace(THIRD, "<img src=x> @team [a](https://example.com) | #1"), "author")
        assert f'took out "{THIRD}"' in stack.settle(pull).comment
        prose = "".join(pull.comment.split("```")[::2])
        assert not any(live in prose for live in ("<img", "@team", "[a](", " | #1"))

        assert "criteri" not in stack.settle(pull.update(body="It only begins that work, for now.")).comment


def test_the_app_keeps_a_private_issue_out_and_works_without_the_permission():
    with Stack() as stack:
        repo, private, public = (repository(stack) for _ in range(3))
        public.visibility = "public"
        hidden, shown = LinkedIssue(private, "- [ ] Project Nightjar ships"), LinkedIssue(public, ISSUE)
        shown.edit(ISSUE.replace(THIRD, "Zero is refused"), "author", at="2021-01-01T00:00:00Z")
        body = f"Fixes {private.full_name}#{hidden.number} and closes {public.full_name}#{shown.number}"
        pull = stack.settle(repo.open_pull(CODE, body=body))
        assert "Nightjar" not in pull.comment + pull.check.summary
        assert "another private repository" in pull.comment
        assert "'Zero is refused' is not shown" in first_line(pull)
        assert "author edited" not in pull.comment

        del stack.github.permissions["issues"]
        linked = stack.settle(public.open_pull(CODE, body=f"Reads prices. Closes #{shown.number}"))
        assert (linked.check.conclusion, "permission to read issues" in linked.comment) == ("success", True)
        assert "linked issue" not in stack.settle(public.open_pull({"a.txt": "a\n"})).comment
        strict = repository(stack, gates={"contract": {"issues": "blocking"}})
        held = stack.settle(strict.open_pull(CODE))
        assert held.check.conclusion == "action_required"
        held.review()
        assert stack.settle(held).check.conclusion == "success"
        assert stack.settle(held.push({"more.txt": "a\n"})).check.conclusion == "action_required"
