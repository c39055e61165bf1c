"""LangGraph's `PostgresStore`, with a namespace for each talk and one batch of puts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from langgraph.store.base import PutOp
from langgraph.store.postgres import PostgresStore
from openai import OpenAI

from benchmarks.peers.trial import DIMENSIONS, LIMIT, MODEL, Place, System, Talk


class LangGraph:
    def __init__(self, store: PostgresStore) -> None:
        self._store = store

    def store(self, talks: Sequence[Talk]) -> None:
        for talk in talks:
            self._store.batch([PutOp((talk.name,), str(n), {"text": t.content}) for n, t in enumerate(talk.turns)])

    def recall(self, name: str, question: str) -> list[str]:
        # Nothing expires here, and renewing would make each search an UPDATE.
        found = self._store.search((name,), query=question, limit=LIMIT, refresh_ttl=False)
        return [item.value["text"] for item in found]


@contextmanager
def opened(place: Place, *, index: str) -> Iterator[System]:
    client = OpenAI(base_url=place.embeddings_url)

    def embed(texts: Sequence[str]) -> list[list[float]]:
        return [row.embedding for row in client.embeddings.create(model=MODEL, input=list(texts)).data]

    settings = {"dims": DIMENSIONS, "embed": embed, "fields": ["text"], "ann_index_config": {"kind": index}}
    with PostgresStore.from_conn_string(place.database_url, index=settings) as store:
        store.setup()
        yield LangGraph(store)
