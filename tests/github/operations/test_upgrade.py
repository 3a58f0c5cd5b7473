"""What the last release stored opens whole."""

import json
from types import SimpleNamespace

import pytest

from tests.fakegithub.stack import Stack
from tests.fakegithub.state import Pull
from tests.gates.contract.jobs import entry_of
from tests.github.operations import release
from tests.github.operations.support import UNREGISTERED
from tests.support.repos import Project
from verifybot_workers.subjects import Result


@pytest.fixture
def local(project, monkeypatch):
    """The release's files in the git directory. Returns them by kind."""
    release.commit_all(project, monkeypatch)
    records = release.load("local.json")
    for name, record in records.items():
        project.write({f".git/verifybot/{name}": release.as_stored(record)})
    return {name.partition("/")[0]: record for name, record in records.items()}


def test_local_evidence_is_read_and_can_be_removed(project, local):
    run = local["evidence"]["value"]["run"]
    project.git("switch", "-q", "queued")
    # A result's name covers the machine's tools, so the old one takes the name that it would have here.
    folder = project.path / ".git/verifybot/evidence"
    [old] = folder.iterdir()
    kept = old.rename(folder.with_name("kept"))
    project.check("--head", "HEAD", "--no-reuse", gates=["test"])
    [new] = folder.iterdir()
    kept.replace(new)

    found = project.run("evidence", "inspect", "--head", "HEAD", "--gate", "test", "--format", "json")
    assert (found.code, found.report["cleanupReference"]) == (0, run)
    result = project.check("--head", "HEAD", gates=["test"])
    assert (result.status, result.report["cleanupReference"]) == ("passed", run)
    assert "it works" in result.stdout
    assert project.run("evidence", "cleanup", run).stdout == f"Removed run {run} and its 1 result.\n"


def test_local_rounds_go_on(project, local):
    project.git("switch", "-q", "-c", "task")
    rounds = []
    for name in "bc":
        project.commit(release.CONTRACT | release.attempt(name))
        rounds.append(entry_of(project.check(gates=["contract"]), "rows")["rounds"])
    assert rounds == [1, 2]


def test_a_result_still_waits_for_each_check_that_it_named():
    records = release.load("redis.json", key="", secret="", github="")["string"]
    stored = records[f"verifybot:store:{release.REPOSITORY_ID}:result:pull-3"]["value"]
    gate = {"gate": "test", "names": ["unit", "e2e"], "app": "github-actions", "timeout": 60}
    result = Result.model_validate(stored | {"awaited": [gate]})
    assert [(each.gate, each.name) for each in result.awaited] == [("test", "unit"), ("test", "e2e")]
    assert Result.model_validate(result.model_dump(mode="json")) == result


def restore(redis, stored):
    def text(value):
        return release.as_stored(value) if isinstance(value, dict) else value

    for key, value in stored["string"].items():
        redis.set(key, text(value))
    for key, fields in stored["hash"].items():
        redis.hset(key, mapping={name: text(value) for name, value in fields.items()})
    for key, members in stored["zset"].items():
        redis.zadd(key, dict.fromkeys(members, 0))


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """Today's App, with the release's credentials and Redis, and the five pull requests on GitHub."""
    project = Project(tmp_path_factory.mktemp("shop"))
    with pytest.MonkeyPatch.context() as monkeypatch:
        heads = release.commit_all(project, monkeypatch)
    with Stack(workers=0, env=UNREGISTERED | {"VERIFYBOT_GITHUB_API_URL": None}, start=False) as stack:
        github = stack.github
        values = {"key": github.private_key, "secret": github.webhook_secret, "github": github.url}
        stack.data_dir.mkdir()
        (stack.data_dir / "credentials.json").write_text(
            json.dumps(release.load("credentials.json", **values))
        )
        repo = github.repository(source=project.path, name=release.REPOSITORY)
        repo.id, repo.installation = release.REPOSITORY_ID, release.INSTALLATION
        github.installations = {repo.installation: "active"}
        while github.next_id() < 2000:  # past the ids of the comments that the records name
            pass
        pulls = {}
        for number, (name, head) in enumerate(heads.items(), 1):
            pulls[name] = repo.pulls[number] = Pull(
                repo, number, head, branch=name, updated_at=github.timestamp()
            )
            pulls[name].publish_refs()
        stored = release.load("redis.json", **values)
        stack.start()
        restore(stack.redis, stored)
        stack.serve.stop()
        stack.workers = 1
        stack.start()
        yield SimpleNamespace(stack=stack, records=stored["string"], **pulls)
        assert "Traceback" not in stack.log


def test_queued_tasks_are_done(app):
    verdicts = [app.stack.settle(pull).check.conclusion for pull in (app.queued, app.delivered)]
    assert verdicts == ["success", "failure"]


def test_a_result_is_published_and_explained_with_no_new_run(app):
    result = app.records[f"verifybot:store:{release.REPOSITORY_ID}:result:pull-3"]["value"]
    [finding] = result["findings"]
    app.failed.say(f"/verify explain {finding['fingerprint']}")
    check = app.stack.settle(app.failed).check
    assert (check.conclusion, check.summary.strip()) == ("failure", result["check"]["summary"].strip())
    assert finding["explanation"].strip() in app.failed.replies[0]


@pytest.mark.parametrize(
    ("name", "shown"), [("waived", "Agreed with the owners"), ("accepted", "maintainer")]
)
def test_waivers_and_accepted_rules_hold_in_a_new_run(app, name, shown):
    pull = getattr(app, name)
    message = "Change a few files, and say it in other words"
    app.stack.settle(pull.push(message=message))
    assert pull.check.conclusion == "success", pull.check.summary
    assert shown in pull.comment
