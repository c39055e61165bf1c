"""Hindsight's server over HTTP, with a bank for each talk and no language model. It is given each turn's date."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

import httpx2

from benchmarks.harness import PATIENCE_SECONDS, Api, becomes_ready, free_port
from benchmarks.peers.child import PeerFailed, peer_process
from benchmarks.peers.trial import LIMIT, MODEL, Place, Stopwatch, Talk, Timed, Turn

SETTINGS = {
    "HOST": "127.0.0.1",
    "LOG_LEVEL": "warning",
    "LLM_PROVIDER": "none",
    "EMBEDDINGS_PROVIDER": "openai",
    "EMBEDDINGS_OPENAI_MODEL": MODEL,
    "EMBEDDINGS_OPENAI_API_KEY": "unused",
    "RERANKER_PROVIDER": "rrf",
    "ENABLE_RERANKING": "false",
    "ENABLE_GRAPH_RETRIEVAL": "false",
    # The rest only make it faster here.
    "QUERY_ANALYZER_LANGUAGES": "en",
    "VECTOR_INDEX_MIN_ROWS": "10000",
    "DB_SESSION_SETUP_ON_ACQUIRE": "false",
    "GZIP_MIN_SIZE": "-1",
    "MCP_ENABLED": "false",
}
# It has no limit by count. This many tokens hold ten turns.
RECALL = {"budget": "low", "max_tokens": 1024, "types": ["world"], "include": {"entities": None}}


class Hindsight:
    def __init__(self, api: Api) -> None:
        self._api = api

    def store(self, talks: Sequence[Talk]) -> None:
        for talk in talks:
            items = [{"content": turn.content, "timestamp": turn.observed_at} for turn in talk.turns]
            self._api.post(f"/{talk.name}/memories", {"items": items})

    def recall(self, name: str, question: str) -> list[str]:
        found = self._api.post(f"/{name}/memories/recall", {"query": question, **RECALL})
        return [result["text"] for result in found["results"][:LIMIT]]


def as_embedded(turn: Turn) -> str:
    """The text that it sends to the embedder."""
    return f"{turn.content} (happened in {datetime.fromisoformat(turn.observed_at):%B %Y})"


@contextmanager
def hindsight(place: Place) -> Iterator[Timed]:
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    own = {"PORT": str(port), "DATABASE_URL": place.database_url, "EMBEDDINGS_OPENAI_BASE_URL": place.embeddings_url}
    settings = {f"HINDSIGHT_API_{name}": value for name, value in (SETTINGS | own).items()}
    with peer_process(place, "hindsight", ["-m", "hindsight_api.main"], settings) as server:
        if not becomes_ready(f"{url}/health", server):
            raise PeerFailed("Its server did not start.")
        with httpx2.Client(base_url=f"{url}/v1/default/banks", timeout=PATIENCE_SECONDS, trust_env=False) as client:
            yield Stopwatch(Hindsight(Api(client)))
