import httpx2
import numpy as np
import pytest
from openai import OpenAI

from benchmarks.peers.embeddings import serving
from rollbook_core.providers.local import default_embedder


@pytest.fixture
def embedded():
    return []


@pytest.fixture
def server(embedded):
    def embed(texts):
        embedded.extend(texts)
        return default_embedder().embed(texts)

    with serving(embed) as server:
        yield server


def vectors(server, texts, **options):
    with OpenAI(base_url=server.url, api_key="unused", http_client=httpx2.Client(trust_env=False)) as client:
        rows = client.embeddings.create(model="any", input=texts, **options).data
    assert [row.index for row in rows] == list(range(len(rows)))
    return np.array([row.embedding for row in rows], np.float32)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"encoding_format": "float"}])
def test_either_encoding_gives_the_models_own_vectors_in_order(server, options):
    texts = ["The cat sleeps.", 'Chị Lan nói "có"']
    server.warm(texts)

    assert np.array_equal(vectors(server, texts[::-1], **options), default_embedder().embed(texts)[::-1])


def test_a_warmed_text_never_reaches_the_model_again_whatever_its_white_space(server, embedded):
    server.warm(["one\ntwo", "one two"])

    assert vectors(server, " one  two ").shape == (1, 384)
    assert (embedded, server.misses) == (["one two"], 0)


def test_a_new_text_is_a_miss_once(server):
    server.warm(["old"])

    first = vectors(server, ["old", "new", "new"])

    assert np.array_equal(vectors(server, ["old", "new", "new"]), first)
    assert server.misses == 1


def test_one_connection_outlives_bad_requests_and_they_are_counted(server):
    requests = [
        ("/chat/completions", {"messages": []}),
        ("/embeddings", {}),
        ("/embeddings", {"input": [[101, 102]]}),
        ("/embeddings", {"input": "fine"}),
    ]
    with httpx2.Client(base_url=server.url, trust_env=False) as client:
        answers, ends = [], set()
        for path, body in requests:
            answers.append(client.post(path, json=body))
            ends.add(answers[-1].extensions["network_stream"].get_extra_info("client_addr"))

    assert [answer.status_code for answer in answers] == [404, 400, 400, 200]
    assert (len(ends), server.refusals) == (1, 3)
