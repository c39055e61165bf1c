import pytest

from tests.entities_app.pages.visiting import Visit


@pytest.fixture
def editor(team):
    return Visit(team, "editor")


@pytest.fixture
def admin(team):
    return Visit(team, "admin")


@pytest.fixture
def viewer(team):
    return Visit(team, "viewer")
