"""The two clients."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, Unpack

from rollbook_client._entities import Entities, Proposals
from rollbook_client._errors import Invalid, Unauthorized
from rollbook_client._knowledge import Knowledge
from rollbook_client._options import MemoryChange
from rollbook_client._paths import several
from rollbook_client._privacy import Privacy
from rollbook_client._requests import Api, Plan, given, segment, wait_for
from rollbook_client._running import Awaiting, Blocking, Runner, operation
from rollbook_client._scopes import Scope
from rollbook_client.types import Identity, Job, Memory

DEFAULT_URL = "http://127.0.0.1:8000"


class Client(Scope[Runner]):
    _runner_type: Callable[[Api], Runner]

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, timeout: float = 30, retries: int = 3
    ) -> None:
        """`url` and `api_key` default to `ROLLBOOK_URL` and `ROLLBOOK_API_KEY`. `timeout` is in seconds a try."""
        url = url or os.environ.get("ROLLBOOK_URL") or DEFAULT_URL
        # An empty key is a mistake, and must not fall back on one that may hold more.
        key = (os.environ.get("ROLLBOOK_API_KEY", "") if api_key is None else api_key).strip()
        if not re.fullmatch(r"[!-~]+", key):
            raise Unauthorized("Give an API key, which begins with rb_: pass api_key, or set ROLLBOOK_API_KEY.")
        if not url.startswith(("http://", "https://")):
            raise Invalid(f"Rollbook's URL begins with http:// or https://, as in {DEFAULT_URL}.")
        self.url = url.rstrip("/").removesuffix("/api/v1")
        super().__init__(self._runner_type(Api(self.url, key, timeout, retries)), None)
        self.entities = Entities(self._runner)
        self.proposals = Proposals(self._runner)
        self.knowledge = Knowledge(self._runner)
        self.privacy = Privacy(self._runner)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"

    @operation
    def me(self) -> Plan[Identity]:
        """Who this key is, and which scopes it holds."""
        return Identity.model_validate((yield from self._call("GET", "me")))

    @operation
    def get(self, id: str) -> Plan[Memory]:
        """Read a memory."""
        return Memory.model_validate((yield from self._call("GET", f"memories/{segment(id)}")))

    @operation
    def update(self, id: str, *, version: int | None = None, **fields: Unpack[MemoryChange]) -> Plan[Memory]:
        """Replace the fields given. With `version`, only if the memory is still at that one."""
        answer = yield from self._call("PATCH", f"memories/{segment(id)}", fields, version=version)
        return Memory.model_validate(answer)

    @operation
    def restore(self, id: str, *, version: int | None = None) -> Plan[Memory]:
        """Bring back a forgotten memory, or an earlier version of one."""
        answer = yield from self._call("POST", f"memories/{segment(id)}/restore", given({"version": version}))
        return Memory.model_validate(answer)

    @operation
    def mark_outdated(self, id: str, *, by: str, outdated: bool = True) -> Plan[Memory]:
        """Supersede a memory by one that is stored already. With `outdated=False`, reject that guess for good."""
        body = {"by": by, "outdated": outdated}
        return Memory.model_validate((yield from self._call("POST", f"memories/{segment(id)}/outdated", body)))

    @operation
    def wait(self, job: Job, *, timeout: float = 300) -> Plan[Job]:
        """Wait until a job is done. One that fails raises `JobFailed`."""

        def read() -> Plan[Job]:
            return Job.model_validate((yield from self._call("GET", f"jobs/{segment(job.id)}")))

        return (yield from wait_for(job, read, timeout))

    @operation
    def narrowed_key(
        self,
        *,
        write: Sequence[str] = (),
        read: Sequence[str] = (),
        entities: Sequence[str] | None = None,
        collections: Sequence[str] | None = None,
        ttl_seconds: int = 3600,
    ) -> Plan[str]:
        """Mint a short-lived key that reaches only these scopes and records, as for one customer's conversation."""
        grants = {"write": write, "read": read}
        scopes = [{"path": path, "access": access} for access in grants for path in several(access, grants[access])]
        body = {"scopes": scopes, "entities": entities, "collections": collections, "ttl_seconds": ttl_seconds}
        return str((yield from self._call("POST", "keys", given(body)))["api_key"])

    @operation
    def request(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | None = None,
        *,
        params: Mapping[str, Any] | None = None,
        slow: bool = False,
    ) -> Plan[Any]:
        """Call any route below `/api/v1`, with the same retries and errors, and give its JSON. `slow` waits longer."""
        return (yield from self._call(method.upper(), path, body, params=params, slow=slow))


class Rollbook(Client[Blocking]):
    """The blocking client. Threads may share one."""

    _runner_type = Blocking

    def close(self) -> None:
        self._runner.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class AsyncRollbook(Client[Awaiting]):
    """The same methods, to be awaited on one event loop."""

    _runner_type = Awaiting

    async def close(self) -> None:
        await self._runner.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()
