from typing import Any

from django.db.models import Model

from rollbook_core.tenants.isolation import OWNER


class OwnerMigrates:
    """Migrations run as the owner, data migrations too: as the runtime role they would silently find no rows."""

    def allow_migrate(self, db: str, app_label: str, **hints: Any) -> bool:
        return db == OWNER

    def db_for_read(self, model: type[Model], **hints: Any) -> str | None:
        return OWNER if getattr(model, "__module__", None) == "__fake__" else None

    db_for_write = db_for_read
