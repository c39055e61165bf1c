"""The database's record of which keys have written to it, so that a process with other keys is caught as it starts."""

from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from rollbook_core.base.errors import Unavailable
from rollbook_core.base.keys import Purpose, fingerprint, held_keys
from rollbook_core.tenants.models import UsedKey


def require_keys() -> None:
    """Refuse to go on without a key that the data needs. Otherwise record the ones that this process writes with."""
    with transaction.atomic():
        _lock()
        if faults := missing_keys():
            raise ImproperlyConfigured(" ".join(faults))
        for purpose in Purpose:
            _record_writing_key(purpose)


def missing_keys() -> list[str]:
    """A sentence for each purpose of which this process lacks a key, or would write with a retired one."""
    faults = []
    for purpose in Purpose:
        if lacking := lacking_keys(purpose):
            faults.append(
                f"This database uses the {purpose} key {' and '.join(lacking)}, which this process lacks: give it the "
                f"same {purpose.variable} as the others, or if it is lost, run `rollbook keys retire {purpose} --lost`."
            )
        elif _writing_key(purpose).exclude(retired_at=None).exists():
            faults.append(f"The first key in {purpose.variable} is retired: remove it.")
    return faults


def needed_keys(purpose: Purpose) -> list[str]:
    """Their fingerprints, oldest first."""
    needed = UsedKey.objects.filter(purpose=purpose, retired_at=None)
    return list(needed.order_by("id").values_list("fingerprint", flat=True))


def lacking_keys(purpose: Purpose) -> list[str]:
    held = {fingerprint(key) for key in held_keys(purpose)}
    return [name for name in needed_keys(purpose) if name not in held]


def keep_only(purpose: Purpose, keys: list[str]) -> None:
    """Retire all others."""
    with transaction.atomic():
        _lock()
        others = UsedKey.objects.filter(purpose=purpose, retired_at=None).exclude(
            fingerprint__in=map(fingerprint, keys)
        )
        others.update(retired_at=timezone.now())
        _record_writing_key(purpose)


def require_unretired(purpose: Purpose) -> None:
    """Call in a transaction that stores what the first key made. Retiring that key then waits for the commit."""
    if any(_writing_key(purpose).select_for_update().values_list("retired_at", flat=True)):
        raise Unavailable(
            f"This server still has a retired {purpose} key. Its operator must restart it with the new one.",
            code="retired_key",
        )


def _writing_key(purpose: Purpose) -> QuerySet[UsedKey]:
    return UsedKey.objects.filter(purpose=purpose, fingerprint=fingerprint(held_keys(purpose)[0]))


def _record_writing_key(purpose: Purpose) -> None:
    mine = fingerprint(held_keys(purpose)[0])
    UsedKey.objects.update_or_create(purpose=purpose, fingerprint=mine, defaults={"retired_at": None})


def _lock() -> None:
    """Until commit. Of two processes that start together with different keys, the second is then refused."""
    with connection.cursor() as cursor:
        cursor.execute(f"LOCK TABLE {UsedKey._meta.db_table} IN EXCLUSIVE MODE")
