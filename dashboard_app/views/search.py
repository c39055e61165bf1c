"""One search box for records, memories and documents, with the part of each that shows why it was found.

It leaves no receipt. Like the lists, it only leads a person to a page, and it is asked at every pause in their typing.
"""

import unicodedata
from dataclasses import dataclass
from functools import cache

import regex
from django.db.models.functions import Collate
from django.http import HttpResponse
from django.utils.html import format_html, format_html_join

from entities_app.models import Entity
from entities_app.services import search as entities
from knowledge_app.models import Chunk, Document
from knowledge_app.selectors import readable_documents
from knowledge_app.services import search as knowledge
from memory_app.models import Memory
from memory_app.services import recall as memories
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import PageRequest, page
from rollbook_core.pages.responses import show
from rollbook_core.search.queries import Query, prepare_query
from rollbook_core.search.searching import Notice
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Role

LENGTH = 220
LEAD = 40
# Shorter words are marked only where the query has no longer one: most of them are "a", "of" and "is".
SHORTEST_WORD = 3
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_WORD = regex.compile(rf"(?V1)[\w--{_UNSPACED}]+")
_PAIR = regex.compile(rf"{_UNSPACED}{{2}}|(?<!{_UNSPACED}){_UNSPACED}(?!{_UNSPACED})")


def excerpt(text: str, query: str) -> str:
    """Safe markup, from shortly before the first match, with the query's words marked whatever their accents."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    spans = _matches(_plain(text), _plain(unicodedata.normalize("NFC", query)))
    start = 0
    if spans and spans[0][1] > LENGTH // 2 and len(text) > LENGTH:
        lead = max(0, spans[0][0] - LEAD)
        start = text.find(" ", lead, spans[0][0]) + 1 or lead
    end = start + LENGTH
    pieces, position = ["…" if start else ""], start
    for first, last in spans:
        if last <= end:
            pieces += [text[position:first], format_html("<mark>{}</mark>", text[first:last])]
            position = last
    pieces += [text[position:end], "…" if end < len(text) else ""]
    return format_html_join("", "{}", ((piece,) for piece in pieces))


def _matches(text: str, query: str) -> list[tuple[int, int]]:
    words = _WORD.findall(query)
    words = [word for word in words if len(word) >= SHORTEST_WORD] or words
    patterns = [rf"(?<![\w--{_UNSPACED}]){word}" for word in sorted(set(words), key=len, reverse=True)]
    patterns += _PAIR.findall(query, overlapped=True)
    spans: list[tuple[int, int]] = []
    for match in regex.finditer("(?V1)" + "|".join(patterns), text, overlapped=True) if patterns else ():
        first, last = match.span()
        if spans and first <= spans[-1][1]:
            first, last = spans[-1][0], max(last, spans.pop()[1])
        spans.append((first, last))
    return spans


def _plain(text: str) -> str:
    """One character for each, so that a place in the result is the same place in the text."""
    return "".join(map(_plain_character, text))


@cache
def _plain_character(character: str) -> str:
    base = unicodedata.normalize("NFD", character.lower())[0].replace("đ", "d")
    return base if base.isascii() else character.lower()[0]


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
