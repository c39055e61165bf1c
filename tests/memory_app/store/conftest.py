import pytest
from langgraph_sdk import get_sync_client


@pytest.fixture
def store_of(site):
    """The stock SDK's store, for an agent."""
    clients = []

    def connect(agent):
        clients.append(get_sync_client(url=f"{site}/api/v1", api_key=agent.key))
        return clients[-1].store

    yield connect
    for client in clients:
        client.close()


@pytest.fixture
def store(store_of, team):
    return store_of(team.admin)
