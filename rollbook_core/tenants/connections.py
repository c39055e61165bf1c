from typing import Any, Self

from django.conf import settings
from psycopg import Connection


class RuntimeConnection(Connection[Any]):
    """Becomes the runtime role as it opens, so that a query outside a tenant's transaction finds nothing.

    Django's `assume_role` cannot do this for a pool: it waits for a pooled connection to quote the role's name.
    """

    @classmethod
    def connect(cls, *args: Any, **options: Any) -> Self:
        connection = super().connect(*args, **options)
        connection.execute("SELECT set_config('role', %s, false)", [settings.RUNTIME_ROLE])
        connection.commit()
        return connection
