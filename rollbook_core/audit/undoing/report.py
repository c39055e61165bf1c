"""What an undo answers. It names items by id and holds none of their text, since not every admin may read all."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

LISTED = 500
CHANGED_SINCE = "changed_since"


@dataclass(frozen=True)
class Reversal:
    kind: str
    id: str
    outcome: str
    version: int | None = None
    """The item's version before the undo."""
    fields: dict[str, int | None] = field(default_factory=dict)
    """Each field that changes, with the version that it gets its value from."""


@dataclass(frozen=True)
class Clash:
    """Something that was left as it is."""

    kind: str
    id: str
    code: str
    fields: list[str] = field(default_factory=list)
    by: str | None = None
    version: int | None = None


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)
    changes: list[Reversal] = field(default_factory=list)
    conflicts: list[Clash] = field(default_factory=list)

    def add(self, reversal: Reversal) -> None:
        """All are counted, and the first `LISTED` of each kind are listed."""
        self.counts[reversal.kind] += 1
        if self.counts[reversal.kind] <= LISTED:
            self.changes.append(reversal)

    def as_json(self) -> dict[str, Any]:
        return {
            "reverted": self.counts.total(),
            "counts": dict(self.counts),
            "changes": [asdict(each) for each in self.changes],
            "conflicts": [asdict(each) for each in self.conflicts],
        }
