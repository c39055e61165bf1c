"""How much a tenant holds: against its quotas, and in all."""

from dataclasses import dataclass

from entities_app.models import Entity
from knowledge_app.models import Document, DocumentVersion
from memory_app.models import Memory
from rollbook.team.selectors.agents import list_agents
from rollbook.team.selectors.members import list_members
from rollbook_core.audit.selectors import events
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.quotas import METERS, WAYS_TO_MAKE_ROOM, Resource, limit_of

NEARLY_FULL = 0.9


@dataclass(frozen=True)
class Allowance:
    resource: Resource
    used: int
    limit: int | None

    @property
    def full(self) -> bool:
        return self.limit is not None and self.used >= self.limit

    @property
    def nearly_full(self) -> bool:
        return self.limit is not None and self.used >= NEARLY_FULL * self.limit

    @property
    def way_to_make_room(self) -> str:
        return WAYS_TO_MAKE_ROOM[self.resource]

    def __str__(self) -> str:
        limit = ", no limit" if self.limit is None else f" of {self.resource.amount(self.limit)}"
        return self.resource.amount(self.used) + limit


def active_memories() -> int:
    return Memory.objects.filter(status=Memory.Status.ACTIVE).count()


def live_records() -> int:
    return Entity.objects.filter(survivor=None, archived=False).count()


def stored_bytes() -> int:
    """Versions may share a file, which then counts once."""
    files = DocumentVersion.objects.exclude(stored_as="").values_list("stored_as", "size").distinct()
    return sum(size for _, size in files)


def allowances(actor: Actor) -> list[Allowance]:
    return [Allowance(resource, METERS[resource](), limit_of(actor.tenant, resource)) for resource in Resource]


def contents(actor: Actor) -> dict[str, int]:
    """What deleting the tenant would destroy, whatever its status."""
    actor.require_admin()
    return {
        "Memories": Memory.objects.count(),
        "Entities": Entity.objects.filter(survivor=None).count(),
        "Documents": Document.objects.count(),
        "Agents": list_agents(actor).count(),
        "Members": list_members(actor).count(),
        "Audit events": events(actor).count(),
    }
