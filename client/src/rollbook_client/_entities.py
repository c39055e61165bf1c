"""Records, and proposals to change them."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, Unpack

from rollbook_client._errors import Invalid, StaleVersion
from rollbook_client._options import EntityChange, EntitySelection
from rollbook_client._requests import Plan, backoff, given, segment
from rollbook_client._running import Listing, Resource, Runner, operation, paged
from rollbook_client.types import Entity, EntityHit, Proposal, Results


def record_path(reference: str) -> str:
    type, slash, key = reference.partition("/")
    if not slash:
        raise Invalid(f"{reference!r} names no record. Write it as type/key, such as customer/acme.")
    return f"entities/{segment(type)}/{segment(key)}"


class Entities(Resource[Runner]):
    """A record is named by its `reference`, such as `customer/acme`."""

    @operation
    def create(
        self,
        type: str,
        name: str,
        *,
        key: str | None = None,
        attributes: Mapping[str, Any] | None = None,
        aliases: Sequence[str] | None = None,
        source: str | None = None,
        namesake: bool = False,
    ) -> Plan[Entity]:
        """Create a record. A taken key or unique value raises `Conflict`. A `namesake` gets a key of its own."""
        body = {"type": type, "name": name, "key": key, "attributes": attributes, "aliases": aliases, "source": source}
        return Entity.model_validate(
            (yield from self._call("POST", "entities", given(body, namesake=namesake or None)))
        )

    @operation
    def put(
        self, reference: str, *, version: int | None = None, override: str | None = None, **change: Unpack[EntityChange]
    ) -> Plan[Entity]:
        """Create the record with this key, which takes a `name`, or change it if it exists."""
        answer = yield from self._call("PUT", record_path(reference), given(change, override=override), version=version)
        return Entity.model_validate(answer)

    @operation
    def get(self, reference: str, *, as_of: datetime | None = None) -> Plan[Entity]:
        """Read a record, now or as it was."""
        return Entity.model_validate((yield from self._call("GET", record_path(reference), params={"as_of": as_of})))

    @operation
    def update(
        self, reference: str, *, version: int | None = None, override: str | None = None, **change: Unpack[EntityChange]
    ) -> Plan[Entity]:
        """Change a record that you own. With `version`, only if it is still at that one."""
        answer = yield from self._call(
            "PATCH", record_path(reference), given(change, override=override), version=version
        )
        return Entity.model_validate(answer)

    @operation
    def modify(self, reference: str, change: Callable[[Entity], EntityChange], *, attempts: int = 10) -> Plan[Entity]:
        """Update a record with what `change` makes of it, and start again if someone else wrote in between."""
        attempt = 0
        while True:
            seen = Entity.model_validate((yield from self._call("GET", record_path(reference))))
            try:
                answer = yield from self._call(
                    "PATCH", record_path(reference), given(change(seen)), version=seen.version
                )
                return Entity.model_validate(answer)
            except StaleVersion:
                if (attempt := attempt + 1) >= attempts:
                    raise
            yield backoff(attempt, first=0.05)

    @operation
    def propose(self, reference: str, **change: Unpack[EntityChange]) -> Plan[Proposal]:
        """Ask a record's owner for a change."""
        return Proposal.model_validate(
            (yield from self._call("POST", f"{record_path(reference)}/proposals", given(change)))
        )

    @operation
    def transfer(self, reference: str, owner: str) -> Plan[Entity]:
        """Hand a record to another agent, or to a member by email."""
        return Entity.model_validate(
            (yield from self._call("POST", f"{record_path(reference)}/transfer", {"owner": owner}))
        )

    @operation
    def search(
        self,
        query: str | None = None,
        *,
        limit: int | None = None,
        min_relevance: float = 0,
        **selection: Unpack[EntitySelection],
    ) -> Plan[Results[EntityHit]]:
        """Find records by name, alias, value and meaning."""
        body = given(selection, query=query, limit=limit, min_relevance=min_relevance)
        return Results(EntityHit, (yield from self._call("POST", "entities/search", body)))

    @paged
    def list(
        self,
        *,
        search: str | None = None,
        sort: str | None = None,
        language: str | None = None,
        **selection: Unpack[EntitySelection],
    ) -> Listing[Entity]:
        """The records, newest first unless sorted otherwise. `search` keeps those that hold each of its words."""
        wanted = selection.get("filter")
        text = json.dumps(wanted, default=lambda day: day.isoformat()) if wanted else None
        return Listing(
            Entity, "entities", {**selection, "filter": text, "search": search, "sort": sort, "language": language}
        )


class Proposals(Resource[Runner]):
    @paged
    def list(
        self,
        *,
        status: str | None = None,
        owner: str | None = None,
        proposer: str | None = None,
        entity: str | None = None,
    ) -> Listing[Proposal]:
        """The proposals, newest first."""
        params = {"status": status, "owner": owner, "proposer": proposer, "entity": entity}
        return Listing(Proposal, "proposals", params)

    @operation
    def accept(self, id: str, *, force: bool = False) -> Plan[Proposal]:
        """Make the change, as the owner. Without `force`, one that a later write has overtaken raises `Conflict`."""
        return (yield from self._decide(id, "accept", force=force))

    @operation
    def reject(self, id: str, *, reason: str | None = None) -> Plan[Proposal]:
        """Turn it down, as the owner."""
        return (yield from self._decide(id, "reject", reason=reason))

    @operation
    def withdraw(self, id: str) -> Plan[Proposal]:
        """Take back a proposal of your own."""
        return (yield from self._decide(id, "withdraw"))

    def _decide(self, id: str, verb: str, **body: Any) -> Plan[Proposal]:
        return Proposal.model_validate((yield from self._call("POST", f"proposals/{segment(id)}/{verb}", given(body))))
