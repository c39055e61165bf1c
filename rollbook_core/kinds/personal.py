"""What the export of one person asks of a kind of data."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rollbook_core.audit.models import Version
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.models import Identity

SOMEONE_ELSE = "[someone else]"


@dataclass
class Person:
    """The kind that holds records comes first, and fills this in for the others."""

    actor: Actor
    reference: str
    id: str = ""
    records: set[str] = field(default_factory=set)
    """The ids of their record, and of those merged into it."""
    related: set[str] = field(default_factory=set)
    """The ids of other people whom their data links to."""
    withheld: Counter[str] = field(default_factory=Counter)
    """How many items of each sort are left out."""
    conceal: Callable[[Any], Any] = lambda data: data
    """Takes other people's names out of all that was gathered."""


def author(identity: Identity) -> str:
    """A member's address is that member's data."""
    return "a team member" if identity.kind == Identity.Kind.MEMBER else identity.name


def written(version: Version) -> dict[str, Any]:
    """Load it with its `actor`."""
    cause = {"source": version.source or None, "reason": version.reason or None}
    return {"version": version.version, "at": version.at, "action": version.action, "by": author(version.actor)} | cause
