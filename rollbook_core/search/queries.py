"""The first half of a search, which may call an embedder and so runs outside any transaction."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.sql import numbers, select
from rollbook_core.providers.calibration import calibration_of
from rollbook_core.providers.embedders import CHOICE_COLUMNS, Choice, Source, key_of, with_first_working
from rollbook_core.providers.embedding import Embedder, EmbedderUnavailable
from rollbook_core.search import cache
from rollbook_core.search.arrays import Floats, RecordArrays
from rollbook_core.search.features import Meaning
from rollbook_core.search.names import Span, name_spans, without_spans
from rollbook_core.search.partitions import Group, granted_groups
from rollbook_core.search.passages import best_passage
from rollbook_core.search.terms import QueryTerm, query_terms
from rollbook_core.search.vectors import NO_EMBEDDINGS, Embedding, Embeddings, model_id, text_digest
from rollbook_core.search.words import stable_hash
from rollbook_core.tenants.actors import Actor

_SPEAKERS = """
    SELECT name FROM unnest(%(names)s::bigint[]) name, LATERAL (
        SELECT FROM search_entry WHERE speaker = name AND speaker <> 0 AND partition = ANY(%(partitions)s::bigint[])
        ORDER BY partition LIMIT 1
    ) spoken
"""


@dataclass(frozen=True)
class Searched:
    group: Group
    model: int
    meaning: Meaning | None
    """None if the embedder is away."""
    records: RecordArrays | None
    """All of them, from the cache, unless they are too many."""


@dataclass(frozen=True)
class Query:
    actor: Actor
    text: str
    now: datetime
    searched: Sequence[Searched]
    terms: Sequence[QueryTerm]
    names: Mapping[int, Sequence[Span]]
    """The `name_key` of everything in the text that could be a name."""
    speakers: Set[int]
    names_known: bool
    """What the caller's own question about the names gave."""

    def covers(self, kind: str) -> bool:
        """Whether there is anything of this kind to search."""
        return any(each.group.kind == kind for each in self.searched)

    def passage(self, text: str, part_meanings: Floats) -> str | None:
        """Of a long text that was found, the part that matched."""
        return best_passage(text, self.terms, part_meanings)


def prepare_query(
    actor: Actor, text: str, granted: Q, *, names_known: str = "%s::text IS NOT NULL", known: Embeddings = NO_EMBEDDINGS
) -> Query:
    """`granted` picks the partitions that the actor may search. Of several kinds, it embeds the query once for all.

    `names_known` is a condition on an array of the names' keys, which is asked in the same round trip.
    `known` spares embedding a text that has just been stored.
    """
    if not text.strip():
        raise Invalid.field("query", "A query cannot be blank.")
    if len(text) > limits().content_characters:
        raise Invalid.field("query", f"A query has at most {limits().content_characters:,} characters.")
    names = name_spans(text)
    with actor.statements():
        groups, (any_known, *chosen) = granted_groups(granted, f"{names_known}, {CHOICE_COLUMNS}", [numbers(names)])
        choice = Choice.read(*chosen)
        sources = {group: choice.in_turn(group.embedder, group.next_embedder) for group in groups}
        models = {group: stable_hash(key_of(sources[group][0])) for group in groups}
        held = {group: cache.records_of(group, models[group]) for group in groups}
        speakers = {speaker for group in groups for speaker in _speakers(group, held[group], list(names))}
    subject = without_spans(text, [span for speaker in speakers for span in names[speaker]])
    # A collection may name the embedder that the rest of the tenant uses anyway.
    meanings = {each: _meaning(actor, each, text, subject, known) for each in set(sources.values())}
    searched = []
    for group in groups:
        if (meaning := meanings[sources[group]]) and meaning.embedding.model != models[group]:
            models[group] = meaning.embedding.model
            with actor.statements():
                held[group] = cache.records_of(group, models[group])
        searched.append(Searched(group, models[group], meaning, held[group]))
    return Query(actor, text, timezone.now(), searched, query_terms(text), names, speakers, any_known)


def _speakers(group: Group, records: RecordArrays | None, names: list[int]) -> Set[int]:
    if records is not None:
        return records.kept("speakers", lambda: set(records.facts["speaker"].tolist())).intersection(names)
    return {speaker for (speaker,) in select(_SPEAKERS, {"names": numbers(names), "partitions": group.literal})}


def _meaning(actor: Actor, sources: tuple[Source, ...], text: str, subject: str, known: Embeddings) -> Meaning | None:
    def read(embedder: Embedder) -> Meaning:
        calibration = calibration_of(embedder)
        embedding, model = known.get(text_digest(subject)), model_id(embedder)
        if not (embedding and embedding.model == model and embedder.symmetric):
            embedding = Embedding(model, embedder.embed_queries([subject])[0])
        return Meaning(embedding, embedder.trust(text), calibration)

    try:
        return with_first_working(actor, sources, read)
    except EmbedderUnavailable:
        return None
