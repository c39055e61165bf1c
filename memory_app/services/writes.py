"""One change to a memory, and the state that its version keeps."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, cast

from memory_app.models import Memory, MemoryVersion
from memory_app.services.fields import COLUMNS, Fields
from rollbook_core.audit.trail import NO_CAUSE, Cause

SUPERSEDED = "memory.superseded"
UNDONE = "memory.undone"
TIMES = ("observed_at", "expires_at")
ITEM = ["key", "value", "index", "ttl"]
WORKED_OUT = ("valid_until", "observed_before")
"""These follow from the other fields, so a version keeps them without listing them as changed."""
ADDED_LATER: dict[str, Any] = {"fact": "", "valid_until": None, "observed_before": [], "holds_despite": []}
"""What stands for the parts of a state that older versions lack."""


@dataclass
class Write:
    """Make one before you change its memory; it notes the state to compare with."""

    memory: Memory
    action: str
    cause: Cause = NO_CAUSE
    taken_from: Memory | None = None
    """The memory that this new one is a copy of."""
    before: dict[str, Any] | None = field(init=False)

    def __post_init__(self) -> None:
        self.before = state_of(self.memory) if self.memory.pk else None

    def growth(self) -> int:
        """How the number of active memories changes."""
        was_active = self.before is not None and self.before["status"] == Memory.Status.ACTIVE
        return (self.memory.status == Memory.Status.ACTIVE) - was_active

    def alters(self) -> bool:
        return state_of(self.memory) != self.before

    def changed(self) -> list[str]:
        if self.before is None:
            return []
        state = state_of(self.memory)
        return [name for name, value in state.items() if value != self.before[name] and name not in WORKED_OUT]

    def as_it_was(self) -> Memory:
        """An unsaved memory with the fields that placed this one among others before the write."""
        assert self.before
        return Memory(
            **{name: self.before[name] for name in ("scope", "fact", "private")},
            about=self.before["entities"],
            author_id=self.memory.author_id,
            observed_at=datetime.fromisoformat(self.before["observed_at"]),
            observed_before=[datetime.fromisoformat(at) for at in self.before["observed_before"]],
        )


def state_of(memory: Memory) -> dict[str, Any]:
    """What a version keeps."""
    state = {name: getattr(memory, name) for name in COLUMNS}
    state |= {name: _spelt(getattr(memory, name)) for name in (*TIMES, "valid_until")}
    if memory.is_item:
        state |= {name: getattr(memory, name) for name in ITEM} | {"ttl": memory.ttl and memory.ttl.total_seconds()}
    return state | {
        "entities": list(memory.about),
        "status": str(memory.status),
        "superseded_by": memory.superseded_by.public_id if memory.superseded_by else None,
        "observed_before": [_spelt(at) for at in memory.observed_before],
        "holds_despite": list(memory.holds_despite),
    }


def fields_of(version: MemoryVersion) -> Fields:
    """All but `entities`, which a version keeps as record ids. Those of a store item include its value."""
    kept = ADDED_LATER | version.state
    state = {name: kept[name] for name in (*COLUMNS, *ITEM) if name in kept}
    if state.get("ttl"):
        state["ttl"] = timedelta(seconds=state["ttl"])
    return cast(Fields, state | {name: state[name] and datetime.fromisoformat(state[name]) for name in TIMES})


def _spelt(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat() if moment else None
