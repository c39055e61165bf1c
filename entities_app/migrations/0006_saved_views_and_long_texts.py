"""Lists get saved views, and their filters read a long text to its end."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.db.models.functions import Length

import rollbook_core.tenants.transactions
from entities_app.values.comparing import RANK_CHARACTERS, beyond_rank, slot
from entities_app.values.fields import items_of
from rollbook_core.base.paging import by_key


def fold_long_texts(apps: Any, schema_editor: Any) -> None:
    Entity, Value = (apps.get_model("entities_app", name) for name in ("Entity", "EntityValue"))
    cut = Value.objects.annotate(length=Length("rank")).filter(length=RANK_CHARACTERS)
    for entity in by_key(Entity.objects.filter(id__in=cut.values("entity"))):
        held = {slot(entity.type_id, name): items_of(value) for name, value in entity.attributes.items()}
        for place, position, rank in cut.filter(entity=entity).values_list("slot", "position", "rank"):
            whole = beyond_rank(held[place][position], rank)
            Value.objects.filter(entity=entity, slot=place, position=position).update(whole=whole)


class Migration(migrations.Migration):
    dependencies = [("entities_app", "0005_what_imports_remember")]

    operations = [
        migrations.AddField("entityvalue", "whole", models.TextField(null=True)),
        migrations.CreateModel(
            name="SavedView",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("query", models.JSONField()),
                (
                    "saved_by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.identity",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        default=rollbook_core.tenants.transactions.current_tenant_id,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "type",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="views",
                        to="entities_app.entitytype",
                    ),
                ),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("type", "name"), name="saved_view_unique")]},
        ),
        migrations.RunPython(fold_long_texts, migrations.RunPython.noop),
    ]
