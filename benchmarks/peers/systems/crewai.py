"""CrewAI's `Memory` with shallow recall. It has no PostgreSQL storage, so it runs on its default, LanceDB files."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from crewai.memory.storage.lancedb_storage import LanceDBStorage
from crewai.memory.unified_memory import Memory

from benchmarks.peers.trial import LIMIT, MODEL, Place, System, Talk, batches

# It compares every pair in a batch in plain Python, so a larger one is slower.
BATCH = 64


class CrewAI:
    def __init__(self, place: Place) -> None:
        self._storage = LanceDBStorage(place.folder / "memory")
        embedder = {"provider": "openai", "config": {"model_name": MODEL, "api_base": place.embeddings_url}}
        self._writer = Memory(storage=self._storage, embedder=embedder, consolidation_limit=1)
        # Merging takes a language model. A turn that is said twice reaches 1, the most that the constructor takes.
        self._writer._config.consolidation_threshold = math.inf
        # Otherwise each recall also writes when its results were last read.
        self._reader = Memory(storage=self._storage, embedder=embedder, read_only=True)

    def store(self, talks: Sequence[Talk]) -> None:
        for talk in talks:
            for batch in batches([turn.content for turn in talk.turns], BATCH):
                # With a scope, categories and an importance given, it asks no model for them.
                self._writer.remember_many(list(batch), scope=f"/{talk.name}", categories=[], importance=0.5)
        self._writer.drain_writes()
        self._storage.optimize()

    def recall(self, name: str, question: str) -> list[str]:
        found = self._reader.recall(question, scope=f"/{name}", limit=LIMIT, depth="shallow")
        return [match.record.content for match in found]

    def close(self) -> None:
        self._writer.close()


@contextmanager
def opened(place: Place) -> Iterator[System]:
    with closing(CrewAI(place)) as system:
        yield system
