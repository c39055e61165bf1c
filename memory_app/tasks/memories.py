from collections.abc import Sequence

from memory_app.models import Memory
from memory_app.services.forget import remove_expired
from rollbook_core.search.indexing import text_source
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.registry import chore


@text_source(Memory.KIND)
def memory_texts(items: Sequence[int]) -> dict[int, str]:
    return dict(Memory.objects.filter(id__in=items).values_list("id", "content"))


@chore
def sweep_expired_memories(actor: Actor) -> None:
    remove_expired(actor=actor)
