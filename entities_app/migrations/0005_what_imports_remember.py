"""An import finds a record by an address or a unique value that it once held, so those are read from history."""

from typing import Any

from django.db import migrations, models

from entities_app.values.comparing import former_digests
from entities_app.values.fields import Field

BATCH = 2_000
FORMER = 4


def note_former_values(apps: Any, schema_editor: Any) -> None:
    Type, Version, Handle = (apps.get_model("entities_app", n) for n in ("EntityType", "EntityVersion", "EntityHandle"))
    fields = {
        id: {each["name"]: Field.from_json(each) for each in definition}
        for id, definition in Type.objects.values_list("id", "definition")
    }
    versions = Version.objects.filter(entity__version__gt=1).select_related("entity").order_by("id")
    after = 0
    while batch := list(versions.filter(id__gt=after)[:BATCH]):
        after = batch[-1].id
        handles = [
            Handle(tenant_id=entity.tenant_id, entity_id=entity.id, digest=digest, kind=FORMER)
            for entity, state in ((version.entity, version.state) for version in batch)
            for digest in former_digests(
                entity.type_id,
                fields[entity.type_id],
                state["attributes"],
                {} if entity.merged_into_id else entity.attributes,
            )
        ]
        Handle.objects.bulk_create(handles, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("entities_app", "0004_names_without_spaces")]

    operations = [
        migrations.AddField("entity", "given_in", models.JSONField(default=dict)),
        migrations.AddField("importclaim", "note", models.JSONField(null=True)),
        migrations.AlterField(
            "entityhandle",
            "kind",
            models.SmallIntegerField(choices=[(1, "Name"), (2, "Likeness"), (3, "Contact"), (4, "Former")]),
        ),
        migrations.RunPython(note_former_values, migrations.RunPython.noop),
    ]
