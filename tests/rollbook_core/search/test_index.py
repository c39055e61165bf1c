"""The index in PostgreSQL, as memories use it."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.providers.local import LocalEmbedder
from rollbook_core.search.models import Entry, Partition, Posting, Vector
from rollbook_core.search.postings import ITEM_SHIFT, posting_keys
from rollbook_core.search.terms import document_terms


@pytest.fixture
def embedder_away(monkeypatch):
    def fail(self, texts):
        raise EmbedderUnavailable("away")

    monkeypatch.setattr("rollbook_core.providers.local.LocalEmbedder.embed", fail)
    return monkeypatch


def notices(agent, query):
    return [notice["code"] for notice in agent.post("/memories/recall", {"query": query})["notices"]]


def test_without_its_embedder_a_write_succeeds_and_the_vector_follows(team, agent, embedder_away):
    agent.remember("Maya is allergic to peanuts")
    assert (agent.recall("peanuts"), notices(agent, "peanuts")) == (["Maya is allergic to peanuts"], ["keywords_only"])

    embedder_away.undo()
    assert notices(agent, "peanuts") == ["vectors_pending"]
    team.run_jobs()

    assert (agent.recall("food intolerance"), notices(agent, "peanuts")) == (["Maya is allergic to peanuts"], [])


def test_vectors_of_an_earlier_embedder_are_replaced_after_a_search_meets_them(team, agent):
    agent.remember("Maya is allergic to peanuts")
    with team.transaction():
        Vector.objects.update(model=1, embedding=[1, 0, 0])
        for rows in (Partition.objects, Entry.objects):
            rows.update(version=F("version") + 1)

    assert notices(agent, "food intolerance") == ["vectors_pending"]
    team.run_jobs()

    assert agent.recall("food intolerance") == ["Maya is allergic to peanuts"]


def test_a_text_that_can_never_be_embedded_holds_up_no_other(team, agent, monkeypatch):
    embed = LocalEmbedder.embed

    def choosy(self, texts):
        if "poison" in texts:
            raise EmbedderUnavailable("no")
        return embed(self, texts)

    monkeypatch.setattr(LocalEmbedder, "embed", choosy)
    agent.post("/memories/batch", {"memories": [{"content": text} for text in ("poison", "tea", "rice")]})

    for _ in range(60):
        team.run_jobs(within=timedelta(minutes=1))
        with team.transaction():
            if (embedded := Vector.objects.count()) == 2:
                break

    assert embedded == 2


def test_totals_and_postings_follow_edits_moves_and_forgetting(team, agent):
    ids = [agent.remember(f"note number {n} about tea")["id"] for n in range(3)]
    agent.patch(f"/memories/{ids[0]}", {"content": "short"})
    agent.patch(f"/memories/{ids[1]}", {"scope": "/shared"})
    agent.delete(f"/memories/{ids[2]}")

    with team.transaction():
        entries = list(Entry.objects.order_by("item"))
        totals = list(Partition.objects.order_by("name").values_list("name", "size", "total_length"))
        assert totals == [("/agent/scout", 1, entries[0].length), ("/shared", 1, entries[1].length)]
        places = {(entry.partition, entry.item) for entry in entries}
        postings = Posting.objects.annotate(item=F("holder").bitrightshift(ITEM_SHIFT))
        assert set(postings.values_list("partition", "item")) == places
        assert set(Vector.objects.values_list("partition", "item")) == places
        terms = postings.filter(item=entries[0].item).values_list("term", flat=True)
        assert set(terms) == set(posting_keys(list(document_terms("short").counts)).tolist())


def test_vectors_stay_in_their_rows(database):
    with connection.cursor() as cursor:
        cursor.execute("SELECT attstorage FROM pg_attribute WHERE attrelid = 'search_vector'::regclass AND attlen < 0")
        assert cursor.fetchall() == [("p",)]
