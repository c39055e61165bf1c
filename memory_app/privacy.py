"""Who may see a private memory: its author, and admins who are people. Every check and query takes it from here."""

from dataclasses import dataclass

from django.db.models import Q

from memory_app.models import Memory
from rollbook_core.tenants.actors import Actor

NOBODY = 0
"""What a memory that is not private is private to. No identity has this id."""


@dataclass(frozen=True)
class Clearance:
    """Whose private memories are open. Those that are not private always are."""

    authors: tuple[int, ...] | None
    """Identities' ids. None stands for everyone."""

    def opens(self, author_id: int) -> bool:
        return self.authors is None or author_id in self.authors

    def allows(self, memory: Memory) -> bool:
        return not memory.private or self.opens(memory.author_id)

    def memories(self, link: str = "") -> Q:
        """`allows`, as a condition on memories, or on the rows that have this link to one."""
        if self.authors is None:
            return Q()
        path = f"{link}__" if link else ""
        return Q(**{f"{path}private": False}) | Q(**{f"{path}author__in": self.authors})

    def partitions(self) -> Q:
        """`allows`, as a condition on the search index."""
        return Q() if self.authors is None else Q(private_to__in=[NOBODY, *self.authors])


SHARED_ONLY = Clearance(())


def clearance_of(actor: Actor) -> Clearance:
    return Clearance(None) if actor.reads_private else own_clearance(actor)


def own_clearance(actor: Actor) -> Clearance:
    """For work whose result goes into the actor's own memories, where even an admin must not bring others'."""
    return Clearance((actor.identity.id,))


def private_to(memory: Memory) -> int:
    return memory.author_id if memory.private else NOBODY
