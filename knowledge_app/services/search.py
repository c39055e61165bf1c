"""Searching the knowledge. It is a service, not a selector, because it may call an embedder and it writes a receipt."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from knowledge_app.models import Chunk, DocumentVersion
from knowledge_app.selectors import access_collections, readable_chunks, readable_collections
from rollbook_core.audit.trail import Served, write_receipt
from rollbook_core.search.filtering import SearchFilter
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.ranking import Ranked
from rollbook_core.search.searching import Notice, search
from rollbook_core.tenants.actors import Actor

DEFAULT_LIMIT = 3
DEFAULT_MIN_RELEVANCE = 0.35


@dataclass(frozen=True)
class Passage:
    chunk: Chunk
    ranked: Ranked

    @property
    def served(self) -> Served:
        """On a receipt, a chunk has its document's version."""
        return Served(Chunk.KIND, self.chunk.public_id, self.chunk.version.version)


@dataclass(frozen=True)
class Answer:
    passages: list[Passage]
    notices: list[Notice]
    receipt: str


def search_knowledge(
    *,
    actor: Actor,
    query: str,
    collections: Sequence[str] | None = None,
    limit: int = DEFAULT_LIMIT,
    min_relevance: float = DEFAULT_MIN_RELEVANCE,
) -> Answer:
    prepared = prepare_query(actor, query, granted_partitions(actor, collections))
    with actor.transaction():
        passages, notices = find_passages(prepared, limit=limit, min_relevance=min_relevance)
        served = [passage.served for passage in passages]
        receipt = write_receipt(actor, action="knowledge.searched", query=query, items=served)
    return Answer(passages, notices, receipt)


def granted_partitions(actor: Actor, collections: Sequence[str] | None = None) -> Q:
    """The partitions of these collections; without any, of all that the actor may read."""
    if collections is None:
        return Q(kind=Chunk.KIND, name__in=readable_collections(actor).values("public_id"))
    with actor.transaction():
        return Q(kind=Chunk.KIND, name__in=[each.public_id for each in access_collections(actor, collections)])


def find_passages(
    query: Query, *, limit: int = DEFAULT_LIMIT, min_relevance: float = DEFAULT_MIN_RELEVANCE
) -> tuple[list[Passage], list[Notice]]:
    """Search inside the caller's transaction. The caller writes the receipt."""
    if not query.covers(Chunk.KIND):
        return [], []
    hidden = list(DocumentVersion.objects.filter(hidden=True).values_list("id", flat=True))
    narrowing = SearchFilter(without=list(Chunk.objects.filter(version__in=hidden).values_list("id", flat=True)))
    results = search(query, Chunk.KIND, limit=limit, narrowing=narrowing, min_relevance=min_relevance, passages=True)
    # A version that is being written may have gained chunks since they were listed.
    chunks = readable_chunks(query.actor).filter(version__status=DocumentVersion.Status.READY).in_bulk(results.items)
    found = [Passage(chunks[hit.item], hit) for hit in results.hits if hit.item in chunks]
    return found, results.notices
