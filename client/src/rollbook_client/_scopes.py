"""Memories, seen through one scope or a slice of several."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Unpack

from pydantic import BaseModel

from rollbook_client._errors import Forbidden, Invalid
from rollbook_client._options import (
    AnyMessage,
    ContextOptions,
    Keep,
    MemoryFields,
    MemorySelection,
    NewFields,
    NewMemory,
    RecallOptions,
    TurnOptions,
)
from rollbook_client._paths import below, covers, join, several
from rollbook_client._requests import Plan, given
from rollbook_client._running import Listing, Resource, Runner, operation, paged
from rollbook_client._sessions import Session, as_drafts
from rollbook_client.types import (
    Context,
    Extraction,
    Memory,
    MemoryHit,
    Remembered,
    Results,
    ScopeInfo,
    SessionInfo,
    Turn,
)


class View(Resource[Runner]):
    """What a scope and a slice have in common."""

    def _looks_in(self, scopes: Sequence[str] | None) -> list[str] | None:
        raise NotImplementedError

    def _lands_in(self, scope: str | None) -> dict[str, str]:
        raise NotImplementedError

    def _at(self, scope: str | None) -> str | None:
        raise NotImplementedError

    def _draft(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        return given(fields) | self._lands_in(fields.get("scope"))

    @operation
    def remember(self, content: str, **fields: Unpack[NewFields]) -> Plan[Remembered]:
        """Store a memory. Repeating one confirms it, and gives the one that is there.

        It replaces the memories in `supersedes`, and any earlier one with the same `fact`.
        """
        answer = yield from self._call("POST", "memories", self._draft({**fields, "content": content}))
        return Remembered.model_validate(answer)

    @operation
    def remember_many(
        self, memories: Iterable[str | NewMemory], **fields: Unpack[MemoryFields]
    ) -> Plan[list[Remembered]]:
        """Store up to 1,000 texts or dicts, all or none. `fields` apply wherever a dict does not set its own."""
        owns = ({"content": each} if isinstance(each, str) else each for each in several("memories", memories))
        drafts = [self._draft({**fields, **own}) for own in owns]
        if not drafts:
            return []
        answer = yield from self._call("POST", "memories/batch", {"memories": drafts}, slow=True)
        return [Remembered.model_validate(each) for each in answer["results"]]

    @operation
    def recall(
        self, query: str, *, scopes: Sequence[str] | None = None, **options: Unpack[RecallOptions]
    ) -> Plan[Results[MemoryHit]]:
        """Find the memories that best answer a query."""
        body = given(options, query=query, scopes=self._looks_in(scopes))
        answer = yield from self._call("POST", "memories/recall", body, slow=options.get("depth") == "deep")
        return Results(MemoryHit, answer)

    @operation
    def context(
        self,
        query: str,
        *,
        session: Session[Any] | str | None = None,
        session_scope: str | None = None,
        scopes: Sequence[str] | None = None,
        **options: Unpack[ContextOptions],
    ) -> Plan[Context]:
        """Build one block for a prompt from records, a session, memories and knowledge.

        A session that is given by its id is looked for where `session(id, scope=session_scope)` would put it.
        """
        body = given(options, query=query, scopes=self._looks_in(scopes))
        if isinstance(session, Session):
            body = given(body, session=session.id, session_scope=session.scope)
        elif session is not None or session_scope is not None:
            body = given(body, session=session, session_scope=self._at(session_scope))
        return Context.model_validate((yield from self._call("POST", "context", body)))


class Slice(View[Runner]):
    """Several scopes read as one. Paths given to it are whole, and must lie within its scopes."""

    def __init__(self, runner: Runner, scopes: list[str], read_only: bool) -> None:
        super().__init__(runner)
        self.scopes = scopes
        self.read_only = read_only

    def _inside(self, scope: str) -> str:
        path = below(None, scope)
        if not any(covers(own, path) for own in self.scopes):
            raise Forbidden(f"{path} is outside this slice, which has {', '.join(self.scopes)}.")
        return path

    def _at(self, scope: str | None) -> str | None:
        return None if scope is None else self._inside(scope)

    def _looks_in(self, scopes: Sequence[str] | None) -> list[str]:
        return self.scopes if scopes is None else [self._inside(scope) for scope in several("scopes", scopes)]

    def _lands_in(self, scope: str | None) -> dict[str, str]:
        if self.read_only:
            raise Forbidden("This slice is read-only. Make it with read_only=False to write through it.")
        if scope is None:
            raise Invalid(f"scope: Say where in the slice this goes: {', '.join(self.scopes)}.")
        return {"scope": self._inside(scope)}


class Scope(View[Runner]):
    """One scope and all below it. Paths given to it count from there."""

    def __init__(self, runner: Runner, path: str | None) -> None:
        super().__init__(runner)
        self._path = path

    def _at(self, scope: str | None) -> str | None:
        return self._path if scope is None else below(self._path, scope)

    def _looks_in(self, scopes: Sequence[str] | None) -> list[str] | None:
        if scopes is None:
            return [self._path] if self._path else None
        return [below(self._path, scope) for scope in several("scopes", scopes)]

    def _lands_in(self, scope: str | None) -> dict[str, str]:
        # From a `root`, unlike a `scope`, analysis may file a memory deeper.
        return given({"root" if scope is None else "scope": self._at(scope)})

    def scope(self, path: str) -> "Scope[Runner]":
        """A view that reads and writes only this scope and those below it."""
        return Scope(self._runner, below(self._path, path))

    def slice(self, scopes: Sequence[str], *, read_only: bool = True) -> Slice[Runner]:
        """A view that reads several scopes as one."""
        return Slice(self._runner, [below(self._path, scope) for scope in several("scopes", scopes)], read_only)

    @operation
    def turn(
        self,
        session: str,
        about: str,
        messages: str | AnyMessage | Iterable[AnyMessage],
        *,
        scope: str | None = None,
        scopes: Sequence[str] | None = None,
        **options: Unpack[TurnOptions],
    ) -> Plan[Turn]:
        """Add what was said since the last call, and get the context for the reply. A string is the user's message.

        `about` is a record such as `customer/mai`. What either side says comes back in its later conversations.
        """
        said: Any = {"role": "user", "content": messages} if isinstance(messages, str) else messages
        drafts = as_drafts([said] if isinstance(said, Mapping | BaseModel) else said)
        body = given(options, session=session, about=about, messages=drafts, scopes=self._looks_in(scopes))
        body = given(body, scope=self._at(about if scope is None and self._path else scope))
        return Turn.model_validate((yield from self._call("POST", "turns", body, slow=len(drafts) > 2)))

    def session(
        self,
        id: str,
        *,
        scope: str | None = None,
        entities: Sequence[str] | None = None,
        ttl_seconds: int | None = None,
        keep: Keep | None = None,
        keep_on_expiry: bool | None = None,
    ) -> Session[Runner]:
        """A conversation, which its first write creates. The options after `scope` go with each write."""
        options = {"entities": entities, "ttl_seconds": ttl_seconds, "keep": keep, "keep_on_expiry": keep_on_expiry}
        return Session(self._runner, id, self._at(scope), given(options))

    @paged
    def sessions(self, *, scope: str | None = None, closed: bool | None = None) -> Listing[SessionInfo]:
        """The live sessions, the last written first."""
        return Listing(SessionInfo, "sessions", {"scope": self._at(scope), "closed": closed})

    @paged
    def memories(
        self,
        *,
        scope: str | None = None,
        category: str | None = None,
        entity: str | None = None,
        author: str | None = None,
        status: str = "active",
    ) -> Listing[Memory]:
        """The memories, newest first."""
        params = {"scope": self._at(scope), "category": category, "entity": entity, "author": author, "status": status}
        return Listing(Memory, "memories", params)

    @operation
    def extract_memories(
        self,
        text: str,
        *,
        store: bool = False,
        scope: str | None = None,
        entities: Sequence[str] | None = None,
        observed_at: datetime | None = None,
        source: str | None = None,
    ) -> Plan[Extraction]:
        """Split a text into facts that stand alone, and with `store` remember them."""
        fields = {"scope": self._at(scope), "entities": entities, "observed_at": observed_at, "source": source}
        answer = yield from self._call("POST", "memories/extract", given(fields, text=text, store=store), slow=True)
        return Extraction.model_validate(answer)

    @operation
    def forget(self, *, dry_run: bool = False, **criteria: Unpack[MemorySelection]) -> Plan[int]:
        """Forget the memories that meet every criterion, and count them. They can be restored."""
        if not given(criteria):
            raise Invalid("Say what to forget: ids, scope, categories, filter or older_than.")
        body = given(criteria, scope=self._at(criteria.get("scope")), dry_run=dry_run)
        return int((yield from self._call("POST", "memories/forget", body, slow=True))["forgotten"])

    @operation
    def tree(self, path: str = "/", *, depth: int = 3) -> Plan[ScopeInfo]:
        """A scope with `depth` levels of those below it. Print it to see them."""
        return (yield from self._branch(path, depth))

    @operation
    def info(self, path: str = "/") -> Plan[ScopeInfo]:
        """A scope's count, categories and dates, with the scopes right below it."""
        return (yield from self._branch(path, 1))

    def _branch(self, path: str, depth: int) -> Plan[ScopeInfo]:
        answer = yield from self._call("GET", "scopes", params={"path": join(self._path, path), "depth": depth})
        return ScopeInfo.model_validate(answer)
