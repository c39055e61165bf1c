"""mem0 on pgvector, with a user for each talk and no language model (`infer=False`).

It is installed without its `nlp` extra, whose spaCy model is not on PyPI. Without it, mem0 is faster and finds a
little less.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mem0 import Memory

from benchmarks.peers.trial import DIMENSIONS, LIMIT, MODEL, Place, System, Talk


class Mem0:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def store(self, talks: Sequence[Talk]) -> None:
        for talk in talks:
            messages = [{"role": "user", "content": turn.content} for turn in talk.turns]
            self._memory.add(messages, user_id=talk.name, infer=False)

    def recall(self, name: str, question: str) -> list[str]:
        found = self._memory.search(question, filters={"user_id": name}, top_k=LIMIT, threshold=0)
        return [result["memory"] for result in found["results"]]


@contextmanager
def opened(place: Place) -> Iterator[System]:
    # Its search filters by user, for which PostgreSQL passes the index over. It would only slow the writes.
    vectors = {"connection_string": place.database_url, "embedding_model_dims": DIMENSIONS, "hnsw": False}
    settings = {
        "vector_store": {"provider": "pgvector", "config": vectors},
        "embedder": {"provider": "openai", "config": {"model": MODEL, "openai_base_url": place.embeddings_url}},
        "history_db_path": str(place.folder / "history.db"),
    }
    yield Mem0(Memory.from_config(settings))
