"""Which memories already hold a sentence, word for word."""

from collections.abc import Collection, Sequence

from django.db.models import Q, QuerySet

from entities_app.models import Entity
from memory_app.language.sentences import sentence_key, statements
from memory_app.models import Memory
from memory_app.selectors.about import about_any
from memory_app.selectors.likeness import sharing_terms
from memory_app.selectors.memories import memories_in, with_links
from rollbook_core.search.models import Partition
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import within

LATEST_ABOUT = 200


def holders_of(actor: Actor, sentences: Sequence[str], scope: str, records: Collection[Entity]) -> dict[str, Memory]:
    """By sentence, an active memory that says it about these records, in this scope or filed from it."""
    scopes = actor.grants.readable_within([scope])
    own = Q(kind=Memory.KIND, private_to__in=[0, actor.identity.id])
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
