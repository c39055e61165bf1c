"""The memories that may repeat or contradict a text, found from the index alone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.db import connection
from django.db.models import Q, QuerySet

from entities_app.models import Entity
from memory_app.language.sentences import sentence_key, statements
from memory_app.models import Memory, Pair
from memory_app.privacy import own_clearance, private_to
from memory_app.selectors.about import about_any, latest_about, subjects_of
from memory_app.selectors.memories import memories_in, with_links
from rollbook_core.providers.calibration import Calibration, calibrated
from rollbook_core.search.models import Entry, Partition
from rollbook_core.search.postings import ITEM_SHIFT, posting_keys, term_set
from rollbook_core.search.ranking import LEAST_TRUST, term_likeness
from rollbook_core.search.terms import Kind, query_terms
from rollbook_core.search.vectors import stored_embeddings
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import within

TERMS_ASKED = 24
ITEMS_A_TERM = 30
BEST_BY_TERMS = 20

# A term is followed to its latest items only. One that has more is common, and so says little.
_SHARING_TERMS = f"""
    WITH asked AS (SELECT * FROM unnest(%(texts)s::int[], %(terms)s::int[]) asked (text, term)),
    hit AS MATERIALIZED (
        SELECT term, item, 1.0 / count(*) OVER (PARTITION BY term) AS weight
        FROM (SELECT DISTINCT term FROM asked) wanted, LATERAL (
            SELECT holder >> {ITEM_SHIFT} AS item FROM search_posting
            WHERE term = wanted.term AND partition = ANY(%(partitions)s::bigint[])
            ORDER BY partition DESC, holder DESC LIMIT %(each)s
        ) latest
    )
    SELECT text, (array_agg(item ORDER BY weight DESC, item DESC))[:%(best)s]
    FROM (SELECT text, item, sum(weight) AS weight FROM asked JOIN hit USING (term) GROUP BY text, item) weighed
    GROUP BY text
"""


def sharing_terms(texts: Sequence[str], partitions: Sequence[int]) -> list[list[int]]:
    """For each text, the items that share the most of its rare terms."""
    asked = [(number, term) for number, text in enumerate(texts) for term in _telling_terms(text)]
    values: dict[str, Any] = {
        "texts": [number for number, _ in asked],
        "terms": posting_keys([term for _, term in asked]).tolist(),
        "partitions": list(partitions),
        "each": ITEMS_A_TERM,
        "best": BEST_BY_TERMS,
    }
    with connection.cursor() as cursor:
        cursor.execute(_SHARING_TERMS, values)
        found = dict(cursor.fetchall())
    return [found.get(number, []) for number in range(len(texts))]


def _telling_terms(text: str) -> list[int]:
    terms = [term.hash for term in query_terms(text) if term.kind not in (Kind.ROOT, Kind.CLUSTER)]
    return terms[:: len(terms) // TERMS_ASKED + 1]


# The memories that may repeat or contradict one. Likeness only nominates a pair, for a model or a person to judge.


# A memory is compared with this many before it, and with older ones that share its rare terms or its entities.
WINDOW = 300
MOST_NEIGHBOURS = 4


@dataclass(frozen=True)
class Neighbour:
    memory: Memory
    likeness: float


@dataclass(frozen=True)
class Reading:
    """How the tenant's embedder reads some memories. Without one, they are compared by their terms."""

    calibration: Calibration | None
    trust: Mapping[int, float]


def comparable(memory: Memory) -> bool:
    """The turns of a thread are a transcript, which repeats and corrects itself by nature."""
    return memory.status == Memory.Status.ACTIVE and not (memory.thread or memory.expired or memory.is_item)


def find_neighbours(
    actor: Actor, memories: Sequence[Memory], scopes: Sequence[str], reading: Reading, least: float
) -> dict[int, list[Neighbour]]:
    """For each of some memories of one privacy, the most alike in these scopes with its entities and speaker.

    Pairs that have been settled are left out.
    """
    memories = [memory for memory in memories if comparable(memory)]
    if not memories:
        return {}
    ids = [memory.id for memory in memories]
    owner = private_to(memories[0])
    partitions = list(
        Partition.objects.filter(kind=Memory.KIND, name__in=scopes, private_to=owner).values_list("id", flat=True)
    )
    indexed = Entry.objects.filter(kind=Memory.KIND, partition__in=partitions, thread=0)
    recent = {*ids, *indexed.filter(item__lt=max(ids)).order_by("-item").values_list("item", flat=True)[:WINDOW]}
    by_terms = sharing_terms([memory.content for memory in memories], partitions)
    by_entities = latest_about(ids, scopes, WINDOW)
    nominated = Memory.objects.filter(id__in=recent.union(by_entities, *by_terms), key=None)
    entries = {entry.item: entry for entry in indexed.filter(item__in=list(nominated.values_list("id", flat=True)))}
    vectors = stored_embeddings(actor, Memory.KIND, list(entries)) if reading.calibration else {}
    floors = {
        digest: reading.calibration.floors(each.vector) for digest, each in vectors.items() if reading.calibration
    }
    subjects = subjects_of(list(entries))
    settled = Pair.objects.filter(Q(first__in=ids) | Q(second__in=ids)).exclude(status=Pair.Status.OPEN)
    closed = set(map(frozenset, settled.values_list("first", "second")))

    @cache
    def terms(item: int) -> frozenset[int]:
        return term_set(entries[item].terms)

    def alike(item: int, other: int) -> float:
        same = entries[item].speaker == entries[other].speaker and subjects[item] == subjects[other]
        if item == other or not same or frozenset((item, other)) in closed:
            return 0
        one, two = entries[item].digest, entries[other].digest
        if one in vectors and two in vectors and reading.trust[item] >= LEAST_TRUST:
            return float(calibrated(vectors[one].vector @ vectors[two].vector, (floors[one] + floors[two]) / 2))
        return term_likeness(terms(item), terms(other))

    nearest = {}
    for item, sharing in zip(ids, by_terms, strict=True):
        others = entries.keys() & recent.union(by_entities, sharing) if item in entries else ()
        scored = sorted(((alike(item, other), other) for other in others), reverse=True)
        nearest[item] = [(other, score) for score, other in scored[:MOST_NEIGHBOURS] if score >= least]
    wanted = {other for each in nearest.values() for other, _ in each}
    found = with_links(memories_in(actor, actor.grants.readable)).in_bulk(wanted)
    return {
        item: [Neighbour(found[other], min(score, 1)) for other, score in each if other in found]
        for item, each in nearest.items()
    }


LATEST_ABOUT = 200


def holders_of(actor: Actor, sentences: Sequence[str], scope: str, records: Collection[Entity]) -> dict[str, Memory]:
    """By sentence, an active memory that says it about these records, in this scope or filed from it."""
    scopes = actor.grants.readable_within([scope])
    own = Q(kind=Memory.KIND) & own_clearance(actor).partitions()
    partitions = list(Partition.objects.filter(own, within("name", scopes)).values_list("id", flat=True))
    likely = {item for items in sharing_terms(sentences, partitions) for item in items}
    likely_here = Q(id__in=likely)
    if records:
        # Many records may have the same sentence said about them, which makes its terms common.
        about = Memory.objects.filter(*(about_any([record]) for record in records))
        latest = about.order_by("-id").values_list("id", flat=True)[:LATEST_ABOUT]
        likely_here = Q(id__in=about.filter(id__in=[*likely, *latest]))
    held: dict[str, Memory] = {}
    for memory in with_links(_landed_in(memories_in(actor, scopes).filter(likely_here), scope)).order_by("id"):
        held |= dict.fromkeys(map(sentence_key, [memory.content, *statements(memory.content)]), memory)
    return {sentence: held[key] for sentence in sentences if (key := sentence_key(sentence)) in held}


def _landed_in(memories: QuerySet[Memory], scope: str) -> QuerySet[Memory]:
    filed = Q(versions__version=1, versions__state__scope=scope)
    return memories.filter(Q(scope=scope) | filed, status=Memory.Status.ACTIVE, key=None).distinct()
