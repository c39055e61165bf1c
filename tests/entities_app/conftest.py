import pytest


@pytest.fixture
def rival(team):
    """A second agent with the default grants."""
    return team.agent("rival")


@pytest.fixture
def acme(agent):
    """The path of a customer that `agent` owns."""
    attributes = {"email": "hello@acme.example", "tier": "gold", "tags": ["b2b"]}
    agent.post("/entities", {"type": "customer", "name": "Acme", "attributes": attributes}, 201)
    return "/entities/customer/acme"
