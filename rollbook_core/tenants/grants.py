"""What an actor may read and write."""

from collections.abc import Iterable
from dataclasses import dataclass

from rollbook_core.base.errors import Forbidden
from rollbook_core.tenants.scopes import ROOT, covers, overlap

READ = "read"
WRITE = "write"
EVERY_TYPE = "*"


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
        scopes = (
            ScopeGrant(path, _lesser(mine.access, theirs.access))
            for mine in self.scopes
            for theirs in held.scopes
            for path in overlap([mine.path], [theirs.path])
        )
        types = (
            TypeGrant(theirs.type if mine.type == EVERY_TYPE else mine.type, _lesser(mine.access, theirs.access))
            for mine in self.entity_types
            for theirs in held.entity_types
            if mine.type == theirs.type or EVERY_TYPE in (mine.type, theirs.type)
        )
        return Grants(
            tuple(dict.fromkeys(scopes)),
            tuple(dict.fromkeys(types)),
            _common(self.collections, held.collections),
            _common(self.records, held.records),
        )

    @property
    def readable(self) -> list[str]:
        return list(dict.fromkeys(grant.path for grant in self.scopes))

    @property
    def writable(self) -> list[str]:
        return [grant.path for grant in self.scopes if grant.access == WRITE]

    def can_read(self, scope: str) -> bool:
        return any(covers(path, scope) for path in self.readable)

    def can_write(self, scope: str) -> bool:
        return any(covers(path, scope) for path in self.writable)

    def require_write(self, scope: str, *, target: str = "") -> None:
        if not self.can_write(scope):
            allowed = f"You may write in {', '.join(self.writable)}." if self.writable else "You may only read."
            raise Forbidden(f"You have no write grant on {scope}. {allowed} An admin can grant more.", target=target)

    def readable_within(self, scopes: list[str] | None) -> list[str]:
        """The part of these scopes that may be read; without any, all that may be read."""
        for scope in scopes or ():
            if not overlap([scope], self.readable):
                allowed = ", ".join(self.readable) or "no scope"
                raise Forbidden(f"You have no grant on {scope}. You may read {allowed}. An admin can grant more.")
        return self.readable if scopes is None else overlap(scopes, self.readable)

    def can_read_type(self, name: str) -> bool:
        return any(grant.type in (name, EVERY_TYPE) for grant in self.entity_types)

    def can_write_type(self, name: str) -> bool:
        return any(grant.type in (name, EVERY_TYPE) and grant.access == WRITE for grant in self.entity_types)


def _lesser(access: str, other: str) -> str:
    return access if access == other else READ


def _common(these: tuple[str, ...] | None, those: tuple[str, ...] | None) -> tuple[str, ...] | None:
    if these is None or those is None:
        return those if these is None else these
    return tuple(each for each in these if each in those)
