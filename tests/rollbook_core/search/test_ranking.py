from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from rollbook_core.search import ranking
from rollbook_core.search.periods import named_periods
from rollbook_core.search.ranking import (
    Candidates,
    Corpus,
    Mentions,
    Question,
    Weights,
    composite,
    likeness,
    newer_first,
)
from rollbook_core.search.terms import document_terms, query_terms

NOW = datetime(2024, 3, 6, tzinfo=UTC)
CORPUS = Corpus(size=100, average_length=5, frequencies={term.hash: 3 for term in query_terms("refund")})


def question(text="refund", trust=1.0):
    return Question(query_terms(text), trust, named_periods(text, NOW), NOW)


def record(item, cosine=0.5, text="it was refunded", observed_at=None, **facts):
    plain = {"length": 5, "thread": 0, "previous": 0, "next": 0, "named": False, "importance": 0.5}
    return (
        plain
        | facts
        | {"item": item, "cosine": cosine, "text": text, "observed": observed_at and observed_at.timestamp()}
    )


def rank(asked, corpus, records):
    records = sorted(records, key=lambda each: each["item"])
    held = [document_terms(each["text"]).counts for each in records]
    mentions = [
        (row, n, counts[term.hash])
        for row, counts in enumerate(held)
        for n, term in enumerate(asked.terms)
        if term.hash in counts
    ]
    kinds = {"cosine": float, "observed": float, "importance": float, "named": bool}
    names = set(Candidates.__annotations__) - {"mentions"}
    columns = {name: np.array([each[name] for each in records], kinds.get(name, int)) for name in names}
    candidates = Candidates(mentions=Mentions(*np.array(mentions, int).reshape(-1, 3).T), **columns)
    return list(ranking.rank(asked, corpus, candidates))


def days_ago(days):
    return NOW - timedelta(days)


def order(ranked):
    return [hit.item for hit in ranked]


def scores(*candidates, asked=None):
    return {hit.item: hit.score for hit in rank(asked or question(), CORPUS, candidates)}


def test_meaning_and_keywords_count_alike_under_full_trust():
    found = scores(record(1, 0.8), record(2, 0.8, "other"), record(3, -0.2), record(4, -0.2, "other"))
    assert found == {1: 1, 2: 0.5, 3: 0.5, 4: 0}


def test_an_embedder_that_cannot_read_the_query_is_ignored():
    assert scores(record(1, 0.9, "other"), record(2, 0.1), asked=question(trust=0)) == {1: 0, 2: 1}


def test_a_record_without_a_vector_competes_on_keywords_alone():
    assert scores(record(1, None), record(2, 0.8)) == {1: 1, 2: 1}


def test_a_word_counts_once_though_its_roots_match_too():
    asked = question("refund", trust=0)
    corpus = Corpus(100, 5, {term.hash: 3 for term in asked.terms})
    keywords, prose = rank(asked, corpus, [record(1, text="refund"), record(2, text="It is a refund")])
    assert keywords.score == prose.score


def test_a_turn_gains_from_its_neighbours_and_its_thread():
    found = scores(
        record(1, 0, "other", thread=7, next=2),
        record(2, 1, thread=7, previous=1, next=3),
        record(3, 0, "other", thread=7, previous=2, next=99),
        record(4, 0, "other", thread=7),
        record(5, 0, "other"),
    )
    assert found == pytest.approx({1: 0.35, 2: 0.75, 3: 0.40, 4: 0.25, 5: 0})


@pytest.mark.parametrize(
    ("facts", "boost"),
    [
        ({"named": True}, 1.3),
        ({"importance": 1}, 1.1),
        ({"observed_at": days_ago(30)}, 1.05),
        ({"observed_at": days_ago(-400)}, 1.1),
        ({"observed_at": datetime(2020, 5, 11, 23, tzinfo=UTC)}, 1.5),
        ({"observed_at": datetime(2020, 5, 12, tzinfo=UTC)}, 1),
        ({"observed_at": datetime(2020, 5, 7, tzinfo=UTC)}, 1),
        ({"observed_at": datetime.min.replace(tzinfo=UTC)}, 1),
        ({"observed_at": datetime.max.replace(tzinfo=UTC)}, 1.1),
    ],
)
def test_name_date_recency_and_importance_multiply_the_score(facts, boost):
    assert scores(record(1, **facts), asked=question("refund on 8 May 2020"))[1] == pytest.approx(boost)


def test_the_explanation_adds_up_to_the_score():
    (hit,) = rank(question(), CORPUS, [record(1, named=True, observed_at=days_ago(3))])
    parts = hit.explain()
    product = parts["in_context"] * parts["name_boost"] * parts["date_boost"] * parts["recency_importance_boost"]
    assert hit.score == pytest.approx(product, abs=1e-5)


def test_equal_scores_keep_one_order_whatever_order_they_come_in():
    chunks = [record(item, 0, "other") for item in (3, 1, 2)]
    assert order(rank(question(), CORPUS, chunks)) == order(rank(question(), CORPUS, chunks[::-1])) == [1, 2, 3]


def test_no_candidates_and_no_terms_are_no_error():
    assert rank(question(), Corpus(0, 0, {}), []) == []
    assert scores(record(1), asked=question("?")) == {1: 0.5}


def old_and_new(newer_cosine):
    old, new = record(1, 0.8, observed_at=days_ago(900)), record(2, newer_cosine, observed_at=days_ago(800))
    return rank(question(), CORPUS, [old, new])


def test_the_newer_of_two_like_records_comes_first_and_scores_still_descend():
    before = old_and_new(0.7)
    after = newer_first(before, lambda *_: 0.9)
    assert (order(before), order(after)) == ([1, 2], [2, 1])
    assert [hit.score for hit in after] == [hit.score for hit in before]
    assert after[0].explain()["newer_first"] > 1


@pytest.mark.parametrize(("newer_cosine", "alike"), [(0.7, 0.5), (0.2, 0.9)])
def test_a_newer_record_stays_behind_if_it_is_unlike_or_a_much_worse_match(newer_cosine, alike):
    assert order(newer_first(old_and_new(newer_cosine), lambda *_: alike)) == [1, 2]


def test_three_versions_of_a_fact_come_newest_first():
    versions = [record(item, 0.8 - item / 100, observed_at=days_ago(900 - item)) for item in (1, 2, 3)]
    assert order(newer_first(rank(question(), CORPUS, versions), lambda *_: 0.9)) == [3, 2, 1]


@pytest.mark.parametrize(
    ("fact", "update", "other"),
    [
        ("客户的地址是北京", "客户的地址是上海", "客户喜欢咖啡"),
        ("Lan đang sống ở Hà Nội", "Lan đang sống ở Đà Nẵng", "Lan thích uống cà phê"),
    ],
)
def test_without_trust_likeness_goes_by_shared_terms(fact, update, other):
    fact, update, other = (document_terms(text).counts.keys() for text in (fact, update, other))
    assert likeness(0, 1.0, lambda: (fact, other)) < 0.75 <= likeness(0, 1.0, lambda: (fact, update))


def test_the_composite_score_is_exactly_its_formula():
    ranked = rank(question(), CORPUS, [record(1, 0.6, observed_at=days_ago(10), importance=0.9)])
    (hit,) = composite(question(), ranked, Weights(half_life_days=10), 5)
    assert hit.score == pytest.approx(0.5 / (1 + 0.8) + 0.3 * 0.5 + 0.2 * 0.9)
    assert hit.explain()["recency"] == 0.5


def test_the_composite_takes_relevance_for_a_cosine_that_it_cannot_trust():
    asked = question(trust=0.1)
    (hit,) = composite(asked, rank(asked, CORPUS, [record(1, 0.99, "other")]), Weights(1, 0, 0), 5)
    assert hit.score == pytest.approx(1 / (3 - 2 * hit.relevance))


def test_the_composite_cannot_lift_a_new_record_from_beyond_twice_the_limit():
    old = [record(item, observed_at=days_ago(900)) for item in (1, 2)]
    ranked = rank(question(), CORPUS, [*old, record(3, 0.1, "other", observed_at=NOW)])
    assert order(composite(question(), ranked, Weights(), 1)) == [2]
