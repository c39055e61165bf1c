"""What an admin does for a person who asks for their data, or to be forgotten."""

from collections.abc import Sequence
from typing import Any

from rollbook_client._entities import record_path
from rollbook_client._requests import Plan, given, segment
from rollbook_client._running import Listing, Resource, Runner, operation, paged
from rollbook_client.types import Job, ReviewRow


class Privacy(Resource[Runner]):
    @operation
    def export(self, reference: str) -> Plan[dict[str, Any]]:
        """One person's record, history, memories, conversations and proposals, without anyone else's data."""
        path = f"{record_path(reference)}/export"
        return dict((yield from self._call("GET", path, params={"format": "json"}, slow=True)))

    @operation
    def erase(
        self,
        entity: str | None = None,
        *,
        scope: str | None = None,
        memories: Sequence[str] | None = None,
        sessions: Sequence[str] | None = None,
        documents: Sequence[str] | None = None,
        reason: str | None = None,
        dry_run: bool = False,
    ) -> Plan[Job]:
        """Start an erasure. `wait` for the job, whose result is the certificate."""
        body = {"entity": entity, "scope": scope, "memories": memories, "sessions": sessions, "documents": documents}
        return Job.model_validate(
            (yield from self._call("POST", "erasures", given(body, reason=reason, dry_run=dry_run)))
        )

    @paged
    def to_review(self, erasure: str) -> Listing[ReviewRow]:
        """What the erasure with this job's id has left, with the words in place."""
        return Listing(ReviewRow, f"erasures/{segment(erasure)}/review", {})

    @operation
    def review(
        self, erasure: str, *, strike: Sequence[str] = (), erase: Sequence[str] = (), keep: Sequence[str] = ()
    ) -> Plan[Job]:
        """Decide on listed items, by their ids."""
        body = {"strike": strike, "erase": erase, "keep": keep}
        return Job.model_validate((yield from self._call("POST", f"erasures/{segment(erasure)}/review", body)))

    @operation
    def masking(self) -> Plan[list[str]]:
        """The kinds of secret that the tenant masks."""
        return list((yield from self._call("GET", "masking"))["kinds"])

    @operation
    def mask(self, kinds: Sequence[str] = ("card", "password", "key")) -> Plan[list[str]]:
        """Choose them, also among `iban` and `national_id`. An empty list turns masking off."""
        return list((yield from self._call("PUT", "masking", {"kinds": kinds}))["kinds"])
