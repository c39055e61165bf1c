"""What a narrowed key may do, and which ones are alive."""

from dataclasses import replace

from django.db.models import QuerySet
from django.utils import timezone

from rollbook_core.api.models import NarrowedKey
from rollbook_core.tenants.grants import Grants


def live_narrowed_keys() -> QuerySet[NarrowedKey]:
    return NarrowedKey.objects.filter(expires_at__gt=timezone.now(), api_key__revoked_at=None)


def minted_grants(key: NarrowedKey) -> Grants:
    """The most that it can ever hold."""
    return replace(Grants.from_json(key.scopes, key.entity_types, key.collections), records=tuple(key.records))
