import pytest

from tests.reviewer.shop import start
from tests.support.models import FakeModel
from tests.support.repos import Project


@pytest.fixture
def model():
    with FakeModel("openai") as server:
        yield server


@pytest.fixture(params=["openai", "anthropic"])
def either(request):
    with FakeModel(request.param) as server:
        yield server


@pytest.fixture(scope="module")
def shop(tmp_path_factory, plain_environment):
    """Shared. A test reuses no other's answers, since a reviewer's model or command is in their key."""
    return start(Project(tmp_path_factory.mktemp("shop")))
