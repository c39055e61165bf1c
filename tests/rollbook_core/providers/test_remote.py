import numpy as np
import pytest

from rollbook_core.providers import calls
from rollbook_core.providers.embedders import embedder_for
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.providers.local import default_embedder
from tests.loopback import Reply
from tests.scripted import failure, word_vector


@pytest.fixture
def embed(team):
    return lambda *texts: embedder_for(team.system).embed(texts)


@pytest.fixture
def pose_as(monkeypatch):
    return lambda vendor: monkeypatch.setitem(calls.BY_DOMAIN, "0.1", vendor)


def rows(*vectors):
    return Reply.json({"data": [{"embedding": vector} for vector in vectors]})


def test_the_named_provider_comes_before_the_default_the_server_wide_and_the_local_one(team, scripted, settings):
    def model(name):
        return embedder_for(team.system, name).key.split()[1]

    assert embedder_for(team.system, "legal") is default_embedder()
    server_wide = {"base_url": scripted.base_url, "model": "operators", "api_key": ""}
    settings.SERVER_PROVIDERS = {"chat": None, "embedding": server_wide}
    scripted.serve(team, "chat", "legal")
    assert model("legal") == "operators"
    scripted.serve(team, "embedding", "main", model="ours")
    assert model("legal") == "ours"
    scripted.serve(team, "embedding", "legal", model="for-law", default=False)
    assert (model("legal"), model("")) == ("for-law", "ours")
    assert scripted.requests == []


def test_finding_the_embedder_takes_one_query(team, embedding_model, django_assert_max_num_queries):
    with team.transaction(), django_assert_max_num_queries(1):
        embedder_for(team.system, "legal")


@pytest.mark.parametrize(
    ("url", "vendor"),
    [
        *((vendor.base_url, vendor) for vendor in calls.KNOWN_VENDORS),
        ("https://eu.api.openai.com/v1", calls.OPENAI),
        ("http://gpu-box:11434/v1", calls.OLLAMA),
        ("https://openai.com.example.org/v1", calls.COMPATIBLE),
    ],
)
def test_a_vendor_is_known_by_its_address(url, vendor):
    assert calls.vendor_at(url) == vendor


def test_floats_are_asked_for_and_come_back_normalised(embedding_model, embed):
    vectors = embed("tea tea tea", " ")
    assert embedding_model.embeddings == [
        {"model": "scripted-embedding", "input": ["tea tea tea", "."], "encoding_format": "float"}
    ]
    assert (vectors.shape, vectors.dtype) == ((2, 768), np.float32)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)


def test_vectors_are_put_in_order_even_when_the_first_has_no_index(embedding_model, embed):
    embedding_model.embed(Reply.json({"data": [{"index": 1, "embedding": [0, 1e300]}, {"embedding": [2, 0]}]}))
    assert embed("a", "b").tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("vendor", "sizes"), [(calls.GEMINI, [100, 50]), (calls.COHERE, [96, 54]), (calls.OPENAI, [150])]
)
def test_batches_keep_to_the_vendors_limit(embedding_model, embed, pose_as, vendor, sizes):
    pose_as(vendor)
    embedding_model.dimensions = 64
    texts = [f"note {number}" for number in range(150)]
    vectors = embed(*texts)
    assert [len(body["input"]) for body in embedding_model.embeddings] == sizes
    assert np.allclose(vectors[-1] * np.linalg.norm(last := word_vector(texts[-1], 64)), last)


def test_long_texts_are_cut_to_the_window_and_batched_by_their_tokens(embedding_model, embed, pose_as):
    pose_as(calls.OPENAI)
    embed(*["客" * 9_000] * 40)
    assert [len(body["input"]) for body in embedding_model.embeddings] == [36, 4]
    assert set(embedding_model.embedded) == {"客" * 8_192}


def test_a_text_that_the_model_finds_too_long_is_shortened_and_the_others_stay_whole(embedding_model, embed):
    def small_model(request):
        too_long = max(map(len, request.json()["input"])) > 600
        return failure(400, "The input is too long.") if too_long else embedding_model.vectors(request)

    embedding_model.stop_embedding(small_model)
    assert len(embed("a " * 200, "b " * 1_000, "c")) == 3
    assert [len(text) for text in embedding_model.embedded[-2:]] == [499, 1]
    assert ["a " * 199 + "a"] in [body["input"] for body in embedding_model.embeddings]


def test_dimensions_are_sent_up_to_four_thousand(team, agent, scripted):
    scripted.serve(team, "embedding", dimensions=4_000)
    scripted.synonyms = {"automobile": "car"}
    agent.remember("car")
    assert agent.recall("automobile") == ["car"]
    assert {body["dimensions"] for body in scripted.embeddings} == {4_000}


def test_cohere_is_never_sent_dimensions(team, scripted, embed, pose_as):
    pose_as(calls.COHERE)
    scripted.serve(team, "embedding", dimensions=768)
    assert embed("a").shape == (1, 768)
    assert "dimensions" not in scripted.embeddings[0]


def test_a_server_that_refuses_dimensions_is_asked_without_them_from_then_on(team, scripted, embed):
    scripted.serve(team, "embedding", dimensions=768)
    scripted.embed(failure(400, "This model does not support specifying dimensions."))
    assert embed("a").shape == embed("b").shape == (1, 768)
    assert ["dimensions" in body for body in scripted.embeddings] == [True, False, False]


def test_gemini_vectors_that_ignore_dimensions_are_cut(team, scripted, embed, pose_as):
    pose_as(calls.GEMINI)
    scripted.serve(team, "embedding", dimensions=2)
    scripted.embed(rows([3, 4, 12]))
    assert np.allclose(embed("a"), [[0.6, 0.8]])


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (rows([1, 2]), "one vector"),
        (rows([1, 2], [1]), "one length"),
        (rows([1, 2], [0, 0]), "empty vector"),
        (rows([], []), "empty vector"),
        (rows([1, 2], [1, float("nan")]), "not that of an OpenAI-compatible"),
        (rows("AACAPw==", "AACAPw=="), "not that of an OpenAI-compatible"),
        (rows([1] * 4_001, [1] * 4_001), "the most is 4,000"),
        (rows([1, 2, 3], [1, 2, 3]), "3 dimensions, not 2"),
        (failure(400), "rejected"),
    ],
)
def test_vectors_that_cannot_be_used_make_the_embedder_unavailable(team, scripted, embed, reply, words):
    scripted.serve(team, "embedding", dimensions=2)
    scripted.stop_embedding(reply)
    with pytest.raises(EmbedderUnavailable, match=words):
        embed("a", "b")
