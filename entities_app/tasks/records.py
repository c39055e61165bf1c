from collections.abc import Sequence

from entities_app.models import Entity
from entities_app.services.archiving import archive_idle
from entities_app.services.saving import text_of
from rollbook_core.search.indexing import text_source
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.jobs.registry import chore


@text_source(Entity.KIND)
def entity_texts(items: Sequence[int]) -> dict[int, str]:
    return {entity.id: text_of(entity) for entity in Entity.objects.filter(id__in=items)}


@chore
def archive_idle_records(actor: Actor) -> None:
    archive_idle(actor=actor)
