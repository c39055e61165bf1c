"""What a tenant may hold. The operator sets the limits, and the code that saves a resource calls `charge`.

A write only adds to a tally, and only where a limit applies. The rows behind the tally are counted when it is
missing, and now and then by a chore, which mends whatever a path that does not call `charge` has let drift.
"""

from collections.abc import Callable
from datetime import timedelta
from enum import StrEnum

from django.conf import settings
from django.db.models import Q, QuerySet
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from rollbook_core.base.errors import Problem
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Tally, Tenant

RECOUNT_AFTER = timedelta(minutes=15)


class Resource(StrEnum):
    MEMORIES = "memories"
    ENTITIES = "entities"
    STORAGE = "storage"

    def amount(self, number: int) -> str:
        return filesizeformat(number) if self is Resource.STORAGE else f"{number:,}"


WAYS_TO_MAKE_ROOM = {
    Resource.MEMORIES: "Forget memories",
    Resource.ENTITIES: "Archive or merge records",
    Resource.STORAGE: "Delete documents",
}

METERS: dict[Resource, Callable[[], int]] = {}
"""Each counts what the open tenant uses. The kinds of data register them."""


class QuotaExceeded(Problem):
    status = 403
    code = "quota_exceeded"


def limit_of(tenant: Tenant, resource: Resource) -> int | None:
    limit: int | None = tenant.quotas.get(resource, settings.QUOTAS.get(resource))
    return limit


def charge(actor: Actor, resource: Resource, amount: int) -> None:
    """Call in a write's transaction, before its rows change. A negative amount makes room, and is never refused."""
    limit = limit_of(actor.tenant, resource)
    if limit is None or amount == 0:
        return
    tally = _locked(resource)
    used = _count(tally) if tally.used is None else tally.used
    if amount > 0 and used + amount > limit:
        raise QuotaExceeded(
            f"This would exceed the tenant's quota for {resource}: it uses {resource.amount(used)} of "
            f"{resource.amount(limit)}, and this needs {resource.amount(amount)} more. "
            f"{WAYS_TO_MAKE_ROOM[resource]}, or ask whoever runs this server to raise the quota.",
            extra={"resource": str(resource), "limit": limit, "used": used},
        )
    tally.used = max(used + amount, 0)
    tally.save(update_fields=["used", "counted_at"])


def count_again(resource: Resource) -> None:
    """For a change whose size is not at hand: the next `charge` counts."""
    Tally.objects.filter(resource=resource).update(used=None)


def tallies_without_limit() -> QuerySet[Tally]:
    lifted = Q()
    for resource in map(str, Resource):
        unlimited = Q(tenant__quotas__contains={resource: None})
        if settings.QUOTAS.get(resource) is None:
            unlimited |= ~Q(tenant__quotas__has_key=resource)
        lifted |= Q(resource=resource) & unlimited
    return Tally.objects.filter(lifted)


def refresh_tallies(actor: Actor) -> None:
    """Count what has not been counted lately, and drop the tallies that writes no longer keep up."""
    for resource in Resource:
        with actor.transaction():
            tallies = Tally.objects.filter(resource=resource)
            if limit_of(actor.tenant, resource) is None:
                tallies.delete()
            elif not tallies.filter(used__isnull=False, counted_at__gt=timezone.now() - RECOUNT_AFTER).exists():
                tally = _locked(resource)
                _count(tally)
                tally.save()


def _locked(resource: Resource) -> Tally:
    """The lock lasts until commit, so two writers cannot both take the last of the room."""
    return Tally.objects.select_for_update().get_or_create(resource=resource)[0]


def _count(tally: Tally) -> int:
    tally.used, tally.counted_at = METERS[Resource(tally.resource)](), timezone.now()
    return tally.used
