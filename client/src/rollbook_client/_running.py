"""Running plans. A method is written once, as a plan, and blocks or is awaited according to its client."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from dataclasses import dataclass
from functools import update_wrapper
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

import httpx2
from pydantic import BaseModel

from rollbook_client._requests import Api, Outcome, Plan, Step

P = ParamSpec("P")
T = TypeVar("T")
Item = TypeVar("Item", bound=BaseModel)

# Idle connections are dropped before a server would, so that no write meets one that is just closing.
_LIMITS = httpx2.Limits(max_connections=100, keepalive_expiry=1)


@dataclass(frozen=True)
class Listing(Generic[Item]):
    kind: type[Item]
    path: str
    params: Mapping[str, Any]

    def page(self, api: Api, cursor: str | None) -> Plan[tuple[list[Item], str | None]]:
        page = yield from api.call("GET", self.path, params={"limit": 100, **self.params, "cursor": cursor})
        return [self.kind.model_validate(each) for each in page["results"]], next_cursor(page)


def next_cursor(page: Mapping[str, Any]) -> str | None:
    """Only the cursor is taken: behind a proxy the link may name another host, which must not get the key."""
    return httpx2.URL(page["next"]).params["cursor"] if page["next"] else None


class Blocking:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.http = httpx2.Client(limits=_LIMITS)

    def run(self, plan: Plan[T]) -> T:
        try:
            step = next(plan)
            while True:
                step = plan.send(self._take(step))
        except StopIteration as end:
            result: T = end.value
            return result

    def _take(self, step: Step) -> Outcome:
        if not isinstance(step, httpx2.Request):
            time.sleep(step)
            return None
        try:
            return self.http.send(step)
        except httpx2.RequestError as failure:
            return failure

    def iterate(self, listing: Listing[Item]) -> Iterator[Item]:
        cursor = None
        while True:
            items, cursor = self.run(listing.page(self.api, cursor))
            yield from items
            if not cursor:
                return


class Awaiting:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.http = httpx2.AsyncClient(limits=_LIMITS)

    async def run(self, plan: Plan[T]) -> T:
        try:
            step = next(plan)
            while True:
                step = plan.send(await self._take(step))
        except StopIteration as end:
            result: T = end.value
            return result

    async def _take(self, step: Step) -> Outcome:
        if not isinstance(step, httpx2.Request):
            await asyncio.sleep(step)
            return None
        try:
            return await self.http.send(step)
        except httpx2.RequestError as failure:
            return failure

    async def iterate(self, listing: Listing[Item]) -> AsyncIterator[Item]:
        cursor = None
        while True:
            items, cursor = await self.run(listing.page(self.api, cursor))
            for item in items:
                yield item
            if not cursor:
                return


Runner = TypeVar("Runner", bound=Blocking | Awaiting)


class Resource(Generic[Runner]):
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._call = runner.api.call

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Frameworks copy what they are given, and a pool of connections can only be shared."""
        return self


class operation(Generic[P, T]):
    """Makes a plan a method."""

    def __init__(self, plan: Callable[Concatenate[Any, P], Plan[T]]) -> None:
        self._plan = plan

    @overload
    def __get__(self, resource: Resource[Blocking], owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, resource: Resource[Awaiting], owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, resource: Any, owner: type) -> Any:
        if resource is None:
            return self._plan
        plan, runner = self._plan.__get__(resource), resource._runner

        def blocking(*args: Any, **kwargs: Any) -> Any:
            return runner.run(plan(*args, **kwargs))

        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            return await runner.run(plan(*args, **kwargs))

        return update_wrapper(blocking if isinstance(runner, Blocking) else awaiting, plan)


class paged(Generic[P, Item]):
    """Makes a listing a method that fetches pages as they are needed."""

    def __init__(self, listing: Callable[Concatenate[Any, P], Listing[Item]]) -> None:
        self._listing = listing

    @overload
    def __get__(self, resource: Resource[Blocking], owner: type) -> Callable[P, Iterator[Item]]: ...
    @overload
    def __get__(self, resource: Resource[Awaiting], owner: type) -> Callable[P, AsyncIterator[Item]]: ...
    def __get__(self, resource: Any, owner: type) -> Any:
        if resource is None:
            return self._listing
        listing = self._listing.__get__(resource)
        return update_wrapper(lambda *args, **kwargs: resource._runner.iterate(listing(*args, **kwargs)), listing)
