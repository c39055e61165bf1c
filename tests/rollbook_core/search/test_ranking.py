import math
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from rollbook_core.providers.calibration import Calibration
from rollbook_core.search.arrays import FACTS, RecordArrays
from rollbook_core.search.features import Corpus, Evidence, Meaning, Question
from rollbook_core.search.periods import named_periods
from rollbook_core.search.postings import pack_terms, unpack_terms
from rollbook_core.search.ranking import FITTED, Ranking, Weights, composite, term_likeness
from rollbook_core.search.terms import document_terms, query_terms
from rollbook_core.search.traits import traits_of
from rollbook_core.search.vectors import Embedding

NOW = datetime(2024, 3, 6, tzinfo=UTC)
CORPUS = Corpus(size=100, average_length=5, frequencies={term.hash: 3 for term in query_terms("refund")})
AXES = np.eye(8, dtype=np.float32)
# A model to which unrelated texts have a cosine of 0.
PLAIN = Calibration(np.zeros((5, 8), np.float32))


def question(text="refund", trust=1.0):
    return Question(
        text, query_terms(text), Meaning(Embedding(1, AXES[0]), trust, PLAIN), named_periods(text, NOW), NOW
    )


def record(item, cosine=0.5, text="it was refunded", observed_at=None, **facts):
    """Records on one `axis` are alike."""
    plain = {"thread": 0, "named": False, "importance": 0.5, "axis": 1, "allowed": True}
    observed = observed_at.timestamp() if observed_at else np.nan
    return plain | facts | {"item": item, "cosine": cosine, "text": text, "observed": observed}


def ranking_of(asked, corpus, records):
    terms = [unpack_terms(pack_terms(document_terms(each["text"]).counts)) for each in records]
    facts = [
        (
            r["item"],
            0,
            0,
            r["thread"],
            0,
            r["observed"],
            r["importance"],
            5,
            traits_of(r["text"]),
            len(t),
            r["cosine"] is not None,
        )
        for r, t in zip(records, terms, strict=True)
    ]
    embedded = [each for each in records if each["cosine"] is not None]
    vectors = [r["cosine"] * AXES[0] + math.sqrt(1 - r["cosine"] ** 2) * AXES[r["axis"]] for r in embedded]
    arrays = RecordArrays(np.array(facts, FACTS), np.concatenate(terms), [np.array(vectors)] if vectors else [])
    arrays = arrays.in_thread_order()
    allowed = np.isin(arrays.item, [each["item"] for each in records if each["allowed"]])
    return Ranking(Evidence(asked, arrays, allowed, {each["item"] for each in records if each["named"]}, corpus))


def rank(asked, corpus, records):
    return ranking_of(asked, corpus, records).best_first(len(records))


def days_ago(days):
    return NOW - timedelta(days)


def order(ranked):
    return [hit.item for hit in ranked]


def scores(*candidates, asked=None):
    return {hit.item: hit.score for hit in rank(asked or question(), CORPUS, candidates)}


def test_meaning_and_keywords_both_count_under_full_trust():
    found = scores(record(1, 0.8), record(2, 0.8, "other"), record(3, -0.2), record(4, -0.2, "other"))
    assert found[1] > found[2] > found[4] < found[3] < found[1]


def test_an_embedder_that_cannot_read_the_query_is_ignored():
    found = scores(record(1, 0.9, "other"), record(2, 0.1), record(3, 0, "other"), asked=question(trust=0))
    assert found[2] > found[1] == found[3]


def test_a_record_without_a_vector_competes_on_keywords_alone():
    found = scores(record(1, None), record(2, 0.8), record(3, None, "other"))
    assert found == pytest.approx({1: found[2], 2: found[2]})


def test_a_word_counts_once_though_its_roots_match_too():
    asked = question("refund", trust=0)
    corpus = Corpus(100, 5, {term.hash: 3 for term in asked.terms})
    keywords, prose = rank(asked, corpus, [record(1, text="refund"), record(2, text="It is a refund")])
    assert keywords.score == prose.score


def test_a_turn_gains_from_the_question_before_it_and_from_its_thread():
    found = scores(
        record(1, 1, "was it refunded?", thread=7),
        record(2, 0, "other", thread=7),
        *(record(item, 0, "other", thread=7) for item in range(3, 12)),
        record(12, 0, "hello?", thread=8),
        record(13, 0, "other", thread=8),
    )
    assert found[1] > found[2] > found[3] > found[11] > found[13]


def test_a_record_that_is_not_allowed_lifts_no_neighbour():
    def neighbours_score(cosine, text):
        return scores(record(1, cosine, text, thread=7, allowed=False), record(2, 0.3, "other", thread=7))

    assert neighbours_score(1, "a refund") == neighbours_score(0, "nothing") != {}


@pytest.mark.parametrize(
    ("facts", "boost"),
    [
        ({"named": True}, math.exp(FITTED["note"]["named"])),
        ({"importance": 1}, 1.1),
        ({"observed_at": days_ago(30)}, 1.05),
        ({"observed_at": days_ago(-400)}, 1.1),
        ({"observed_at": datetime(2020, 5, 11, 23, tzinfo=UTC)}, math.exp(FITTED["note"]["in_period"])),
        ({"observed_at": datetime(2020, 5, 12, tzinfo=UTC)}, 1),
        ({"observed_at": datetime(2020, 5, 7, tzinfo=UTC)}, 1),
        ({"observed_at": datetime.min.replace(tzinfo=UTC)}, 1),
        ({"observed_at": datetime.max.replace(tzinfo=UTC)}, 1.1),
    ],
)
def test_name_date_recency_and_importance_multiply_the_score(facts, boost):
    found = scores(record(1, **facts), record(2), asked=question("refund on 8 May 2020"))
    assert found[1] / found[2] == pytest.approx(boost)


def test_the_explanation_adds_up_to_the_score():
    (hit,) = rank(question(), CORPUS, [record(1, named=True, observed_at=days_ago(3))])
    parts = hit.explain()
    product = parts["in_context"] * parts["name_boost"] * parts["date_boost"] * parts["recency_importance_boost"]
    assert hit.score == pytest.approx(product, abs=1e-5)


@pytest.mark.parametrize(("kind", "thread"), [("note", 0), ("turn", 7)])
def test_the_explanation_names_every_feature_of_the_fitted_score(kind, thread):
    hit, _ = rank(question(), CORPUS, [record(1, thread=thread), record(2, 0.1, "other", thread=thread)])
    parts = hit.explain()
    assert hit.score == pytest.approx(math.exp(sum(w * parts[name] for name, w in FITTED[kind].items()) - 1), abs=1e-4)
    assert {"cosine", "bm25", "trust", "match", "previous", "next", "thread", "in_context"} < parts.keys()


def test_equal_scores_keep_one_order_whatever_order_they_come_in():
    chunks = [record(item, 0, "other") for item in (3, 1, 2)]
    assert order(rank(question(), CORPUS, chunks)) == order(rank(question(), CORPUS, chunks[::-1])) == [1, 2, 3]


@pytest.mark.parametrize("thread", [0, 7])
def test_a_query_without_terms_is_no_error(thread):
    assert list(scores(record(1, thread=thread), asked=question("?"))) == [1]


def before_and_after(*records):
    ranking = ranking_of(question(), CORPUS, records)
    return ranking.ranked(np.argsort(-ranking.scores)), ranking.best_first(10)


def old_and_new(newer_cosine, axis=1):
    old, new = record(1, 0.8, observed_at=days_ago(900)), record(2, newer_cosine, observed_at=days_ago(800), axis=axis)
    return before_and_after(old, new)


def test_the_newer_of_two_like_records_comes_first_and_scores_still_descend():
    before, after = old_and_new(0.7)
    assert (order(before), order(after)) == ([1, 2], [2, 1])
    assert [hit.score for hit in after] == [hit.score for hit in before]
    assert after[0].explain()["newer_first"] > 1


@pytest.mark.parametrize(("newer_cosine", "axis"), [(0.7, 2), (0.2, 1)])
def test_a_newer_record_stays_behind_if_it_is_unlike_or_a_much_worse_match(newer_cosine, axis):
    assert order(old_and_new(newer_cosine, axis)[1]) == [1, 2]


def test_three_versions_of_a_fact_come_newest_first():
    versions = [record(item, 0.8 - item / 100, observed_at=days_ago(900 - item)) for item in (1, 2, 3)]
    assert order(before_and_after(*versions)[1]) == [3, 2, 1]


@pytest.mark.parametrize(
    ("fact", "update", "other"),
    [
        ("客户的地址是北京", "客户的地址是上海", "客户喜欢咖啡"),
        ("Lan đang sống ở Hà Nội", "Lan đang sống ở Đà Nẵng", "Lan thích uống cà phê"),
    ],
)
def test_without_trust_likeness_goes_by_shared_terms(fact, update, other):
    fact, update, other = (document_terms(text).counts.keys() for text in (fact, update, other))
    assert term_likeness(fact, other) < 0.7 <= term_likeness(fact, update)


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
