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
    """Shared, so a test gets its own answers only from a reviewer of its own, such as a server on a new port."""
    return start(Project(tmp_path_factory.mktemp("shop")))
