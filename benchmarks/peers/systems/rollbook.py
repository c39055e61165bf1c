"""`rollbook serve` over HTTP as it is installed: with an API key, row-level security, the audit trail and receipts."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from statistics import median

import httpx2
import psycopg
from openai import OpenAI

from benchmarks.harness import PATIENCE_SECONDS, Api, throwaway_server
from benchmarks.locomo import BATCH
from benchmarks.peers.child import PeerFailed
from benchmarks.peers.trial import LIMIT, MODEL, Place, Stopwatch, Talk, Timed, batches

POLL_SECONDS = 0.02
FLOOR_ROUNDS = 200
_CALLERS_PROVIDERS = (
    "ROLLBOOK_CHAT_BASE_URL",
    "ROLLBOOK_CHAT_MODEL",
    "ROLLBOOK_CHAT_API_KEY",
    "ROLLBOOK_EMBEDDING_API_KEY",
    "ROLLBOOK_EMBEDDING_DIMENSIONS",
)
_ALL_EMBEDDED = "SELECT (SELECT count(*) FROM search_vector) >= (SELECT count(*) FROM search_entry)"


class Rollbook:
    def __init__(self, api: Api, database: psycopg.Connection, *, bare: bool) -> None:
        self._api = api
        self._database = database
        self._bare = bare

    def store(self, talks: Sequence[Talk]) -> None:
        for talk in talks:
            memories = [
                {"scope": f"/shared/{talk.name}", **({"content": turn.content} if self._bare else asdict(turn))}
                for turn in talk.turns
            ]
            for batch in batches(memories, BATCH):
                self._api.post("/memories/batch", {"memories": batch})
        self._wait_for_vectors()

    def recall(self, name: str, question: str) -> list[str]:
        found = self._api.post("/memories/recall", {"query": question, "scopes": [f"/shared/{name}"], "limit": LIMIT})
        if notices := found.get("notices"):
            raise PeerFailed(f"A recall did not do all its work: {notices[0]['detail']}")
        return [result["content"] for result in found["results"]]

    def _wait_for_vectors(self) -> None:
        """The tables tell of every memory, while a recall tells only of its candidates, and slows the worker."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._database.execute(_ALL_EMBEDDED).fetchone() != (True,):
            if time.monotonic() > deadline:
                raise PeerFailed("Its worker did not embed every memory.")
            time.sleep(POLL_SECONDS)


@contextmanager
def rollbook(place: Place, *, bare: bool) -> Iterator[Timed]:
    settings = {
        "DATABASE_URL": place.database_url,
        "ROLLBOOK_EMBEDDING_BASE_URL": place.embeddings_url,
        "ROLLBOOK_EMBEDDING_MODEL": MODEL,
    } | dict.fromkeys(_CALLERS_PROVIDERS, "")
    with throwaway_server(settings) as (url, key), psycopg.connect(place.superuser_url, autocommit=True) as database:
        headers = {"Authorization": f"Bearer {key}"}
        with httpx2.Client(
            base_url=f"{url}/api/v1", headers=headers, timeout=PATIENCE_SECONDS, trust_env=False
        ) as http:
            yield Stopwatch(Rollbook(Api(http), database, bare=bare))
            if bare:
                print(floor(Api(http), place))


def floor(api: Api, place: Place) -> str:
    """What a recall costs before it searches at all: a request with a key, and one call for the query's vector."""
    requests, vectors = [], []
    with OpenAI(base_url=place.embeddings_url, api_key="none", http_client=httpx2.Client(trust_env=False)) as client:
        for _ in range(FLOOR_ROUNDS):
            api.get("/me")
            start = time.perf_counter()
            client.post("/embeddings", body={"model": MODEL, "input": "floor"}, cast_to=httpx2.Response).json()
            vectors.append(time.perf_counter() - start)
            requests.append(api.seconds)
    return f"Rollbook's floor: GET /me {median(requests) * 1000:.1f} ms, and a vector {median(vectors) * 1000:.1f} ms"
