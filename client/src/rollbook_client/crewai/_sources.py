"""Sending the `knowledge_sources` of crews and agents to Rollbook's collections."""

import re
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

from crewai.knowledge.storage import factory
from pydantic import Field

from rollbook_client._client import Rollbook
from rollbook_client._errors import Conflict, Forbidden
from rollbook_client._paths import several
from rollbook_client.crewai._knowledge import Storage
from rollbook_client.crewai._reporting import logged
from rollbook_client.types import Passage

CREWS_OWN = "crew"
"""What CrewAI calls a crew's store. An agent's goes by its role."""
PASSAGES_LOOKED_AT = 100
SHORTEST_OVERLAP = 20


def send_knowledge_sources(
    collection: str,
    *,
    client: Rollbook | None = None,
    also_search: Sequence[str] = (),
    min_relevance: float | None = None,
) -> None:
    """From now on, this process keeps a crew's sources in `collection`, and an agent's in `collection-<its role>`."""
    admin, others = client or Rollbook(), several("also_search", also_search)
    if not admin.me().admin:
        raise Forbidden(
            "Only an admin adds documents. Pass a client with an admin's key; the crew's model never sees it."
        )

    def storage(embedder: Any, owner: str | None) -> _SourceStorage:
        role = "" if owner in (None, CREWS_OWN) else "-".join(re.findall(r"\w+", str(owner).lower()))[:80]
        own = f"{collection}-{role}" if role else collection
        return _SourceStorage(client=admin, own=own, collections=[own, *others], min_relevance=min_relevance)

    factory.set_knowledge_storage_factory(storage)


class _SourceStorage(Storage):
    own: str
    documents: set[str] = Field(default_factory=set)

    def save(self, documents: list[str]) -> None:
        """`documents` are the chunks of one source. The same text again changes nothing."""
        if not (text := _joined(documents)).strip():
            return
        opening = " ".join(re.findall(r"\w+", text[:200])[:6])[:50]
        title = f"{opening} ({sha256(text.encode()).hexdigest()[:8]})".strip()
        knowledge = self.client.knowledge
        with logged("store a knowledge source"):
            if self.own not in {each.name for each in knowledge.collections()}:
                with suppress(Conflict):
                    knowledge.create_collection(self.own, shared=False)
            self.documents.add(knowledge.wait(knowledge.add_text(self.own, text, title=title)).id)

    def _passages(self, query: str, limit: int) -> list[Passage]:
        """The collection may also hold other crews' sources, and earlier editions of ours."""
        found = super()._passages(query, max(limit, PASSAGES_LOOKED_AT))
        return [each for each in found if each.collection != self.own or each.document.id in self.documents][:limit]


def _joined(chunks: Sequence[str]) -> str:
    """CrewAI cuts a text into overlapping chunks at any character, and lists them again with each kickoff."""
    parts, before = [], ""
    for chunk in dict.fromkeys(chunks):
        sizes = range(len(chunk), min(SHORTEST_OVERLAP, len(chunk)) - 1, -1)
        overlap = next((size for size in sizes if before.endswith(chunk[:size])), 0)
        parts.append(chunk[overlap:] if overlap or not before else f"\n\n{chunk}")
        before = chunk
    return "".join(parts)
