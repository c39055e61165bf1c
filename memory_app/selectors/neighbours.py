"""The memories that may repeat or contradict one. Likeness only nominates a pair, for a model or a person to judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from django.db.models import Q

from memory_app.models import Memory
from memory_app.models.analysis import Pair
from memory_app.selectors.likeness import sharing_terms
from memory_app.selectors.memories import memories_in, with_links
from memory_app.selectors.subjects import latest_about, subjects_of
from rollbook_core.search.models import Entry, Partition
from rollbook_core.search.packing import term_set
from rollbook_core.search.ranking import likeness
from rollbook_core.search.vectors import stored_embeddings
from rollbook_core.tenants.actors import Actor

# A memory is compared with this many before it, and with older ones that share its rare terms or its entities.
WINDOW = 300
MOST_NEIGHBOURS = 4


@dataclass(frozen=True)
class Neighbour:
    memory: Memory
    likeness: float


def comparable(memory: Memory) -> bool:
    """The turns of a thread are a transcript, which repeats and corrects itself by nature."""
    return memory.status == Memory.Status.ACTIVE and not (memory.thread or memory.expired or memory.is_item)


def find_neighbours(
    actor: Actor, memories: Sequence[Memory], scopes: Sequence[str], trust: Mapping[int, float], least: float
) -> dict[int, list[Neighbour]]:
    """For each of some memories of one privacy, the most alike in these scopes with its entities and speaker.

    `trust` is how well the embedder reads each memory. Pairs that have been settled are left out.
    """
    memories = [memory for memory in memories if comparable(memory)]
    if not memories:
        return {}
    ids = [memory.id for memory in memories]
    owner = memories[0].author_id if memories[0].private else 0
    partitions = list(
        Partition.objects.filter(kind=Memory.KIND, name__in=scopes, private_to=owner).values_list("id", flat=True)
    )
    indexed = Entry.objects.filter(kind=Memory.KIND, partition__in=partitions, thread=0)
    recent = {*ids, *indexed.filter(item__lt=max(ids)).order_by("-item").values_list("item", flat=True)[:WINDOW]}
    by_terms = sharing_terms([memory.content for memory in memories], partitions)
    by_entities = latest_about(ids, scopes, WINDOW)
    nominated = Memory.objects.filter(id__in=recent.union(by_entities, *by_terms), key=None)
    entries = {entry.item: entry for entry in indexed.filter(item__in=list(nominated.values_list("id", flat=True)))}
    vectors = stored_embeddings(Memory.KIND, list(entries))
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
        one, two = vectors.get(entries[item].digest), vectors.get(entries[other].digest)
        cosine = float(one.vector @ two.vector) if one and two and one.model == two.model else None
        return likeness(trust[item], cosine, lambda: (terms(item), terms(other)))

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
