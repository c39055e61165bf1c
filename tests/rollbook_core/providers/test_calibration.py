"""The same thresholds under real models whose cosines lie far apart, each behind a provider's API."""

import pytest

from memory_app.services.pairs import queue_comparing
from rollbook_core.providers.local import LocalEmbedder
from rollbook_core.providers.model_files import DEFAULT_MODEL, ENGLISH_MODEL, FAST_MODEL
from tests.loopback import Reply
from tests.scripted import EMBEDDINGS

pytestmark = pytest.mark.slow

HANDBOOK = {
    "Returns": "Unused goods may be sent back within thirty days, and we refund the full price.",
    "Shipping": "Parcels leave our warehouse on weekdays and reach most cities in two days.",
    "Warranty": "Every kettle is guaranteed against faults for three years.",
}
UNRELATED = [
    "The office closes at six",
    "Minh is allergic to peanuts",
    "Invoice 2041 is overdue",
    "Our logo is dark green",
    "The server is hosted in Frankfurt",
    "Lan has two cats",
    "Parking is free on Sundays",
    "The board meets every quarter",
    "We use Python for the backend",
    "Her flight lands on Friday",
]


@pytest.mark.parametrize("model", [DEFAULT_MODEL, FAST_MODEL, ENGLISH_MODEL, "intfloat/e5-small-v2"])
def test_relevance_and_likeness_mean_the_same(team, agent, scripted, settings, model):
    embedder = LocalEmbedder(model, settings.MODEL_CACHE)

    def vectors(request):
        rows = embedder.embed(request.json()["input"]).tolist()
        return Reply.json({"data": [{"index": index, "embedding": row} for index, row in enumerate(rows)]})

    settings.EMBEDDING_SECONDS = 60
    scripted.script(EMBEDDINGS, vectors)
    scripted.serve(team, "embedding")
    team.admin.post("/collections", {"name": "handbook"})
    for title, text in HANDBOOK.items():
        team.admin.post("/collections/handbook/documents", {"title": title, "text": text})
    repeated = ["Hoa prefers to be reached by email", "Hoa would rather be contacted by email"]
    agent.post("/memories/batch", {"memories": [{"content": text} for text in (*UNRELATED, *repeated)]})
    queue_comparing(actor=team.system)
    team.run_jobs()

    def found(query):
        return [hit["document"]["title"] for hit in agent.post("/knowledge/search", {"query": query})["results"]]

    assert found("Can I get a refund for unused goods?") == ["Returns"]
    assert found("How long is the kettle's guarantee?") == ["Warranty"]
    assert found("xqzt blorf wibble") == found("Who painted the Sistine ceiling?") == found("谁发明了电话？") == []
    assert [[pair["older"]["content"], pair["newer"]["content"]] for pair in agent.all("/pairs")] == [repeated]


def test_a_first_write_with_an_idempotency_key_does_not_wait_for_it(team, embedding_model):
    assert (
        team.admin.post("/memories", {"content": "Tea at four"}, 201, headers={"Idempotency-Key": "a"})["version"] == 1
    )
