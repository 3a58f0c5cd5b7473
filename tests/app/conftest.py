import pytest

from tests.fakegithub.stack import Stack


@pytest.fixture(scope="session")
def shared_stack():
    """Runs as GitHub Enterprise Server; the stacks that other tests start have github.com's paths."""
    env = {"VERIFYBOT_SWEEP_SECONDS": "1", "VERIFYBOT_CHECKS_GRACE_SECONDS": "4"}
    with Stack(prefix="/api/v3", env=env) as stack:
        yield stack


@pytest.fixture
def stack(shared_stack):
    """The App with one worker, for tests that leave it running. Each makes repositories of its own."""
    github, before = shared_stack.github, len(shared_stack.log)
    yield shared_stack
    github.faults.clear()
    with github.hooks.held() as closings:
        for repository in list(github.repositories.values()):
            for pull in repository.pulls.values():
                if pull.state == "open" and pull.check and not pull.check.conclusion:
                    pull.update("closed", state="closed")
    for closing in closings:
        github.hooks.deliver(closing)
    violations, github.violations = github.violations, []
    assert not violations
    assert "Traceback" not in shared_stack.log[before:]
