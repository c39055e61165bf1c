import pytest

from tests.knowledge_app.library import Library
from tests.loopback import LoopbackServer


@pytest.fixture
def library(team):
    """A shared collection named `handbook`."""
    return Library(team)


@pytest.fixture
def web(settings):
    """A web server that the operator allows."""
    with LoopbackServer() as server:
        settings.ALLOWED_PRIVATE_HOSTS = [server.host]
        yield server
