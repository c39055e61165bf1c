import tomllib
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollbook_core.providers.calibration import calibrated, calibration_of
from rollbook_core.providers.local import default_embedder
from rollbook_core.search.relevance import Relevance
from rollbook_core.search.terms import document_terms, query_terms

THRESHOLD = 0.35
HANDBOOK = tomllib.loads(Path(__file__).with_name("handbook.toml").read_text(encoding="utf-8"))


def relevances(query, texts, cosines=None, trust=0.0):
    counts = [document_terms(text).counts for text in texts]
    relevance = Relevance(query_terms(query), trust, len(texts), Counter(term for each in counts for term in each))
    return [relevance.of(*record) for record in zip(cosines or [None] * len(texts), counts, strict=True)]


@pytest.mark.slow
@pytest.mark.parametrize("language", HANDBOOK)
def test_the_threshold_parts_answers_from_other_passages_in_a_tiny_collection(language):
    embedder = default_embedder()
    texts = [passage["text"] for passage in HANDBOOK[language]]
    vectors = embedder.embed(texts)

    def passing(query, among):
        (asked,) = embedder.embed_queries([query])
        cosines = calibrated(vectors[among] @ asked, calibration_of(embedder).floors(asked)).tolist()
        found = relevances(query, [texts[n] for n in among], cosines, embedder.trust(query))
        return [n for n, relevance in zip(among, found, strict=True) if relevance >= THRESHOLD]

    asked = [(query, own) for own, passage in enumerate(HANDBOOK[language]) for query in passage["questions"]]
    assert sum(passing(query, [0, 1, 2]) == [own] for query, own in asked) >= 8
    assert sum(passing(query, [own]) == [own] for query, own in asked) >= 8
    assert sum(passing(query, [(own + 1) % 3]) == [] for query, own in asked) >= 8


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("query", "text"),
    [("refund", "It is a refund"), ("猫", "小猫咪"), ("退款", "要求退款"), ("hoàn tiền", "xin hoàn tiền")],
)
def test_a_record_with_the_whole_query_is_relevant_however_common_its_words(query, text, size):
    assert set(relevances(query, [text] * size)) == {1}


@pytest.mark.parametrize(
    ("query", "text"), [("kitapları", "bu kitap yeni"), ("hoàn tiền", "xin hoan tien"), ("phở", "toi thich pho")]
)
def test_another_form_of_the_only_word_is_enough(query, text):
    assert relevances(query, [text])[0] >= THRESHOLD


def test_stray_syllables_are_not_the_word():
    together, apart = relevances("退款流程", ["这是退款的流程", "他退休了，贷款的工程在河流边"])
    assert apart < THRESHOLD < together


def test_a_paraphrase_passes_on_meaning_if_the_embedder_can_read_it():
    texts, cosines = ["We refund within a month"], [0.55]
    assert relevances("money back", texts, cosines, trust=0.3)[0] < THRESHOLD
    assert relevances("money back", texts, cosines, trust=1)[0] >= THRESHOLD


@given(st.text(), st.text(), st.floats(0, 1), st.floats(0, 1))
def test_relevance_lies_between_0_and_1(query, text, cosine, trust):
    assert all(0 <= found <= 1 for found in relevances(query, [text, query + text], [cosine, cosine], trust))
