"""What one item would be without some of its versions.

Each path takes the value of the last write to it that still stands. An undo's own version is no such write: it only
names, in `derived_from`, the versions that it took back. Taking that one back makes those stand again.

Each entry of a list or a mapping is a path of its own. The path of the field itself then only decides their order.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from rollbook_core.audit.models import Version

UNDONE = ".undone"
"""Ends the action of every version that an undo writes."""
IN_PART = "/part"
"""Ends the mark of a version of which some paths still stand."""
_ENTRY = "\0"
"""Parts a field's path from the name of one of its entries. That is users' text, so it never leaves this module."""

_Write = tuple[int, str]
"""A version's number, and one path that it wrote."""


class Rules:
    """How to read the versions of one kind of item."""

    life: str | None = None
    """The path that says whether the item is there, which is all that its creation is taken to write."""
    gone: Any = None
    """The value at `life` once the creation is taken back."""
    marks_whole = False
    """Whether a mark also takes back the paths that the undo did not change, unless it ends in `IN_PART`."""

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

    def keeps(self, later: set[str], path: str, creation: bool, version: Version) -> bool:
        """Whether someone else's later `version`, to these paths, keeps a write to `path` from being undone."""
        return creation or path in later

    def has_entries(self, path: str, value: Any) -> bool:
        """Whether this value goes back entry by entry."""
        return False

    def emptied(self, path: str, empty: Any) -> Any:
        """What the path holds once it has no entries."""
        return empty


@dataclass
class Decision:
    history: Sequence[Version]
    taken: set[_Write] = field(default_factory=set)
    values: dict[str, Any] = field(default_factory=dict)
    """The new value at each path that changes."""
    sources: dict[str, int | None] = field(default_factory=dict)
    """The version that each of `values` is from, if any."""
    mixes: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    """For each of `values` that no version holds, the version and the position that each entry is from."""
    partial: set[int] = field(default_factory=set)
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
        return tuple(f"{public_id}@{v.version}{IN_PART * (v.version in self.partial)}" for v in self.versions)


def decide(
    rules: Rules, history: Sequence[Version], chosen: Callable[[Version], bool], *, force: bool = False
) -> Decision:
    """`history` is all of one item's versions, oldest first. `force` also takes back the writes that are in the way."""
    replay = _Replay(rules, history)
    standing = replay.standing(set())
    others = [v for v in history if standing[v.version] and not (chosen(v) or rules.routine(v) or _is_undo(v))]
    decision, blocked = Decision(history), {}
    for version in filter(chosen, history):
        later = [other for other in others if other.version > version.version]
        for path in standing[version.version]:
            keepers = (v for v in later if _keeps(rules, standing[v.version], path, version.version == 1, v))
            if not force and (keeper := next(keepers, None)):
                blocked[version.version, path] = keeper
            else:
                in_the_way = [v for v in later if path in standing[v.version] and path not in replay.itemised]
                decision.taken |= {(each.version, path) for each in (version, *in_the_way)}
    for routine in filter(rules.routine, history):
        for path in {path for number, path in decision.taken if number < routine.version}:
            resting = rules.resting_on(path, routine, standing[routine.version])
            decision.taken |= {(routine.version, each) for each in resting}
    _work_out(replay, decision)
    for (number, path), keeper in blocked.items():
        if path not in replay.itemised and replay.value(number - 1, path) != replay.value(history[-1].version, path):
            decision.kept.setdefault(_field(path), keeper)
    if rules.marks_whole:
        decision.partial = {
            n for n, _ in decision.taken if any((n, path) not in decision.taken for path in standing[n])
        }
    return decision


def entries_of(value: Any) -> list[tuple[str, Any]]:
    """Those of a list are named by their values."""
    if isinstance(value, dict):
        return list(value.items())
    return [(json.dumps(item, sort_keys=True), item) for item in value or ()]


def collected(entries: Sequence[tuple[str, Any]], like: Any) -> Any:
    return dict(entries) if isinstance(like, dict) else [item for _, item in entries]


def _field(path: str) -> str:
    return path.partition(_ENTRY)[0]


def _keeps(rules: Rules, written: set[str], path: str, creation: bool, version: Version) -> bool:
    fields = set(map(_field, written))
    if _ENTRY in path:
        return path in written or rules.keeps(fields - {_field(path)}, _field(path), creation, version)
    return rules.keeps(fields, path, creation, version)


def _work_out(replay: "_Replay", decision: Decision) -> None:
    outcome, now = replay.outcome(decision.taken), decision.history[-1].version
    for path in set(map(_field, outcome)):
        source, mix = outcome.get(path), None
        if path in replay.itemised:
            source, value, mix = replay.mixed(path, outcome)
        else:
            value = replay.value(source, path)
        if value != replay.value(now, path):
            decision.sources[path], decision.values[path] = source, value
            if mix is not None:
                decision.mixes[path] = mix


def _is_undo(version: Version) -> bool:
    return version.action.endswith(UNDONE)


def _marked(version: Version) -> dict[int, bool]:
    """The versions that an undo took back, each with whether it took all of it."""
    marks = [mark.rpartition("@")[2] for mark in version.derived_from] if _is_undo(version) else []
    return {int(mark.removesuffix(IN_PART)): not mark.endswith(IN_PART) for mark in marks}


class _Replay:
    def __init__(self, rules: Rules, history: Sequence[Version]) -> None:
        self._rules = rules
        self._versions = {version.version: version for version in history}
        self._entries: dict[tuple[int, str], dict[str, tuple[int, Any]]] = {}
        self._paths: dict[int, set[str]] = {}
        for number, version in self._versions.items():
            created = {rules.life} if number == 1 and rules.life else None
            self._paths[number] = created or rules.paths(version, self._versions.get(number - 1))
        self.itemised = set(filter(self._has_entries, set().union(*self._paths.values())))
        for number, version in self._versions.items():
            for path in self._paths[number] & self.itemised:
                self._paths[number] |= {f"{path}{_ENTRY}{name}" for name in self._written(number, path)}
            for earlier, whole in _marked(version).items() if rules.marks_whole else ():
                if whole and not rules.routine(self._versions[earlier]):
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

    def outcome(self, taken: Collection[_Write]) -> dict[str, int | None]:
        """For each path in `taken`, the version whose value it is left with."""
        standing = self.standing(taken)
        newest_first = [number for number in standing if not _is_undo(self._versions[number])]
        found = {}
        for path in {path for _, path in taken}:
            first = 1 if self._rules.life not in (None, path) else None
            found[path] = next((number for number in newest_first if path in standing[number]), first)
        return found

    def mixed(self, path: str, outcome: dict[str, int | None]) -> tuple[int | None, Any, list[tuple[int, int]] | None]:
        """A field's new value, with the version that holds it, or else with where each of its entries is from."""
        now = max(self._versions)
        sources: dict[str, int | None] = dict.fromkeys(self._held(now, path), now)
        sources |= {each.partition(_ENTRY)[2]: n for each, n in outcome.items() if each.startswith(path + _ENTRY)}
        left = {name: number for name, number in sorted(sources.items()) if number and name in self._held(number, path)}
        order = self._held(outcome.get(path, now), path)
        names = sorted(
            left, key=lambda name: (name not in order, (order.get(name) or self._held(left[name], path)[name])[0])
        )
        like = next(value for number in self._versions if (value := self.value(number, path)) is not None)
        value = collected([(name, self._held(left[name], path)[name][1]) for name in names], like)
        value = value or self._rules.emptied(path, value)
        if holder := next((number for number in reversed(self._versions) if self.value(number, path) == value), None):
            return holder, value, None
        return None, value, [(left[name], self._held(left[name], path)[name][0]) for name in names]

    def value(self, number: int | None, path: str) -> Any:
        field, is_entry, name = path.partition(_ENTRY)
        if is_entry:
            return self._held(number, field).get(name, (0,))[1:]
        return self._rules.value(self._versions[number].state, path) if number else self._rules.gone

    def _held(self, number: int | None, path: str) -> dict[str, tuple[int, Any]]:
        """Each entry's position and value, by its name."""
        if number and (number, path) not in self._entries:
            entries = enumerate(entries_of(self.value(number, path)))
            self._entries[number, path] = {name: (position, item) for position, (name, item) in entries}
        return self._entries[number, path] if number else {}

    def _written(self, number: int, path: str) -> set[str]:
        old, new = self._held(number - 1, path), self._held(number, path)
        return {name for name in old | new if old.get(name, (0,))[1:] != new.get(name, (0,))[1:]}

    def _has_entries(self, path: str) -> bool:
        """Not if it has held anything else, or if housekeeping has respelt its entries, as a change of type does."""
        values = [value for number in self._versions if (value := self.value(number, path)) is not None]
        if not values or not all(self._rules.has_entries(path, value) for value in values):
            return False
        routine = (
            n for n, version in self._versions.items() if path in self._paths[n] and self._rules.routine(version)
        )
        sets = ((self._held(n - 1, path).keys(), self._held(n, path).keys()) for n in routine)
        return not any(old - new and new - old for old, new in sets)
