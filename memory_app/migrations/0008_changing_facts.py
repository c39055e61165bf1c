import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory_app", "0007_versions_by_time")]

    operations = [
        migrations.AddField(model_name="memory", name="valid_until", field=models.DateTimeField(null=True)),
        migrations.AddField(model_name="memory", name="fact", field=models.TextField(blank=True, default="")),
        migrations.AddField(
            model_name="memory",
            name="observed_before",
            field=django.contrib.postgres.fields.ArrayField(base_field=models.DateTimeField(), default=list, size=None),
        ),
        migrations.AddField(
            model_name="memory",
            name="holds_despite",
            field=django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("fact", ""), _negated=True),
                fields=["tenant", "scope", "fact"],
                name="memory_by_fact",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("status", "superseded"), ("valid_until", None)),
                fields=["tenant", "id"],
                name="memory_without_end",
            ),
        ),
    ]
