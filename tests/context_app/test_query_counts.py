"""The most statements that a hot path may take. Each is a round trip, so a change that adds one says so here."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from rollbook_core.providers.local import LocalEmbedder
from tests.talk import turn


def statements(call):
    """Those of a second call, with the BEGIN and COMMIT of each transaction. A key's first use is written down."""
    call()
    with CaptureQueriesContext(connection) as queries:
        call()
    return len(queries)


@pytest.fixture
def talk(agent):
    turns = [{"content": f"Lan likes tea {n}", "thread": "call", "speaker": "Lan"} for n in range(60)]
    agent.post("/memories/batch", {"memories": turns})
    return agent


def test_who_am_i(agent):
    assert statements(lambda: agent.get("/me")) <= 1


@pytest.mark.parametrize("limit", [1, 50])
def test_a_recall_of_any_size(talk, limit):
    assert statements(lambda: talk.recall("What does Lan like?", limit=limit)) <= 4


def test_a_recall_of_memories_about_a_record(talk):
    talk.post("/entities", {"type": "customer", "name": "Minh", "key": "minh"})
    talk.remember("He likes green tea", entities=["customer/minh"])
    assert statements(lambda: talk.recall("Who likes green tea?")) <= 5


def test_a_recall_with_a_filter(talk):
    assert statements(lambda: talk.recall("What does Lan like?", filter={"a": {"$ne": 1}})) <= 5


def test_a_recall_of_the_past(agent):
    for plan, year in (("Basic", 2023), ("Pro", 2025)):
        agent.remember(f"On the {plan} plan", fact="plan", observed_at=f"{year}-01-01T00:00:00Z")
    assert statements(lambda: agent.recall("plan", as_of="2024-01-01")) <= 5


def test_a_recall_through_a_provider(embedding_model, talk):
    assert statements(lambda: talk.recall("What does Lan like?")) <= 5


@pytest.mark.parametrize("size", [1, 40])
def test_a_batch_of_any_size(agent, size):
    batch = {"memories": [{"content": f"Turn {n}", "thread": "call"} for n in range(size)]}
    assert statements(lambda: agent.post("/memories/batch", batch)) <= 20


def test_a_context_of_memories(talk):
    assert statements(lambda: talk.post("/context", {"query": "What does Lan like?"})) <= 21


def test_a_turn_of_any_size(agent):
    assert statements(lambda: turn(agent, *(f"Tea {n}" for n in range(40)))) <= 70


def test_a_context_of_every_source_embeds_its_query_once(team, talk, monkeypatch):
    team.admin.post("/collections", {"name": "manual"})
    team.admin.post("/collections/manual/documents", {"title": "Tea", "text": "Lan likes tea that is green."})
    team.run_jobs()
    talk.post("/entities", {"type": "customer", "name": "Lan", "key": "lan"})
    talk.post("/sessions/s/messages", {"messages": [{"role": "user", "content": f"Tea {n}"} for n in range(8)]})
    body = {"query": "What tea does Lan like?", "session": "s", "entities": ["customer/lan"]}
    embedded, embed = [], LocalEmbedder.embed
    monkeypatch.setattr(LocalEmbedder, "embed", lambda self, texts: embedded.append(texts) or embed(self, texts))

    kinds = {item["kind"] for item in talk.post("/context", body)["items"]}

    assert (kinds, len(embedded)) == ({"entity", "message", "memory", "chunk"}, 1)
    assert statements(lambda: talk.post("/context", body)) <= 43
