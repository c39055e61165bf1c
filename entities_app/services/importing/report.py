"""What an import did, or would do, with each row."""

from dataclasses import dataclass, field
from typing import Any

from entities_app.selectors.history import Difference
from rollbook_core.base.errors import Problem

MOST_LISTED = 1_000
MOST_CREATIONS = 100
SHOWN_CHARACTERS = 300
UNSURE = "unsure"
CREATED, UPDATED, UNCHANGED, PROPOSED = "created", "updated", "unchanged", "proposed"


@dataclass
class Report:
    """Each row counts once. One that both changes a record and proposes to a field's owner counts as proposed."""

    created: int = 0
    updated: int = 0
    unchanged: int = 0
    proposed: int = 0
    skipped: int = 0
    failed: int = 0
    unsure: int = 0
    """Those of the failed rows that only wait for a person to say which record they are about."""
    kept: int = 0
    """Not rows but values: those that the file would have replaced, had they not been edited since."""
    rekeyed: int = 0
    """Created rows whose key another record has."""
    errors: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[dict[str, Any]] = field(default_factory=list)
    questions: list[dict[str, Any]] = field(default_factory=list)
    creations: list[dict[str, Any]] = field(default_factory=list)
    changes: list[dict[str, Any]] = field(default_factory=list)
    kept_values: list[dict[str, Any]] = field(default_factory=list)

    def count(self, outcome: str, step: int = 1) -> None:
        setattr(self, outcome, getattr(self, outcome) + step)

    def fail(self, row: int, problem: Problem, ending: str = "") -> None:
        self.failed += 1
        listed(self.errors, {"row": row, "code": problem.code, "detail": problem.detail + ending})


def listed(entries: list[dict[str, Any]], entry: dict[str, Any]) -> None:
    if len(entries) < MOST_LISTED:
        entries.append(entry)


def as_json(differences: list[Difference]) -> list[dict[str, Any]]:
    return [{"path": each.path, "before": brief(each.before), "after": brief(each.after)} for each in differences]


def brief(value: Any) -> Any:
    """A job's result is read whole, so it holds only the start of a long value."""
    if isinstance(value, list):
        return [brief(item) for item in value[:50]]
    return f"{value[:SHOWN_CHARACTERS]}…" if isinstance(value, str) and len(value) > SHOWN_CHARACTERS else value
