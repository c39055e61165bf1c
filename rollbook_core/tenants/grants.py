"""What an actor may read and write."""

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

    @classmethod
    def everything(cls, access: str) -> "Grants":
        return cls((ScopeGrant(ROOT, access),), (TypeGrant(EVERY_TYPE, access),), None)

    @property
    def readable(self) -> list[str]:
        return [grant.path for grant in self.scopes]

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
