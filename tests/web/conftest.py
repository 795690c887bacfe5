import pytest

from tests.servers import site_of
from tests.wiki.conftest import ids, paged  # noqa: F401


@pytest.fixture
def server(repo):
    with site_of(repo) as running:
        yield running


@pytest.fixture
def owner(server):
    return server.client()
