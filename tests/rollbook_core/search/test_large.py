"""Searches of more records than are scanned: the HNSW index, filters, and terms too common to follow."""

from contextlib import contextmanager

import numpy as np
import pytest
from django.db import connection
from django.db.models import Q
from hypothesis import given
from hypothesis import strategies as st

from rollbook_core.base.filters import parse_filter
from rollbook_core.search import candidates, graphs
from rollbook_core.search.models import OrderedValue, Vector
from rollbook_core.search.partitions import granted_groups
from rollbook_core.search.postings import posting_keys, read_holders, required_labels, value_labels
from rollbook_core.search.ranges import required_ranges, value_keys
from rollbook_core.search.terms import query_terms
from rollbook_core.search.words import stable_hash
from tests.cast import Team

pytestmark = pytest.mark.slow

THINGS = ["tea", "rice", "chess", "opera", "hiking", "trains", "poetry", "tennis", "mangoes", "sailing"]
PEANUTS = "Maya is allergic to peanuts"


def note(n):
    metadata = {"n": n, "half": n % 2, "plan": {"tier": f"t{n % 30}"}}
    content = f"Customer {n} likes {THINGS[n % 10]}"
    return {"content": content, "scope": f"/shared/{n // 100}", "categories": [THINGS[n % 10]], "metadata": metadata}


@pytest.fixture(scope="module")
def large(database):
    team = Team()
    team.admin.remember(PEANUTS, scope="/shared/0", metadata={"half": 1})
    team.admin.post("/memories/batch", {"memories": [note(n) for n in range(300)]})
    return team


@pytest.fixture(autouse=True)
def _small_bounds(settings, monkeypatch):
    settings.EXACT_SEARCH_RECORDS = 100
    monkeypatch.setattr(candidates, "POSTINGS_A_TERM", (40, 40))


@pytest.fixture
def indexed(large):
    large.admin.recall("anything")
    large.run_jobs()
    return large


def graphs_of(team):
    return [graph for graph in graphs.all_graphs() if graph.tenant == team.tenant.id and graph.ready()]


@contextmanager
def watching_walks():
    walks = []

    def watch(execute, sql, params, many, context):
        if "vector_dims" in sql:
            walks.append((sql, params))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(watch):
        yield walks


def recall(api, query, **options):
    """The results, and whether the search walked the index."""
    with watching_walks() as walks:
        return api.post("/memories/recall", {"query": query, **options})["results"], bool(walks)


def things(results):
    return {each["content"].split()[-1] for each in results}


def test_the_first_wide_search_scans_and_has_the_index_built(large):
    for graph in graphs_of(large):
        graphs.drop(graph)
    before, walked = recall(large.admin, "a board game")
    assert (things(before), walked) == ({"chess"}, False)

    large.run_jobs()

    after, walked = recall(large.admin, "a board game")
    assert (things(after), walked) == ({"chess"}, True)
    assert len(graphs_of(large)) == 1


def test_the_walk_really_uses_the_index(indexed):
    with watching_walks() as walks:
        indexed.admin.recall("nut intolerance")
    ((walk, values),) = walks
    with indexed.admin.actor.transaction(by_index=True), connection.cursor() as cursor:
        cursor.execute(f"EXPLAIN {walk}", values)
        assert f"Index Scan using {graphs_of(indexed)[0].name}" in str(cursor.fetchall())


def test_a_small_scope_of_a_large_tenant_is_scanned(indexed):
    results, walked = recall(indexed.admin, "chess", scopes=["/shared/1"])
    assert ({each["scope"] for each in results}, walked) == ({"/shared/1"}, False)


def test_the_index_serves_only_what_the_reader_may_read(indexed, other_team):
    other_team.admin.remember("Tom cannot digest gluten")
    indexed.admin.remember("Lan cannot eat shellfish", scope="/shared/1", private=True)
    reader = indexed.agent("reader", read=["/shared/1", "/shared/2"])

    results, walked = recall(reader, "nut intolerance", limit=25)

    assert walked
    assert len(results) == 25
    assert all(each["content"].startswith("Customer") and each["scope"] != "/shared/0" for each in results)


def test_a_walk_passes_over_a_memory_that_has_expired(indexed):
    added = indexed.admin.remember("Customer 900 likes trucks", scope="/shared/2")
    assert indexed.admin.recall("who likes trucks")[0] == added["content"]

    indexed.admin.patch(f"/memories/{added['id']}", {"expires_at": "2001-01-01T00:00:00Z"})

    results, walked = recall(indexed.admin, added["content"])
    assert (len(results), "trucks" in things(results), walked) == (10, False, True)


@pytest.mark.parametrize(
    ("options", "keeps", "walks"),
    [
        ({"filter": {"half": 0}}, lambda n: n % 2 == 0, True),
        ({"filter": {"n": {"$gte": 100}}}, lambda n: n >= 100, True),
        ({"filter": {"n": {"$lt": 12}}}, lambda n: n < 12, False),
        ({"filter": {"n": 7.0}}, lambda n: n == 7, False),
        ({"filter": {"n": 999}}, lambda n: False, False),
        ({"filter": {"plan": {"tier": {"$in": ["t1", "t2"]}}}}, lambda n: n % 30 in (1, 2), False),
        ({"filter": {"half": 0, "n": {"$in": [1, 2, 3, 4]}}}, lambda n: n in (2, 4), False),
        ({"categories": ["opera"]}, lambda n: n % 10 == 3, False),
        ({"filter": {"half": 0, "n": {"$lt": 6}}}, lambda n: n in (0, 2, 4), False),
        ({"filter": {"n": {"$gt": 99.5, "$lte": 103}}}, lambda n: 100 <= n <= 103, False),
        ({"filter": {"plan": {"tier": {"$gte": "t9"}}}}, lambda n: n % 30 == 9, False),
    ],
)
def test_a_filter_applies_before_the_limit_however_much_it_keeps(indexed, options, keeps, walks):
    results, walked = recall(indexed.admin, "a customer with a food intolerance", limit=25, **options)

    kept = set(filter(keeps, range(300)))
    assert {each["metadata"]["n"] for each in results} <= kept
    assert (len(results), walked) == (min(len(kept), 25), walks)


def test_a_range_follows_edits_and_takes_in_lists(indexed):
    def found():
        return indexed.admin.recall("parcel", filter={"kilos": {"$gt": -3, "$lt": 2}})

    light = indexed.admin.remember("A light parcel", scope="/shared/1", metadata={"kilos": -2.5})
    both = indexed.admin.remember("Two parcels", scope="/shared/2", metadata={"kilos": [-8, 9]})
    assert sorted(found()) == ["A light parcel", "Two parcels"]

    indexed.admin.patch(f"/memories/{light['id']}", {"metadata": {"kilos": 40}})
    assert found() == ["Two parcels"]

    indexed.admin.post("/memories/forget", {"ids": [light["id"], both["id"]]})
    with indexed.transaction():
        assert OrderedValue.objects.count() == 3 * 300 + 1


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.integers(), min_size=2)
    | st.lists(st.text(), min_size=2)
)
def test_keys_sort_as_their_values_do(values):
    keys = [next(value_keys({"field": value})) for value in sorted(values)]
    assert keys == sorted(keys)
    (between,) = required_ranges(parse_filter({"field": {"$gte": min(values), "$lte": max(values)}}))
    assert (between.low, between.high) == (keys[0], keys[-1])


def test_a_walk_that_gives_up_is_followed_by_a_scan(indexed, monkeypatch):
    monkeypatch.setattr(candidates, "_WALK_SETTINGS", "SET LOCAL hnsw.ef_search = 1")
    results, walked = recall(indexed.admin, "nut intolerance", filter={"half": 1})
    assert (results[0]["content"], len(results), walked) == (PEANUTS, 10, True)


def test_a_common_term_is_followed_only_so_far_and_its_frequency_estimated(large):
    common, rare = (query_terms(word)[0].hash for word in ("customer", "opera"))
    with large.admin.actor.transaction(by_index=True):
        (group,), _ = granted_groups(Q(kind="memory"), "0", [])
        holders = read_holders(group, [common, rare], 40)

    assert (len(holders[common].items), holders[common].whole) == (41, False)
    assert 200 <= holders[common].frequency <= group.size
    assert (holders[rare].frequency, holders[rare].whole) == (30, True)


def test_a_rare_term_finds_an_old_record_among_common_ones(indexed):
    assert indexed.admin.recall("what customer 7 likes")[0] == "Customer 7 likes tennis"


def test_an_index_that_no_vector_uses_is_dropped(team):
    team.admin.remember(PEANUTS)
    with team.transaction():
        used = graphs.Graph(team.tenant.id, Vector.objects.get().model, 384)
    for graph in (used, graphs.Graph(team.tenant.id, -5, 3)):
        graphs.build(graph, 200_000)
    assert len(graphs_of(team)) == 2

    graphs.drop_unused()

    assert graphs_of(team) == [used]


@pytest.mark.parametrize(
    ("stored", "asked"),
    [(10, 10.0), (0, -0.0), (10**400, 10**400), ("Đà Nẵng", "Đà Nẵng"), (None, None), (True, {"$in": [1, True]})],
)
def test_a_value_has_the_label_of_every_filter_that_it_meets(stored, asked):
    (any_of,) = required_labels(parse_filter({"a": {"b": asked}}))
    assert set(any_of) & set(value_labels({"a": {"b": stored}}))


@pytest.mark.parametrize("given", [{"a": [1]}, {"a": {}}, {"a": {"0": 1}}, {"a": {"$ne": 1}}, {"a": {"$in": [1, [2]]}}])
def test_a_filter_that_labels_cannot_answer_asks_for_none(given):
    assert list(required_labels(parse_filter(given))) == []


def test_two_terms_of_one_record_may_share_their_posting_key(agent):
    words = [f"w{n}" for n in range(200_000)]
    keys = posting_keys([stable_hash(word) for word in words])
    order = np.argsort(keys)
    at = np.flatnonzero(np.diff(keys[order]) == 0)[0]
    one, other = words[order[at]], words[order[at + 1]]
    agent.remember(f"{one} and {other}")
    agent.remember(one)

    results = agent.post("/memories/recall", {"query": other, "explain": True})["results"]

    assert {each["content"]: each["explain"]["bm25"] > 0 for each in results} == {
        f"{one} and {other}": True,
        one: False,
    }
