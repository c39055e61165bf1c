"""One thing, spelt two ways."""

import importlib
from datetime import UTC, date, datetime

import pytest
from django.apps import apps

from entities_app.models import Entity, EntityHandle, EntityValue
from rollbook_core.search.names import name_key, name_spans
from rollbook_core.search.periods import Period, named_periods
from rollbook_core.search.terms import Kind, document_terms, query_terms
from tests.cast import Team
from tests.entities_app.records import create, found

# Two spellings, and something that is nearly the same.
PAIRS = [
    ("KT-7315-C", "KT7315C", "KT-7315-D"),
    ("MB 220 A", "mb220a", "MB 220 E"),
    ("4,380,000", "4380000", "4,380,500"),
    ("7.900.000đ", "7900000", "7.900.500đ"),
    ("0912 345 678", "0912345678", "0912 345 876"),
    ("+84 988 102 304", "0988102304", "+84 988 102 403"),
    ("(415) 555-0132", "415.5550132", "(415) 555-0123"),
    ("GB29 NWBK 6016 1331 9268 19", "GB29NWBK60161331926819", "GB29 NWBK 6016 1331 9268 20"),
    ("發票與運費", "发票与运费", "发货与运输"),
    ("陳 大文", "陈大文", "李大文"),
    ("Trần Thị Bích", "TranThiBich", "Trần Thị Hoa"),
]


@pytest.fixture(scope="module")
def team(database):
    team = Team()
    drafts = [
        {"content": f"Noted {text} for the order", "scope": scope}
        for *spellings, near in PAIRS
        for scope, spelling in zip(("/first", "/second"), spellings, strict=True)
        for text in (spelling, near)
    ]
    words = ["The guarantee lasts two years", "An invoice goes out monthly", "Custmer is how he spelt it", "A customer"]
    team.admin.post("/memories/batch", {"memories": drafts + [{"content": each, "scope": "/words"} for each in words]})
    return team


@pytest.fixture(params=["cached", "large"])
def hits(request, team, settings):
    if request.param == "large":
        settings.SEARCH_CACHE_BYTES = 0

    def hits(query, scope):
        body = {"query": query, "scopes": [scope], "min_relevance": 0.35, "explain": True}
        return team.admin.post("/memories/recall", body)["results"]

    return hits


@pytest.mark.slow
@pytest.mark.parametrize(("one", "other"), [pair[:2] for pair in PAIRS])
def test_either_spelling_puts_the_other_first(hits, one, other):
    assert one in hits(other, "/first")[0]["content"]
    assert other in hits(one, "/second")[0]["content"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("guarntee", "guarantee"), ("gaurantee", "guarantee"), ("invoise", "invoice"), ("invoicce", "invoice")],
)
def test_a_mistyped_word_is_found_below_an_exact_one(hits, typed, meant):
    slipped, exact = hits(typed, "/words")[0], hits(meant, "/words")[0]
    assert slipped["id"] == exact["id"]
    assert 0 < slipped["explain"]["bm25"] <= exact["explain"]["bm25"]
    assert slipped["relevance"] < exact["relevance"]


def test_a_stored_mistake_comes_before_its_correction(hits):
    assert [hit["content"][:8] for hit in hits("custmer", "/words")] == ["Custmer ", "A custom"]


@pytest.mark.parametrize(("query", "text"), [("1250", "12.50"), ("35", "3-5 days"), ("31415926", "3.1415926")])
def test_figures_are_not_joined_into_other_figures(query, text):
    assert not {term.hash for term in query_terms(query)} & document_terms(text).counts.keys()


def test_a_word_after_an_iban_is_no_part_of_it():
    (term,) = query_terms("BE68539007547034")
    assert term.kind is Kind.WORD
    assert term.hash in document_terms("Pay BE68 5390 0754 7034 from May").counts


def test_names_are_the_same_without_spaces_and_in_either_script():
    assert name_key("Mary Ann") == name_key("maryann")
    assert name_key("張 偉") == name_key("张伟")
    assert name_key("Room 1 2") != name_key("Room 12") == name_key("room12")
    assert name_key("Toby") not in name_spans("What is it close to by car?")


def test_stored_records_are_found_by_the_new_keys_after_the_migration(other_team):
    create(other_team.admin, "張 偉", company="臺北")
    with other_team.transaction():
        EntityHandle.objects.all().delete()
        Entity.objects.update(sort_name="張 偉")
        EntityValue.objects.update(rank="臺北")
        importlib.import_module("entities_app.migrations.0004_names_without_spaces").work_out_again(apps, None)
    for query, matched in (("张伟", "name"), ("张", "prefix"), ("台北", "value")):
        assert other_team.admin.post("/entities/search", {"query": query})["results"][0]["matched"] == matched
    assert found(other_team.admin, "張偉") == ["張 偉"]


@pytest.mark.parametrize(
    ("first", "queries"),
    [
        (17, ["in the last 3 days", "past three days", "last few days", "3 ngày qua", "ba ngay gan day", "最近3天"]),
        (17, ["過去三天", "近3日", "这几天", "last 72 hours"]),
        (13, ["the past week", "tuần qua", "最近一周", "7 ngày vừa qua"]),
        (6, ["last 2 weeks", "last couple of weeks", "hai tuần qua", "过去两个星期"]),
    ],
)
def test_a_stretch_that_ends_today_is_a_period(first, queries):
    for query in queries:
        periods = named_periods(query, datetime(2024, 3, 20, 12, tzinfo=UTC))
        assert periods == [Period(date(2024, 3, first), date(2024, 3, 20))], query


def test_the_last_days_of_something_else_are_not_recent():
    assert named_periods("the last 3 days of the trip", datetime.now(UTC)) == []


def test_the_turn_that_holds_a_number_comes_before_later_ones_that_are_worded_like_the_query(team):
    texts = [
        "Đơn 41877 bị giao thiếu hàng",
        *(f"Order {number} came with a broken lid" for number in range(41878, 41890)),
    ]
    turns = [{"content": text, "scope": "/orders", "thread": "chat"} for text in texts]
    team.admin.post("/memories/batch", {"memories": turns})
    assert team.admin.recall("order 41877", scopes=["/orders"])[0] == texts[0]
