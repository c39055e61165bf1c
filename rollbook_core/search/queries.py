"""The first half of a search, which may call an embedder and so runs outside any transaction."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.providers.embedders import embedder_for
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.search.models import Partition
from rollbook_core.search.names import Span, name_spans, without_spans
from rollbook_core.search.terms import QueryTerm, query_terms
from rollbook_core.search.vectors import Embedding, model_id
from rollbook_core.tenants.actors import Actor


@dataclass(frozen=True)
class Meaning:
    embedding: Embedding
    trust: float


@dataclass(frozen=True)
class Query:
    actor: Actor
    text: str
    now: datetime
    partitions: Sequence[Partition]
    terms: Sequence[QueryTerm]
    names: Mapping[int, Sequence[Span]]
    """The `name_key` of everything in the text that could be a name."""
    speakers: Set[int]
    meanings: Mapping[str, Meaning | None]
    """By the partitions' embedder; None if it is away."""


def prepare_query(actor: Actor, text: str, granted: Q) -> Query:
    """`granted` picks the partitions that the actor may search. Of several kinds, it embeds the query once for all."""
    if not text.strip():
        raise Invalid.field("query", "A query cannot be blank.")
    if len(text) > limits().content_characters:
        raise Invalid.field("query", f"A query has at most {limits().content_characters:,} characters.")
    names = name_spans(text)
    with actor.transaction():
        partitions = list(Partition.objects.filter(granted))
        speakers = _known_speakers(partitions, list(names))
    subject = without_spans(text, [span for speaker in speakers for span in names[speaker]])
    meanings = {name: _meaning(actor, name, text, subject) for name in {partition.embedder for partition in partitions}}
    return Query(actor, text, timezone.now(), partitions, query_terms(text), names, speakers, meanings)


def _known_speakers(partitions: Sequence[Partition], names: list[int]) -> set[int]:
    if not partitions or not names:
        return set()
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT DISTINCT speaker FROM search_entry
               WHERE partition = ANY(%s::bigint[]) AND speaker = ANY(%s::bigint[]) AND speaker <> 0""",
            [[partition.id for partition in partitions], names],
        )
        return {speaker for (speaker,) in cursor.fetchall()}


def _meaning(actor: Actor, embedder_name: str, text: str, subject: str) -> Meaning | None:
    try:
        embedder = embedder_for(actor, embedder_name)
        return Meaning(Embedding(model_id(embedder), embedder.embed([subject])[0]), embedder.trust(text))
    except EmbedderUnavailable:
        return None
