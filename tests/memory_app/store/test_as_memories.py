"""A store item is a memory too."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory_app.items import indexed_text
from memory_app.models import ArchiveRule, Memory, Pair
from memory_app.selectors.tidying import caught_by
from memory_app.services.pairs import compare_batch
from rollbook_core.search.models import Entry, Posting, Vector

VALUE = {"title": 'Phở "bò"', "n": 2, "parts": [{"text": "一\n二"}, {"text": "b", "x": None}], "tags": ["p", "q"]}


def put(agent, value, key="k", **more):
    """The item, as the memory routes show it."""
    agent.put("/store/items", {"namespace": ["shared"], "key": key, "value": value, **more})
    return next(memory for memory in agent.all("/memories") if memory["key"] == key)


def stored(agent):
    return agent.get("/store/items", namespace="shared", key="k")["value"]


@pytest.mark.parametrize(
    ("index", "text"),
    [
        (None, 'n: 2\nparts text: 一\n二\nparts text: b\nparts x: null\ntags: p, q\ntitle: Phở "bò"'),
        (["title", "missing.deep"], 'Phở "bò"'),
        (["parts[*].text"], "一\n二\nb"),
        (["parts[-1].*", "tags[0]", "tags[5]"], "b\np"),
        (["{n, tags}"], "2\np, q"),
        ([], ""),
        (False, ""),
    ],
)
def test_the_indexed_text_has_letters_not_escapes(index, text):
    assert indexed_text(VALUE, index) == text


def test_an_item_is_recalled_versioned_and_audited(agent, team):
    put(agent, {"text": "Ann drinks tea"})
    item = put(agent, {"text": "Ann drinks coffee", "code": 7}, index=["text"])
    assert agent.recall("coffee") == ["Ann drinks coffee"]
    history = agent.all(f"/memories/{item['id']}/history")
    assert [version["value"]["text"] for version in history] == ["Ann drinks tea", "Ann drinks coffee"]
    assert [event["action"] for event in team.events(target=item["id"])] == ["memory.updated", "memory.created"]


def test_index_false_drops_the_vector_and_the_postings(agent, team):
    put(agent, {"text": "Ann drinks tea"})
    item = put(agent, {"text": "Ann drinks tea"}, index=False)
    agent.patch(f"/memories/{item['id']}", {"importance": 1})
    agent.post(f"/memories/{item['id']}/restore", {"version": 2})
    team.run_jobs()
    with team.transaction():
        assert [model.objects.count() for model in (Entry, Posting, Vector)] == [0, 0, 0]
    assert item["content"] == "text: Ann drinks tea"


@pytest.mark.parametrize(
    "change",
    [{"content": "x"}, {"scope": "/agent/scout"}, {"private": True}, {"thread": "t"}, {"expires_at": None}],
)
def test_a_patch_cannot_part_an_item_from_its_value_or_address(agent, change):
    item = put(agent, {"text": "tea"}, ttl=5)
    assert agent.patch(f"/memories/{item['id']}", change, 409)["code"] == "store_item"
    assert agent.patch(f"/memories/{item['id']}", {"categories": ["drinks"], "content": "text: tea"})["version"] == 2
    assert stored(agent) == {"text": "tea"}


def test_a_restore_brings_back_value_index_and_lifetime(agent):
    put(agent, {"text": "tea", "n": 1}, index=["text"], ttl=5)
    item = put(agent, {"text": "coffee"}, index=False)
    restored = agent.post(f"/memories/{item['id']}/restore", {"version": 1})
    assert (stored(agent), agent.recall("tea")) == ({"text": "tea", "n": 1}, ["tea"])
    assert restored["expires_at"] is not None


def test_a_deleted_item_comes_back_unless_its_key_is_taken(agent):
    old = put(agent, {"n": 1})
    agent.send("DELETE", "/store/items", {"namespace": ["shared"], "key": "k"})
    new = put(agent, {"n": 2})
    assert agent.post(f"/memories/{old['id']}/restore", {}, 409)["existing"] == new["id"]
    agent.delete(f"/memories/{new['id']}")
    agent.post(f"/memories/{old['id']}/restore", {})
    assert stored(agent) == {"n": 1}


def test_duplicate_checks_analysis_and_archiving_leave_items_alone(agent, team):
    text = "Ann drinks green tea every morning."
    items = [put(agent, {"text": text}, key, index=["text"]) for key in "ab"]
    plain = agent.post("/memories/extract", {"text": text, "scope": "/shared", "store": True})["results"][0]
    assert len({plain["id"], *(item["id"] for item in items)}) == 3
    while compare_batch(actor=team.system):
        pass
    with team.transaction():
        assert not Pair.objects.exists()
        Memory.objects.update(observed_at=timezone.now() - timedelta(days=9))
        caught = caught_by(ArchiveRule(scope="/", older_than_days=1, max_importance=1), Memory.objects.all())
        assert [memory.public_id for memory in caught] == [plain["id"]]


def test_the_dashboard_shows_an_items_key_and_value(agent, team):
    item = put(agent, {"text": "tea", "note": "<b>unindexed</b>"}, "drink-key", index=["text"])
    page = team.signed_in("editor").get(f"/t/{team.name}/memories/{item['id']}").text
    assert "drink-key" in page
    assert "&lt;b&gt;unindexed&lt;/b&gt;" in page


def test_the_edit_page_offers_only_what_may_change_on_an_item(agent, team):
    item = put(agent, {"text": "tea"})
    page = team.signed_in("editor").get(f"/t/{team.name}/memories/{item['id']}/edit").text
    assert 'name="importance"' in page
    assert 'name="content"' not in page
    assert "<label></label>" not in page


def test_a_life_too_short_to_measure_ends_at_once(agent):
    agent.put("/store/items", {"namespace": ["shared"], "key": "k", "value": {}, "ttl": 1e-12})

    agent.get("/store/items", 404, namespace="shared", key="k")
