"""The first half of a search, which may call an embedder and so runs outside any transaction."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.sql import numbers, select
from rollbook_core.providers.embedders import embedder_at
from rollbook_core.providers.embedding import EmbedderUnavailable
from rollbook_core.providers.endpoints import Endpoint, find_endpoint
from rollbook_core.providers.models import Kind
from rollbook_core.search.names import Span, name_spans, without_spans
from rollbook_core.search.partitions import Group, granted_groups
from rollbook_core.search.terms import QueryTerm, query_terms
from rollbook_core.search.vectors import Embedding, model_id
from rollbook_core.tenants.actors import Actor

_SPEAKERS = """
    SELECT name FROM unnest(%(names)s::bigint[]) name, LATERAL (
        SELECT FROM search_entry WHERE speaker = name AND speaker <> 0 AND partition = ANY(%(partitions)s::bigint[])
        ORDER BY partition LIMIT 1
    ) spoken
"""


@dataclass(frozen=True)
class Meaning:
    embedding: Embedding
    trust: float


@dataclass(frozen=True)
class Query:
    actor: Actor
    text: str
    now: datetime
    groups: Sequence[Group]
    terms: Sequence[QueryTerm]
    names: Mapping[int, Sequence[Span]]
    """The `name_key` of everything in the text that could be a name."""
    speakers: Set[int]
    meanings: Mapping[str, Meaning | None]
    """By the groups' embedder; None if it is away."""

    def covers(self, kind: str) -> bool:
        """Whether there is anything of this kind to search."""
        return any(group.kind == kind for group in self.groups)


def prepare_query(actor: Actor, text: str, granted: Q) -> Query:
    """`granted` picks the partitions that the actor may search. Of several kinds, it embeds the query once for all."""
    if not text.strip():
        raise Invalid.field("query", "A query cannot be blank.")
    if len(text) > limits().content_characters:
        raise Invalid.field("query", f"A query has at most {limits().content_characters:,} characters.")
    names = name_spans(text)
    with actor.transaction(by_index=True):
        groups = granted_groups(granted)
        speakers = _known_speakers(groups, list(names))
        endpoints = {name: find_endpoint(actor, Kind.EMBEDDING, name) for name in {each.embedder for each in groups}}
    subject = without_spans(text, [span for speaker in speakers for span in names[speaker]])
    # A collection may name the embedder that the rest of the tenant uses anyway.
    by_endpoint = {endpoint: _meaning(actor, endpoint, text, subject) for endpoint in set(endpoints.values())}
    meanings = {name: by_endpoint[endpoint] for name, endpoint in endpoints.items()}
    return Query(actor, text, timezone.now(), groups, query_terms(text), names, speakers, meanings)


def _known_speakers(groups: Sequence[Group], names: list[int]) -> set[int]:
    if not groups or not names:
        return set()
    partitions = "{" + ",".join(group.literal[1:-1] for group in groups) + "}"
    return {speaker for (speaker,) in select(_SPEAKERS, {"names": numbers(names), "partitions": partitions})}


def _meaning(actor: Actor, endpoint: Endpoint | None, text: str, subject: str) -> Meaning | None:
    try:
        embedder = embedder_at(actor, endpoint)
        return Meaning(Embedding(model_id(embedder), embedder.embed([subject])[0]), embedder.trust(text))
    except EmbedderUnavailable:
        return None
