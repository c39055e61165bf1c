"""Whether memories are about the same records, now that some of those may have been merged."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models.functions import Coalesce

from entities_app.selectors.records import family_ids
from memory_app.models import Memory, MemoryLink


def subjects_of(memory_ids: Sequence[int]) -> dict[int, set[int]]:
    """By memory, the surviving records that it is about. For comparing only: grants do not filter these."""
    subjects = defaultdict(set)
    links = MemoryLink.objects.filter(memory__in=memory_ids)
    for memory, record in links.values_list("memory", Coalesce("entity__survivor", "entity")):
        subjects[memory].add(record)
    return subjects


def latest_about(memory_ids: Sequence[int], scopes: Sequence[str], most: int) -> set[int]:
    """For each record that these memories are about, the latest active memories about it in these scopes."""
    found: set[int] = set()
    # A neighbour is about all of a memory's records, so any one of them leads to it.
    for record in {min(records) for records in subjects_of(memory_ids).values()}:
        links = MemoryLink.objects.filter(
            entity__in=list(family_ids([record])), memory__scope__in=scopes, memory__status=Memory.Status.ACTIVE
        )
        found.update(links.order_by("-memory").values_list("memory", flat=True)[:most])
    return found
