"""What one item would be without some of its versions.

Each path takes the value of the last write to it that still stands. An undo's own version is no such write: it only
names, in `derived_from`, the versions that it took back. Taking that one back makes those stand again.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from rollbook_core.audit.models import Version

UNDONE = ".undone"
"""Ends the action of every version that an undo writes."""

_Write = tuple[int, str]
"""A version's number, and one path that it wrote."""


class Rules:
    """How to read the versions of one kind of item."""

    life: str | None = None
    """The path that says whether the item is there, which is all that its creation is taken to write."""
    gone: Any = None
    """The value at `life` once the creation is taken back."""
    whole = False
    """Whether the paths of one version stand and fall together."""

    def paths(self, version: Version, before: Version | None) -> set[str]:
        return set(version.fields)

    def value(self, state: dict[str, Any], path: str) -> Any:
        return state.get(path)

    def routine(self, version: Version) -> bool:
        """Housekeeping is nobody's decision, so it keeps nothing from being undone."""
        return False

    def resting_on(self, path: str, routine: Version, written: set[str]) -> set[str]:
        """Which of the paths that housekeeping has `written` fall with an earlier write to `path`."""
        return written & {path}

    def keeps(self, later: set[str], path: str, creation: bool) -> bool:
        """Whether someone else's later write to these paths keeps a write to `path` from being undone."""
        return self.whole or creation or path in later


@dataclass
class Decision:
    history: Sequence[Version]
    taken: set[_Write] = field(default_factory=set)
    values: dict[str, Any] = field(default_factory=dict)
    """The new value at each path that changes."""
    sources: dict[str, int | None] = field(default_factory=dict)
    """The version that each of `values` is from, if any."""
    kept: dict[str, Version] = field(default_factory=dict)
    """The paths that would have changed, but for this later version."""

    @property
    def versions(self) -> list[Version]:
        numbers = {number for number, _ in self.taken}
        return [version for version in self.history if version.version in numbers]

    @property
    def writes(self) -> bool:
        """A repeat may have changed nothing, yet vouches for its item until a version takes it back."""
        return bool(self.values) or any(each.version > 1 and not each.fields for each in self.versions)

    def marks(self, public_id: str) -> tuple[str, ...]:
        return tuple(f"{public_id}@{version.version}" for version in self.versions)


def decide(rules: Rules, history: Sequence[Version], chosen: Callable[[Version], bool]) -> Decision:
    """`history` is all of one item's versions, oldest first."""
    replay = _Replay(rules, history)
    standing = replay.standing(set())
    others = [v for v in history if standing[v.version] and not (chosen(v) or rules.routine(v) or _is_undo(v))]
    decision, blocked = Decision(history), {}
    for version in filter(chosen, history):
        later = [other for other in others if other.version > version.version]
        for path in standing[version.version]:
            keepers = (v for v in later if rules.keeps(standing[v.version], path, version.version == 1))
            if keeper := next(keepers, None):
                blocked[version.version, path] = keeper
            else:
                decision.taken.add((version.version, path))
    for routine in filter(rules.routine, history):
        for path in {path for number, path in decision.taken if number < routine.version}:
            resting = rules.resting_on(path, routine, standing[routine.version])
            decision.taken |= {(routine.version, each) for each in resting}
    now = history[-1].state
    for path, (source, value) in replay.outcome(decision.taken).items():
        if value != rules.value(now, path):
            decision.sources[path], decision.values[path] = source, value
    for (number, path), keeper in blocked.items():
        if path not in decision.kept and replay.before(number, path) != rules.value(now, path):
            decision.kept[path] = keeper
    return decision


def _is_undo(version: Version) -> bool:
    return version.action.endswith(UNDONE)


def _marked(version: Version) -> list[int]:
    return [int(mark.rpartition("@")[2]) for mark in version.derived_from] if _is_undo(version) else []


class _Replay:
    def __init__(self, rules: Rules, history: Sequence[Version]) -> None:
        self._rules = rules
        self._versions = {version.version: version for version in history}
        self._paths: dict[int, set[str]] = {}
        for number, version in self._versions.items():
            created = {rules.life} if number == 1 and rules.life else None
            self._paths[number] = created or rules.paths(version, self._versions.get(number - 1))
            for earlier in _marked(version) if rules.whole else ():
                if not rules.routine(self._versions[earlier]):
                    self._paths[number] |= self._paths[earlier]

    def standing(self, taken: Collection[_Write]) -> dict[int, set[str]]:
        """The paths of each version that are not taken back, by an undo that itself stands or by `taken`."""
        fallen = defaultdict(set)
        for number, path in taken:
            fallen[number].add(path)
        standing = {}
        for number in reversed(self._versions):
            standing[number] = self._paths[number] - fallen[number]
            for earlier in _marked(self._versions[number]):
                fallen[earlier] |= standing[number]
        return standing

    def outcome(self, taken: Collection[_Write]) -> dict[str, tuple[int | None, Any]]:
        """For each path in `taken`, the version whose value it is left with, and that value."""
        standing = self.standing(taken)
        newest_first = [number for number in standing if not _is_undo(self._versions[number])]
        found = {}
        for path in {path for _, path in taken}:
            first = 1 if self._rules.life not in (None, path) else None
            source = next((number for number in newest_first if path in standing[number]), first)
            found[path] = source, self._value(source, path)
        return found

    def before(self, number: int, path: str) -> Any:
        return self._value(number - 1, path)

    def _value(self, number: int | None, path: str) -> Any:
        return self._rules.value(self._versions[number].state, path) if number else self._rules.gone
