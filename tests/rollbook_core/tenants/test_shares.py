import threading
import time
from contextlib import contextmanager

import pytest

from rollbook_core.base.errors import RateLimited
from rollbook_core.tenants import shares
from rollbook_core.tenants.shares import Shares


class Requests:
    """Each stays at work until it is ended."""

    def __init__(self, threads):
        self.shares, self.begun, self._ends = Shares(threads), [], {}

    def send(self, name, tenant, bulk=False):
        end = self._ends[name] = threading.Event()

        def work():
            with self.shares.turn(tenant, bulk=bulk):
                self.begun.append(name)
                end.wait()

        threading.Thread(target=work, daemon=True).start()
        self._settle()

    def end(self, name):
        self._ends.pop(name).set()
        self._settle()

    def _settle(self):
        deadline = time.monotonic() + 10
        while time.monotonic() < deadline:
            working = len([name for name in self.begun if name in self._ends])
            if (len(self.shares._working), len(self.shares._waiting)) == (working, len(self._ends) - working):
                return
            time.sleep(0.001)
        raise AssertionError("The requests did not settle.")


@pytest.fixture
def requests():
    requests = Requests(4)
    yield requests
    for end in requests._ends.values():
        end.set()


def test_one_tenant_never_takes_every_thread_and_the_least_served_goes_next(requests):
    for name in "abcde":
        requests.send(name, tenant=1)
    requests.send("x", tenant=2)
    requests.send("y", tenant=3)
    assert requests.begun == list("abcx")

    for name in "abc":
        requests.end(name)
    assert requests.begun == list("abcxyde")


def test_bulk_writes_go_one_by_one_only_in_company(requests):
    requests.send("a", tenant=1, bulk=True)
    requests.send("b", tenant=1, bulk=True)
    requests.send("other", tenant=2)
    requests.end("other")
    requests.end("a")
    requests.send("c", tenant=1, bulk=True)
    requests.send("small", tenant=1)
    assert requests.begun == ["a", "b", "other", "small"]

    requests.end("b")
    assert requests.begun[-1] == "c"


def test_a_tenant_cannot_fill_the_waiting_room(requests):
    for number in range(3 + 4 * shares.WAITING_ROOM // 2):
        requests.send(number, tenant=1)
    with pytest.raises(RateLimited), requests.shares.turn(1, bulk=False):
        pass
    requests.send("other", tenant=2)
    assert requests.begun[-1] == "other"


def test_routes_and_pages_take_their_turn(team, agent, monkeypatch):
    taken = []

    class Noting(Shares):
        @contextmanager
        def turn(self, tenant, *, bulk):
            with super().turn(tenant, bulk=bulk):
                taken.append((tenant, bulk))
                yield

    monkeypatch.setattr(shares, "_shares", Noting(1))
    agent.get("/me")
    agent.post("/memories/batch", {"memories": [{"content": "One"}]})
    agent.post("/memories", {"unknown": "x" * shares.BULK_BYTES}, 400)
    team.signed_in("viewer").get(f"/t/{team.name}/scopes")
    assert taken == [(team.tenant.id, bulk) for bulk in (False, True, True, False)]
