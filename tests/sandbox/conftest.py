import pytest

from tests.sandbox.worker import Worker


@pytest.fixture
def worker(tmp_path):
    return Worker(tmp_path)
