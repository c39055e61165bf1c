"""Keeping bulk work off the plans that PostgreSQL picks for a tenant that its statistics have not seen yet.

It takes such a tenant for one row, so any index that begins with the tenant seems as good as the right one, and a loop
within a loop seems free. Both take quadratic time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from django.db import connection


@contextmanager
def planned_without(step: Literal["sort", "nestloop"]) -> Iterator[None]:
    """Use inside a transaction. Without `sort`, a query's ORDER BY picks its index."""
    with connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL enable_{step} = off")
        yield
        cursor.execute(f"SET LOCAL enable_{step} TO DEFAULT")
