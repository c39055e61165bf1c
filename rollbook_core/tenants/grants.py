"""What an actor may read and write.

Grants add up. An exception is the one way to take away: at its scope or type, the wider grants no longer count.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import Q

from rollbook_core.base.errors import Forbidden
from rollbook_core.tenants.scopes import ROOT, covers, overlap, within

READ = "read"
WRITE = "write"
READ_ONLY = "read_only"
NONE = "none"
EXCEPTIONS = (READ_ONLY, NONE)
ACCESSES = (READ, WRITE, *EXCEPTIONS)
EVERY_TYPE = "*"

_LEVELS = {NONE: 0, READ: 1, READ_ONLY: 1, WRITE: 2}


@dataclass(frozen=True)
class ScopeGrant:
    path: str
    access: str


@dataclass(frozen=True)
class TypeGrant:
    type: str
    access: str


@dataclass(frozen=True)
class Grants:
    scopes: tuple[ScopeGrant, ...] = ()
    entity_types: tuple[TypeGrant, ...] = ()
    collections: tuple[str, ...] | None = ()
    """Names beside the shared collections; None stands for all."""
    records: tuple[str, ...] | None = None
    """The ids of the only records that are reached, with what is about them; None if there is no such limit."""

    @classmethod
    def everything(cls, access: str) -> "Grants":
        return cls((ScopeGrant(ROOT, access),), (TypeGrant(EVERY_TYPE, access),), None)

    @classmethod
    def from_json(
        cls, scopes: Iterable[dict[str, str]], entity_types: Iterable[dict[str, str]], collections: Iterable[str]
    ) -> "Grants":
        return cls(
            tuple(ScopeGrant(**grant) for grant in scopes),
            tuple(TypeGrant(**grant) for grant in entity_types),
            tuple(collections),
        )

    def within(self, held: "Grants") -> "Grants":
        """What is left of these grants, in their order, for someone who holds only `held`."""
        scopes = _shared(self._by_path, held._by_path)
        types = _shared(self._by_type, held._by_type)
        return Grants(
            tuple(ScopeGrant(*grant) for grant in scopes),
            tuple(TypeGrant(name[1:] or EVERY_TYPE, access) for name, access in types),
            _common(self.collections, held.collections),
            _common(self.records, held.records),
        )

    @property
    def _by_path(self) -> "_Rules":
        return [(grant.path, grant.access) for grant in self.scopes]

    @property
    def _by_type(self) -> "_Rules":
        return [(_as_path(grant.type), grant.access) for grant in self.entity_types]

    @property
    def readable(self) -> list[str]:
        """Exceptions may lie below these, so a query of them needs `apart_from_exceptions` too."""
        return list(dict.fromkeys(grant.path for grant in self.scopes if grant.access != NONE))

    @property
    def writable(self) -> list[str]:
        return [grant.path for grant in self.scopes if grant.access == WRITE]

    def apart_from_exceptions(self, column: str, access: str = READ, *, prefix: str = "") -> Q:
        """Leaves out the rows whose scope, in `column` after `prefix`, an exception closes to that access."""
        granted, found = self.readable if access == READ else self.writable, Q()
        for path in (each.path for each in self.scopes if each.access in ((NONE,) if access == READ else EXCEPTIONS)):
            reopened = [prefix + each for each in granted if covers(path, each)]
            found &= ~within(column, [prefix + path]) | within(column, reopened)
        return found

    def can_read(self, scope: str) -> bool:
        return _access(self._by_path, scope) != NONE

    def can_write(self, scope: str) -> bool:
        return _access(self._by_path, scope) == WRITE

    def require_write(self, scope: str, *, target: str = "") -> None:
        if not self.can_write(scope):
            allowed = f"You may write in {', '.join(self.writable)}." if self.writable else "You may only read."
            allowed = "An exception closes it." if any(covers(path, scope) for path in self.writable) else allowed
            raise Forbidden(f"You have no write grant on {scope}. {allowed} An admin can grant more.", target=target)

    def readable_within(self, scopes: list[str] | None) -> list[str]:
        """The part of these scopes that may be read; without any, all that may be read."""
        for scope in scopes or ():
            if any(covers(path, scope) for path in self.readable) and not self._reads_any_of(scope):
                raise Forbidden(f"You have no grant on {scope}: an exception closes it. An admin can grant more.")
            if not overlap([scope], self.readable):
                allowed = ", ".join(self.readable) or "no scope"
                raise Forbidden(f"You have no grant on {scope}. You may read {allowed}. An admin can grant more.")
        return self.readable if scopes is None else overlap(scopes, self.readable)

    def _reads_any_of(self, scope: str) -> bool:
        return self.can_read(scope) or any(covers(scope, path) for path in self.readable)

    def can_read_type(self, name: str) -> bool:
        return _access(self._by_type, _as_path(name)) != NONE

    def can_write_type(self, name: str) -> bool:
        return _access(self._by_type, _as_path(name)) == WRITE

    def of_readable_types(self, column: str) -> Q:
        """The rows whose type, named in `column`, may be read."""
        every = self.can_read_type(EVERY_TYPE)
        others = [grant.type for grant in self.entity_types if self.can_read_type(grant.type) != every]
        if every:
            return ~Q(**{f"{column}__in": others}) if others else Q()
        return Q(**{f"{column}__in": others})

    def without_effect(self) -> list[ScopeGrant | TypeGrant]:
        """Each `read` under a wider `write`, and each exception that takes nothing away."""
        grants: list[ScopeGrant | TypeGrant] = [*self.scopes, *self.entity_types]
        idle = [*_idle(self._by_path), *_idle(self._by_type)]
        return [grant for grant, is_idle in zip(grants, idle, strict=True) if is_idle]


_Rules = list[tuple[str, str]]
"""Paths, each with its access."""


def _as_path(type_name: str) -> str:
    """Types follow the rules of scopes, with `*` as their root."""
    return ROOT if type_name == EVERY_TYPE else ROOT + type_name


def _access(rules: _Rules, scope: str) -> str:
    over = [(len(path), access) for path, access in rules if covers(path, scope)]
    start = max((depth for depth, access in over if access in EXCEPTIONS), default=0)
    return (NONE, READ, WRITE)[max((_LEVELS[access] for depth, access in over if depth >= start), default=0)]


def _idle(rules: _Rules) -> Iterator[bool]:
    for place, (path, access) in enumerate(rules):
        actual, otherwise = _access(rules, path), _access(rules[:place] + rules[place + 1 :], path)
        yield _LEVELS[actual] > _LEVELS[access] or (access in EXCEPTIONS and actual == otherwise)


def _shared(these: _Rules, those: _Rules) -> _Rules:
    """Rules that give only what both sides give."""

    def least(path: str, *accesses: str) -> str:
        return min(_access(these, path), _access(those, path), *accesses, key=_LEVELS.__getitem__)

    pairs = [
        (path, least(path, a, b)) for mine, a in these for theirs, b in those for path in overlap([mine], [theirs])
    ]
    given = [(path, READ if access == READ_ONLY else access) for path, access in pairs if access != NONE]
    cut = [path for path, access in (*these, *those) if access in EXCEPTIONS and least(path) != WRITE]
    taken = [(path, NONE if least(path) == NONE else READ_ONLY) for path in cut if _access(given, path) != least(path)]
    return list(dict.fromkeys([*given, *taken]))


def _common(these: tuple[str, ...] | None, those: tuple[str, ...] | None) -> tuple[str, ...] | None:
    if these is None or those is None:
        return those if these is None else these
    return tuple(each for each in these if each in those)
