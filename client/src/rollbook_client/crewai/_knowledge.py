"""CrewAI's `Knowledge`, answered by Rollbook's collections."""

import asyncio
from collections.abc import Sequence
from typing import Any

from crewai.knowledge.knowledge import Knowledge
from crewai.knowledge.storage.base_knowledge_storage import BaseKnowledgeStorage
from crewai.rag.types import SearchResult
from pydantic import Field

from rollbook_client._client import Rollbook
from rollbook_client._errors import Forbidden, Invalid
from rollbook_client._paths import several
from rollbook_client.crewai._reporting import logged, warn_of_unsent_sources
from rollbook_client.types import Passage


class RollbookKnowledge(Knowledge):
    """The `knowledge` of a crew or an agent: these collections, or all that the key may read."""

    def __init__(
        self,
        collections: Sequence[str] | None = None,
        *,
        client: Rollbook | None = None,
        min_relevance: float | None = None,
    ) -> None:
        client = client or Rollbook()
        names = None if collections is None else several("collections", collections)
        if missing := set(names or ()) - {each.name for each in client.knowledge.collections()}:
            raise Forbidden(f"This key may read no collection named {' or '.join(sorted(missing))}.")
        storage = Storage(client=client, collections=names, min_relevance=min_relevance)
        super().__init__("rollbook", [], storage=storage)
        warn_of_unsent_sources()


class Storage(BaseKnowledgeStorage):
    client: Rollbook = Field(exclude=True)
    collections: list[str] | None
    min_relevance: float | None

    def search(
        self,
        query: list[str],
        limit: int = 5,
        metadata_filter: dict[str, Any] | None = None,
        score_threshold: float = 0.6,
    ) -> list[SearchResult]:
        """`score_threshold` is on the scale of CrewAI's own vector store, so `min_relevance` takes its place."""
        if metadata_filter:
            raise Invalid("Passages have no metadata to filter on. Name the collections to search instead.")
        found: list[Passage] = []
        with logged("search its knowledge"):
            for text in filter(str.strip, query):
                found += self._passages(text, limit)
        best: dict[str, Passage] = {}
        for passage in sorted(found, key=lambda passage: -passage.relevance) if len(query) > 1 else found:
            best.setdefault(passage.id, passage)
        return [_result(passage) for passage in best.values()][:limit]

    def _passages(self, query: str, limit: int) -> list[Passage]:
        knowledge = self.client.knowledge
        return knowledge.search(query, collections=self.collections, limit=limit, min_relevance=self.min_relevance)

    async def asearch(self, *args: Any, **kwargs: Any) -> list[SearchResult]:
        return await asyncio.to_thread(self.search, *args, **kwargs)

    def save(self, documents: list[str]) -> None:
        raise Forbidden("A crew only reads knowledge. Add documents in the dashboard, or with an admin's client.")

    async def asave(self, documents: list[str]) -> None:
        await asyncio.to_thread(self.save, documents)

    def reset(self) -> None:
        """The documents are the tenant's, so resetting a crew leaves them."""

    async def areset(self) -> None:
        self.reset()


def _result(passage: Passage) -> SearchResult:
    return {
        "id": passage.id,
        # Only the content reaches the prompt.
        "content": f"[{passage.citation}] {passage.content}",
        "metadata": passage.model_dump(include={"citation", "collection", "document", "page", "locator"}),
        "score": passage.relevance,
    }
