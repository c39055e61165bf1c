"""The database's record of which keys have written to it, so that a process with other keys is caught as it starts."""

from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction

from rollbook_core.base.errors import Unavailable
from rollbook_core.base.keys import Purpose, fingerprint, held_keys
from rollbook_core.tenants.models import UsedKey


def require_keys() -> None:
    """Refuse to go on without a key that the data needs. Otherwise record the ones that this process writes with."""
    with transaction.atomic():
        lock_keyring()
        if faults := missing_keys():
            raise ImproperlyConfigured(" ".join(faults))
        for purpose in Purpose:
            record_writing_key(purpose)


def missing_keys() -> list[str]:
    """A sentence for each purpose of which this process lacks a key."""
    return [
        f"This database uses the {purpose} key {' and '.join(lacking)}, which this process lacks: give it the same "
        f"{purpose.variable} as the others, or if the key is lost, run `rollbook keys retire {purpose} --lost`."
        for purpose in Purpose
        if (lacking := lacking_keys(purpose))
    ]


def lacking_keys(purpose: Purpose) -> list[str]:
    needed = UsedKey.objects.filter(purpose=purpose, retired_at=None).order_by("id")
    held = [fingerprint(key) for key in held_keys(purpose)]
    return list(needed.exclude(fingerprint__in=held).values_list("fingerprint", flat=True))


def record_writing_key(purpose: Purpose) -> None:
    mine = fingerprint(held_keys(purpose)[0])
    UsedKey.objects.update_or_create(purpose=purpose, fingerprint=mine, defaults={"retired_at": None})


def require_unretired(purpose: Purpose) -> None:
    """Call in a transaction that stores what the first key made. Retiring that key then waits for the commit."""
    mine = UsedKey.objects.filter(purpose=purpose, fingerprint=fingerprint(held_keys(purpose)[0]))
    if any(mine.select_for_update().values_list("retired_at", flat=True)):
        raise Unavailable(
            f"This server still has a retired {purpose} key. Its operator must restart it with the new one.",
            code="retired_key",
        )


def lock_keyring() -> None:
    """Until commit. Of two processes that start together with different keys, the second is then refused."""
    with connection.cursor() as cursor:
        cursor.execute(f"LOCK TABLE {UsedKey._meta.db_table} IN EXCLUSIVE MODE")
