from django.db import migrations, models

# The tenants that there are keep the embedder that was the default, until they choose another.
KEEP_EMBEDDER = """
    INSERT INTO providers_modelsettings AS s (tenant_id, server_embedder, local_model)
    SELECT id, '', 'Xenova/all-MiniLM-L6-v2' FROM tenants_tenant
    ON CONFLICT (tenant_id) DO UPDATE SET local_model = excluded.local_model
    WHERE s.server_embedder IN ('', excluded.local_model);
    SET CONSTRAINTS ALL IMMEDIATE
"""


class Migration(migrations.Migration):
    dependencies = [
        ("providers", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelsettings",
            name="local_model",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="modelsettings",
            name="outgoing",
            field=models.JSONField(db_default={}, default=dict),
        ),
        migrations.AddField(
            model_name="vectorspace",
            name="background",
            field=models.BinaryField(db_default=b""),
        ),
        migrations.RunSQL(KEEP_EMBEDDER, migrations.RunSQL.noop),
    ]
