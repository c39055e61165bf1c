"""Names match with or without their spaces, and in either Chinese script. What is worked out from them follows."""

from typing import Any

from django.db import migrations

from entities_app.values.comparing import folded, likeness_digest
from rollbook_core.search.names import name_key

BATCH = 2_000
NAME, LIKENESS = 1, 2
HAS_HAN = "[\u2e80-\u9fff\uf900-\ufaff\U00020000-\U000323af]"


def work_out_again(apps: Any, schema_editor: Any) -> None:
    Entity, Handle, Value = (apps.get_model("entities_app", name) for name in ("Entity", "EntityHandle", "EntityValue"))
    Handle.objects.filter(kind__in=[NAME, LIKENESS]).delete()
    records = Entity.objects.only("tenant", "name", "aliases", "sort_name", "merged_into").order_by("id")
    after = 0
    while batch := list(records.filter(id__gt=after)[:BATCH]):
        after = batch[-1].id
        Handle.objects.bulk_create(
            Handle(tenant_id=entity.tenant_id, entity_id=entity.id, digest=digest, kind=kind)
            for entity in batch
            if entity.merged_into_id is None
            for digest, kind in _handles(entity).items()
        )
        changed = [entity for entity in batch if entity.sort_name != folded(entity.name)]
        for entity in changed:
            entity.sort_name = folded(entity.name)
        Entity.objects.bulk_update(changed, ["sort_name"])
        values = Value.objects.filter(entity__in=[entity.id for entity in batch], rank__regex=HAS_HAN)
        for entity, slot, position, rank in values.values_list("entity", "slot", "position", "rank"):
            if folded(rank) != rank:
                Value.objects.filter(entity=entity, slot=slot, position=position).update(rank=folded(rank))


def _handles(entity: Any) -> dict[int, int]:
    names = (entity.name, *entity.aliases)
    return {name_key(name): NAME for name in names} | {likeness_digest(name): LIKENESS for name in names}


class Migration(migrations.Migration):
    dependencies = [("entities_app", "0003_values_by_digest")]

    operations = [migrations.RunPython(work_out_again, migrations.RunPython.noop)]
