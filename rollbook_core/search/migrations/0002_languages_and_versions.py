from django.db import migrations, models

KEY = "ALTER TABLE search_vector DROP CONSTRAINT search_vector_pkey, ADD PRIMARY KEY ({})"


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0001_initial"),
        ("tenants", "0003_used_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="parts",
            field=models.IntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="entry",
            name="traits",
            field=models.IntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="entry",
            name="version",
            field=models.BigIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="partition",
            name="edition",
            field=models.SmallIntegerField(db_default=1),
        ),
        migrations.AddField(
            model_name="partition",
            name="next_embedder",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="partition",
            name="parts",
            field=models.BigIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="partition",
            name="version",
            field=models.BigIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="vector",
            name="part",
            field=models.IntegerField(db_default=0),
        ),
        # Django does not change a composite key in the database.
        migrations.RunSQL(
            KEY.format("partition, item, model, part"),
            KEY.format("partition, item"),
            state_operations=[
                migrations.AlterField(
                    model_name="vector",
                    name="pk",
                    field=models.CompositePrimaryKey(
                        "partition",
                        "item",
                        "model",
                        "part",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                )
            ],
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["partition", "version"], include=("item", "tenant"), name="entry_by_version"),
        ),
    ]
