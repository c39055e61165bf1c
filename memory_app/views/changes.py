"""A memory's fields and versions, in the words that pages use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memory_app.models import MemoryVersion
from memory_app.selectors.about import references_of
from memory_app.services.saving import fields_of
from rollbook_core.audit.differences import Difference
from rollbook_core.tenants.actors import Actor

State = dict[str, Any]

LABELS = {"observed_at": "Observed", "expires_at": "Expires", "ttl": "Lifetime"}
DEEDS = {
    "memory.created": ("plus", "added this memory"),
    "memory.confirmed": ("check", "said it again"),
    "memory.forgotten": ("trash", "forgot it"),
    "memory.restored": ("restore", "restored it"),
    "memory.undone": ("restore", "undid earlier changes"),
    "memory.updated": ("edit", "edited it"),
}


@dataclass(frozen=True)
class Step:
    """One entry of the timeline."""

    version: MemoryVersion
    icon: str
    deed: str
    differences: list[Difference]


def label(field: str) -> str:
    return LABELS.get(field) or field.replace("_", " ").capitalize()


def states(actor: Actor, versions: Sequence[MemoryVersion]) -> list[State]:
    """Each version's fields, with its entities as `type/key`."""
    references = references_of(actor, [version.state["entities"] for version in versions])
    return [{**fields_of(version), "entities": about} for version, about in zip(versions, references, strict=True)]


def differences(before: State, after: State) -> list[Difference]:
    return [Difference(label(name), before[name], now) for name, now in after.items() if now != before[name]]


def timeline(actor: Actor, versions: Sequence[MemoryVersion]) -> list[Step]:
    """Each of these versions, newest first, compared with the one before it."""
    versions = sorted(versions, key=lambda version: version.version)
    steps, before = [], None
    for version, state in zip(versions, states(actor, versions), strict=True):
        unlisted = ("history", f"{version.action.rpartition('.')[2].replace('_', ' ')} it")
        steps.append(Step(version, *DEEDS.get(version.action, unlisted), differences(before or state, state)))
        before = state
    return steps[::-1]
