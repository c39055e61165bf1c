"""One search box for records, memories and documents.

It leaves no receipt. Like the lists, it only leads a person to a page, and it is asked at every pause in their typing.
"""

from dataclasses import dataclass

from django.db.models.functions import Collate
from django.http import HttpResponse

from entities_app.models import Entity
from entities_app.services import search as entities
from knowledge_app.models import Chunk, Document
from knowledge_app.selectors import readable_documents
from knowledge_app.services import search as knowledge
from memory_app.models import Memory
from memory_app.services import recall as memories
from rollbook.dashboard.excerpts import excerpt
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.searching import Notice
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

IN_THE_BOX = 4
ON_THE_PAGE = 20
QUERY_CHARACTERS = 500
# Below what agents get from documents: a person passes over a weak result at a glance.
LEAST_RELEVANCE = 0.3
PASSAGES_PER_DOCUMENT = 4


@dataclass(frozen=True)
class Findings:
    """Each comes with its text, in which the query's words are marked."""

    records: list[tuple[Entity, str]]
    memories: list[tuple[Memory, str]]
    documents: list[tuple[Document, Chunk | None, str]]
    notices: list[Notice]

    def __len__(self) -> int:
        return len(self.records) + len(self.memories) + len(self.documents)


@page(Role.VIEWER, "tenant.searched", transaction=False)
def search(request: PageRequest) -> HttpResponse:
    text, in_box = request.GET.get("q", "").strip(), request.htmx.target == "found"
    if len(text) > QUERY_CHARACTERS:
        raise Invalid.field("q", f"Search for at most {QUERY_CHARACTERS} characters.")
    found = find_everywhere(request.actor, text, IN_THE_BOX if in_box else ON_THE_PAGE) if text else None
    return show(request, "dashboard/search.html", {"text": text, "found": found, "in_box": in_box})


def find_everywhere(actor: Actor, text: str, limit: int) -> Findings:
    """At most `limit` of each kind. The query is embedded once for all three."""
    recall = memories.Recall(text, limit=limit, min_relevance=LEAST_RELEVANCE)
    granted = memories.granted_partitions(actor, recall) | entities.granted_partitions(actor)
    query = prepare_query(actor, text, granted | knowledge.granted_partitions(actor))
    with actor.transaction():
        records, of_records = entities.find_entities(
            query, entities.Search(text, limit=limit, min_relevance=LEAST_RELEVANCE)
        )
        recalled, of_memories = memories.find_memories(query, recall)
        documents, of_documents = _documents(query, limit)
    return Findings(
        [(hit.entity, excerpt(hit.entity.name, text)) for hit in records],
        [(hit.memory, excerpt(hit.memory.content, text)) for hit in recalled],
        [(document, chunk, excerpt(_body(chunk), text) if chunk else "") for document, chunk in documents],
        list(dict.fromkeys([*of_records, *of_memories, *of_documents])),
    )


def _documents(query: Query, limit: int) -> tuple[list[tuple[Document, Chunk | None]], list[Notice]]:
    """Each once, with its best passage. Titles come first, and also find a document that could not be read."""
    passages, notices = knowledge.find_passages(
        query, limit=PASSAGES_PER_DOCUMENT * limit, min_relevance=LEAST_RELEVANCE
    )
    best: dict[Document, Chunk] = {}
    for passage in passages:
        best.setdefault(passage.chunk.version.document, passage.chunk)
    # In the titles' own collation, only ASCII letters have a case.
    spelled = readable_documents(query.actor).alias(spelled=Collate("title", "default"))
    titled = spelled.filter(spelled__icontains=query.text).order_by("title", "id")[:limit]
    return [(document, best.get(document)) for document in dict.fromkeys([*titled, *best])][:limit], notices


def _body(chunk: Chunk) -> str:
    """Without its heading, which the citation above it names."""
    return chunk.content.removeprefix(f"{chunk.locator}\n")
