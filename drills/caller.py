"""A careful client of the API: it takes the servers in turn, and tries again whenever it may."""

import itertools
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import httpx2

from drills.expectations import PATIENCE_SECONDS, Failure, expect

NO_ANSWER = "no answer"
# Sooner than Retry-After asks, so that an outage meets many requests.
PAUSE_SECONDS = 0.5

http = httpx2.Client(timeout=60, trust_env=False, limits=httpx2.Limits(max_keepalive_connections=0))


class Caller:
    """`setbacks` counts why it had to try again: the code of a 503, or NO_ANSWER."""

    def __init__(self, urls: Sequence[str], api_key: str) -> None:
        self.api_key = api_key
        self.setbacks = Counter[str]()
        self._urls = itertools.cycle(urls)

    def at(self, url: str) -> "Caller":
        """The same agent, on one server only."""
        return Caller([url], self.api_key)

    def send(self, method: str, path: str, *, once: str | None = None, **options: Any) -> httpx2.Response:
        """`once` is the Idempotency-Key."""
        headers = {"X-Api-Key": self.api_key} | ({"Idempotency-Key": once} if once else {})
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                response = http.request(method, f"{next(self._urls)}/api/v1{path}", headers=headers, **options)
            except httpx2.TransportError:
                self.setbacks[NO_ANSWER] += 1
            else:
                if response.is_success:
                    return response
                may_retry = response.status_code in (429, 503) and "Retry-After" in response.headers
                expect(may_retry, f"{method} {path} answered {response.status_code}: {response.text[:300]}")
                if response.status_code == 503:
                    self.setbacks[response.json()["code"]] += 1
            time.sleep(PAUSE_SECONDS)
        raise Failure(f"{method} {path} was not served in {PATIENCE_SECONDS} s.")

    def get(self, path: str, **query: Any) -> Any:
        return self.send("GET", path, params=query).json()

    def post(self, path: str, **options: Any) -> Any:
        return self.send("POST", path, **options).json()

    def all(self, path: str, **query: Any) -> list[Any]:
        page = self.get(path, limit=500, **query)
        while link := page.get("next"):
            more = self.get(path, **httpx2.URL(link).params)
            page = more | {"results": page["results"] + more["results"]}
        return list(page["results"])
