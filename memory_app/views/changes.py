"""A memory's fields and versions, in the words that pages use."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from memory_app.models import MemoryVersion
from memory_app.services.saving import fields_of

LABELS = {"observed_at": "Observed", "expires_at": "Expires"}
DEEDS = {
    "memory.created": ("plus", "added this memory"),
    "memory.confirmed": ("check", "said it again"),
    "memory.forgotten": ("trash", "forgot it"),
    "memory.restored": ("restore", "restored it"),
    "memory.updated": ("edit", "edited it"),
}


@dataclass(frozen=True)
class Difference:
    label: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Step:
    """One entry of the timeline."""

    version: MemoryVersion
    icon: str
    deed: str
    differences: list[Difference]


def label(field: str) -> str:
    return LABELS.get(field) or field.replace("_", " ").capitalize()


def differences(earlier: MemoryVersion, later: MemoryVersion) -> list[Difference]:
    before: Mapping[str, Any] = fields_of(earlier)
    return [Difference(label(name), before[name], now) for name, now in fields_of(later).items() if now != before[name]]


def step(version: MemoryVersion, earlier: MemoryVersion | None) -> Step:
    icon, deed = DEEDS.get(version.action, ("history", f"{version.action.rpartition('.')[2].replace('_', ' ')} it"))
    return Step(version, icon, deed, differences(earlier, version) if earlier else [])
