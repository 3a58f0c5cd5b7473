"""An owner's shared config, on the command line. The owner is a folder of bare repositories."""

import json
import shutil

import pytest

from tests.fakegithub.github import FakeGitHub
from tests.support.repos import CONFIG, Project

GUARDS = "gates: {policy: {protected_paths: [billing/**]}}\n"
BILLING = {"billing/rates.txt": "7\n"}


class Owner:
    def __init__(self, folder):
        self.folder = folder

    def publish(self, name, config, path=CONFIG):
        work, bare = Project(self.folder / "work" / name), self.folder / "acme" / f"{name}.git"
        work.commit({path: config})
        work.git("init", "-q", "--bare", "-b", "main", str(bare))
        work.git("push", "-q", str(bare), "main")


@pytest.fixture
def acme(tmp_path, project):
    project.git("remote", "add", "origin", str(tmp_path / "acme/shop.git"))
    return Owner(tmp_path)


def policy(project, *args):
    return project.check(*args, gates=["policy"])


def messages(result):
    return [finding["message"] for finding in result.findings("policy")]


@pytest.mark.parametrize(("own", "code"), [(None, 1), ("extends: .github\n", 1), ("comment: never\n", 0)])
def test_the_owners_config_applies_where_there_is_none_or_it_is_extended(acme, project, own, code):
    acme.publish(".github", GUARDS)
    project.branch({CONFIG: own} if own else None).commit(BILLING)
    assert policy(project).code == code


def test_mappings_merge_all_else_replaces_and_doctor_names_each_source(acme, project):
    top = """
        comment: never
        gates:
          test: {run: [exit 1, exit 2], timeout: 30}
          policy: {protected_paths: [a, b], allowed_paths: [c]}
        maintain: {features: {one: "true"}}
    """
    acme.publish(".github", top)
    middle = "\ufeffExtends: .GitHub\r\nGates: {Test: {Timeout: 60}, policy: {allowed-paths: []}}\r\n"
    acme.publish("python", middle.encode(), ".github/verifybot.yaml")
    own = """
        extends: ACME/python
        comment:
        gates: {policy: {protected_paths: d}, test: {}}
        maintain: {features: {two: "false"}}
    """
    project.branch({CONFIG: own}).commit({"a": "a\n"})

    report = project.run("doctor", "--format", "json").report
    python, github = "acme/python/.github/verifybot.yaml", f"acme/.github/{CONFIG}"
    assert (report["config"], report["inherited"]) == (CONFIG, [python, github])
    assert {each["key"]: (each["value"], each["file"], each["line"]) for each in report["settings"]} == {
        "extends": ("ACME/python", CONFIG, 1),
        "comment": ("never", github, 1),
        "gates.test.run": (["exit 1", "exit 2"], github, 3),
        "gates.test.timeout": (60, python, 2),
        "gates.policy.allowed_paths": ([], python, 2),
        "gates.policy.protected_paths": (["d"], CONFIG, 3),
        "maintain.features.one": ("true", github, 5),
        "maintain.features.two": ("false", CONFIG, 4),
    }
    assert [(each["command"], each["source"]) for each in report["checks"]] == [
        ("exit 1", github),
        ("exit 2", github),
    ]
    assert f"  {python}\n    line 2: gates.policy.allowed_paths: []\n" in project.run("doctor").stdout
    assert policy(project).code == 0


@pytest.mark.parametrize(
    ("extends", "parents", "code", "said"),
    [
        ("gone", {}, 3, f"{CONFIG}:1: extends: acme/gone has no {CONFIG}"),
        ("a", {"a": "extends: gone"}, 3, f"acme/a/{CONFIG}:1: extends: acme/gone has no"),
        ("a", {"a": "\ngatse: {}"}, 2, f"acme/a/{CONFIG}:1: gatse: unknown key"),
        ("a", {"a": "extends: b", "b": "extends: A"}, 2, "acme/shop -> acme/a -> acme/b -> acme/a"),
        ("Shop", {}, 2, "cycle: acme/shop -> acme/shop"),
        ("n1", {f"n{n}": f"extends: n{n + 1}" for n in range(1, 6)}, 2, "at most 5 others"),
        ("other/a", {"a": "{}"}, 2, "only a repository of acme"),
        ("../a", {}, 2, "name one repository"),
        ("acme/..", {}, 2, "name one repository"),
        ("https://example.com/a.yml", {}, 2, "name one repository"),
        ("[a, b]", {}, 2, "must be text"),
    ],
)
def test_a_parent_that_cannot_be_used_stops_the_verification(acme, project, extends, parents, code, said):
    for name, text in parents.items():
        acme.publish(name, text)
    project.branch({CONFIG: f"extends: {extends}\n"}).commit(BILLING)
    result = policy(project)
    assert (result.code, result.stdout) == (code, "") and said in result.stderr


def test_a_clone_with_no_owner_cannot_extend_and_an_accepted_change_repairs_that(project):
    project.branch({CONFIG: "extends: .github\n"}).commit({CONFIG: GUARDS})
    refused = policy(project)
    assert refused.code == 3 and "`origin`" in refused.stderr and "--accept-rules" in refused.stderr
    assert policy(project, "--accept-rules").code == 0


@pytest.mark.parametrize(
    ("before", "after", "code", "said"),
    [
        ("extends: .github", "extends: twin", 3, "takes its rules from acme/twin in place of acme/.github"),
        ("extends: twin", "{}", 3, "stops taking its rules from acme/twin"),
        (None, "comment: never", 3, "stops taking its rules from acme/.github"),
        ("{}", None, 3, "takes its rules from acme/.github"),
        ("{}", "extends: gone", 3, "The new config could not be checked"),
        ("{}", "extends: broken", 1, f"invalid: acme/broken/{CONFIG}:1: gatse"),
        ("extends: twin", "{extends: twin, gates: {test: {run: 'true'}}}", 3, "replaces `exit 1` with"),
        (None, "extends: acme/.github", 0, "edits verifybot's config"),
    ],
)
def test_another_parent_is_a_change_of_rules(acme, project, before, after, code, said):
    same = "gates: {test: {run: exit 1}}"
    for name, text in {".github": same, "twin": same, "broken": "gatse: 1"}.items():
        if name == ".github" or name in f"{before} {after}":
            acme.publish(name, text)
    project.branch({CONFIG: before} if before else None).commit({CONFIG: after})
    result = policy(project)
    assert result.code == code and any(said in message for message in messages(result)), messages(result)


def test_stored_evidence_and_replays_end_with_a_change_of_the_parent(acme, project, tmp_path):
    counted = json.dumps({"setup": [], "gates": {"test": {"run": f"echo >> {tmp_path}/runs"}}})
    acme.publish("rules", counted)
    project.branch({CONFIG: "extends: rules\n"}).commit(BILLING)

    def state():
        assert project.check(gates=["test"]).code == 0
        replayed = project.run("replay", "--base", "feature", "--gate", "policy", "--format", "json")
        [change] = replayed.report["changes"]
        return (tmp_path / "runs").read_text().count("\n"), change["status"], change["reused"]

    assert [state(), state()] == [(1, "passed", False), (1, "passed", True)]
    acme.publish(
        "rules", counted.replace('"gates": {', '"gates": {"policy": {"protected_paths": "billing"}, ')
    )
    assert state() == (2, "failed", False)


def test_a_fork_takes_the_rules_of_its_upstreams_owner(acme, project, tmp_path):
    acme.publish(".github", GUARDS)
    project.git("remote", "rename", "origin", "upstream")
    project.git("remote", "add", "origin", str(tmp_path / "someone/shop.git"))
    project.branch().commit(BILLING)
    assert policy(project).code == 1


def test_the_users_own_git_settings_reach_the_parent(acme, project, tmp_path):
    acme.publish(".github", GUARDS)
    project.git("remote", "set-url", "origin", "git@work.invalid:acme/shop.git")
    project.git("config", f"url.{tmp_path}/.insteadOf", "git@work.invalid:")
    project.branch().commit(BILLING)
    assert policy(project).code == 1


def test_init_keeps_the_owners_rules(acme, project):
    acme.publish(".github", GUARDS)
    project.branch()
    assert project.run("init").code == 0
    project.commit(BILLING)
    assert policy(project, "--accept-rules").code == 1


def test_the_default_parent_is_looked_for_now_and_then_and_once_seen_it_is_required(project, tmp_path):
    github = FakeGitHub(tmp_path / "github", validate=False)
    try:
        project.git("remote", "add", "origin", f"{github.url}/acme/shop.git")
        project.branch().commit(BILLING)
        outage = github.fail("", 503, times=float("inf"))
        assert "acme/.github could not be reached" in " ".join(policy(project).report["notes"])

        outage.times = 0
        assert "could not be reached" not in project.run("doctor").stdout
        github.repository({CONFIG: GUARDS}, name="acme/.github").visibility = "public"
        asked = len(github.calls)
        assert (policy(project).code, len(github.calls)) == (0, asked)
        assert f"acme/.github/{CONFIG}" in project.run("doctor").stdout
        assert policy(project).code == 1

        github.repositories["acme/.github"].visibility = "private"
        refused = policy(project)
        assert refused.code == 3 and "The config of acme/.github cannot be read" in refused.stderr
    finally:
        github.close()


def test_a_parent_that_vanishes_leaves_the_defaults_only_once_doctor_has_seen_that(acme, project, tmp_path):
    acme.publish(".github", GUARDS)
    project.branch().commit(BILLING)
    assert policy(project).code == 1
    shutil.rmtree(tmp_path / "acme/.github.git")
    refused = policy(project)
    assert refused.code == 3 and "your git login no longer reads it" in refused.stderr
    assert "acme/.github no longer applies" in project.run("doctor").stdout
    assert policy(project).code == 0
