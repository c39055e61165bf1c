import json
from datetime import timedelta

import pytest
from django.utils import timezone

from entities_app.models import Entity
from entities_app.selectors.naming import named_records
from rollbook_core.search.names import name_spans
from tests.entities_app.records import create, define, found, names


@pytest.fixture
def people(agent):
    create(agent, "Nguyễn Thị Lan", aliases=["Lan N."], email="lan@acme.example", phone="+84 90 123 4567")
    create(agent, "王小明", key="C-17", phone="138 0013 8000", company="北京科技")
    create(agent, "Maria Anders", email="maria@acme.example", phone="030-0074321", tier="gold")


@pytest.fixture
def plans(team, agent):
    define(team, "plan", seats="number", tier="text", tags={"many": True}, starts="date", at="datetime", paid="boolean")
    create(agent, "Nine", "plan", seats=9, tier="Zinc", tags=["a", "b"], starts="2025-01-09", paid=False)
    create(agent, "Ten", "plan", seats=10, tier="gold", tags=["b"], starts="2025-10-01", at="2025-01-01T00:00:00.5Z")
    create(agent, "Hundred", "plan", seats=100, tier="Ébène", at="2025-01-01T00:00:00Z", paid=True)
    create(agent, "Debt", "plan", seats=-2.5)
    create(agent, "Blank", "plan")


def test_a_record_is_found_by_name_alias_key_and_value_as_people_type_them(agent, people):
    for query, name, matched in (
        ("nguyen thi lan", "Nguyễn Thị Lan", "name"),
        ("lan n", "Nguyễn Thị Lan", "alias"),
        ("C-17", "王小明", "key"),
        ("Who is LAN@acme.example?", "Nguyễn Thị Lan", "value"),
        ("090-123-4567", "Nguyễn Thị Lan", "value"),
        ("a call from +86 13800138000 today", "王小明", "value"),
        ("+49 (0)30 0074321", "Maria Anders", "value"),
        ("北京科技", "王小明", "value"),
        ("Mari", "Maria Anders", "prefix"),
        ("小明", "王小明", "text"),
    ):
        first = agent.post("/entities/search", {"query": query})["results"][0]
        assert (first["name"], first["matched"]) == (name, matched), query


def test_one_call_tells_whether_a_like_topic_was_covered_lately(team, agent):
    create(agent, "Cutting your cloud bill", "topic", summary="Ways to spend less on servers and storage")
    create(agent, "Cheaper hosting", "topic", summary="How to lower infrastructure costs")
    create(agent, "Sourdough at home", "topic", summary="Baking bread with a starter")
    with team.transaction():
        Entity.objects.filter(key="cheaper-hosting").update(updated_at=timezone.now() - timedelta(days=200))
    options = {"type": "topic", "since": (timezone.now() - timedelta(days=90)).isoformat(), "min_relevance": 0.25}
    assert found(agent, "reducing AWS expenses", **options) == ["Cutting your cloud bill"]
    assert found(agent, "training for a marathon", **options) == []


def test_a_search_leaves_a_receipt_and_leaves_out_the_archived(team, agent, acme):
    answer = agent.post("/entities/search", {"query": "Acme"})
    assert [item["id"] for item in team.admin.get(f"/receipts/{answer['receipt']}")["items"]] == [agent.get(acme)["id"]]
    agent.patch(acme, {"archived": True})
    assert (found(agent, "Acme"), found(agent, "Acme", include_archived=True)) == ([], ["Acme"])


def test_filters_compare_each_field_as_its_type(agent, plans):
    for given, expected in (
        ({"seats": {"$gte": 10}}, "Hundred Ten"),
        ({"seats": {"$gt": -3, "$lt": 10}}, "Debt Nine"),
        ({"seats": {"$in": [9.0, 100]}}, "Hundred Nine"),
        ({"seats": None}, "Blank"),
        ({"tier": {"$ne": "gold"}, "seats": {"$ne": None}}, "Debt Hundred Nine"),
        ({"tier": {"$in": []}}, ""),
        ({"tags": "b"}, "Nine Ten"),
        ({"tags": ["a", "b"]}, "Nine"),
        ({"starts": {"$gte": "2025-02-01T10:00:00Z"}}, "Ten"),
        ({"at": {"$gt": "2025-01-01"}}, "Ten"),
        ({"paid": False}, "Nine"),
    ):
        assert sorted(found(agent, filter=given)) == expected.split(), given
        assert sorted(found(agent, "plan", type="plan", filter=given)) == expected.split(), given


def test_a_filter_that_cannot_apply_is_refused(agent, plans):
    for given in ({"sets": 1}, {"seats": "many"}, {"paid": {"$gt": 0}}, {"seats": {"$near": 1}}):
        agent.post("/entities/search", {"filter": given}, 400)
        agent.get("/entities", 400, filter=json.dumps(given))
    agent.get("/entities", 400, filter="{")


def test_a_list_sorts_by_a_field_across_pages_with_blanks_last(agent, plans):
    for sort, expected in (
        ("seats", "Debt Nine Ten Hundred Blank"),
        ("-attributes.seats", "Hundred Ten Nine Debt Blank"),
        ("tier", "Hundred Ten Nine Debt Blank"),
        ("name", "Blank Debt Hundred Nine Ten"),
        ("-updated_at", "Blank Debt Hundred Ten Nine"),
    ):
        for limit in (2, 3):
            assert names(agent, type="plan", sort=sort, limit=limit) == expected.split(), sort
    agent.get("/entities", 400, type="plan", sort="colour")


def test_a_question_names_the_records_whose_names_it_holds(team, agent, people):
    with team.transaction():
        named = named_records(agent.actor, name_spans("Did maria anders write to 王小明 about Lan?"))
        assert {entity.name for entity in named} == {"Maria Anders", "王小明"}
