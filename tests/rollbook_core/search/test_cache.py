"""Each process's copies of partitions, against the search that reads PostgreSQL every time."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.db import transaction
from django.test import override_settings
from django.utils import timezone
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from memory_app.models import Memory
from rollbook_core.search import terms
from rollbook_core.search.cache import COPIES
from tests.cast import Team
from tests.scripted import ScriptedProvider
from tests.served import CHECKOUT

WORDS = ["tea", "rice", "chess", "opera", "trains", "mangoes"]
SCOPES = ["/shared/a", "/shared/b"]


class Process:
    def __init__(self, stack, **variables):
        environment = os.environ | {"DJANGO_SETTINGS_MODULE": "rollbook.settings", **variables}
        command = [sys.executable, "-m", "tests.rollbook_core.search.caller"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = stack.enter_context(subprocess.Popen(command, env=environment, cwd=CHECKOUT, **pipes))

    def __call__(self, api, method, path, body=None):
        print(json.dumps([api.key, method, path, body]), file=self._process.stdin, flush=True)
        status, answer = json.loads(self._process.stdout.readline())
        assert status < 300, answer
        return answer


def here(api, method, path, body=None):
    response = api.send(method, path, body)
    assert response.status_code < 300, response.content
    return response.json() if response.content else None


@pytest.fixture(scope="module")
def processes(database):
    """Three that keep copies, and the provider whose vectors they all get."""
    with ExitStack() as stack:
        provider = stack.enter_context(ScriptedProvider())
        stack.enter_context(override_settings(ALLOWED_PRIVATE_HOSTS=[provider.host]))
        variables = {"ROLLBOOK_ALLOWED_PRIVATE_HOSTS": provider.host, "ROLLBOOK_ALLOWED_HOSTS": "*"}
        yield provider, [here, Process(stack, **variables), Process(stack, **variables)]


class World:
    """A tenant, and what its reader should be served."""

    def __init__(self, provider):
        self.team = Team()
        provider.serve(self.team, "embedding", dimensions=32)
        self.reader, self.granted = self.team.agent("reader", read=SCOPES), SCOPES
        self.live, self.forgotten, self.count, self.any_expired = {}, {}, 0, False

    def step(self, call, action, number, word):
        admin, scope = self.team.admin, SCOPES[number % 2]
        chosen = sorted(self.live)[number % len(self.live)] if self.live else None
        self.count += 1
        text = f"Note {self.count} is about {word}"
        if action == "grant":
            self.granted = [SCOPES, SCOPES[:1], SCOPES[1:]][number % 3]
            call(admin, "PATCH", "/agents/reader", {"scopes": [{"path": p, "access": "read"} for p in self.granted]})
        elif action == "restore" and self.forgotten:
            id, self.live[id] = self.forgotten.popitem()
            call(admin, "POST", f"/memories/{id}/restore", {})
        elif action in ("remember", "restore") or chosen is None:
            body = {"content": text, "scope": scope, "thread": "call" if number % 3 else None}
            self.live[call(admin, "POST", "/memories", body)["id"]] = (text, scope)
        elif action in ("edit", "move"):
            self.live[chosen] = (text, self.live[chosen][1]) if action == "edit" else (self.live[chosen][0], scope)
            call(admin, "PATCH", f"/memories/{chosen}", dict(zip(("content", "scope"), self.live[chosen], strict=True)))
        elif action == "forget":
            call(admin, "DELETE", f"/memories/{chosen}")
            self.forgotten[chosen] = self.live.pop(chosen)
        elif action == "expire":
            self.any_expired = True
            # As when its time comes: nothing is written to the index.
            with self.team.transaction():
                Memory.objects.filter(public_id=chosen).update(expires_at=timezone.now() - timedelta(seconds=1))
            del self.live[chosen]
        else:
            call(admin, "POST", "/erasures", {"memories": [chosen], "reason": "She asked."})
            self.team.run_jobs()
            del self.live[chosen]

    def served(self, call, word):
        answer = call(self.reader, "POST", "/memories/recall", {"query": f"about {word}", "limit": 100})
        return {(hit["id"], hit["content"]): hit["score"] for hit in answer["results"]}

    def readable(self):
        return {(id, text) for id, (text, scope) in self.live.items() if scope in self.granted}


ACTIONS = ["remember"] * 4 + ["edit", "move", "forget", "restore", "expire", "erase", "grant"]
STEP = st.tuples(*map(st.sampled_from, (range(2), range(3), range(3), ACTIONS, range(12), WORDS)))


@pytest.mark.slow
@hypothesis_settings(max_examples=4, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(STEP, min_size=25, max_size=30))
def test_every_process_serves_at_once_what_the_uncached_search_does(processes, steps):
    provider, calls = processes
    worlds = [World(provider), World(provider)]
    for tenant, writer, reader, action, number, word in steps:
        world = worlds[tenant]
        world.step(calls[writer], action, number, word)
        cached = world.served(calls[reader], word)
        with override_settings(SEARCH_CACHE_BYTES=0):
            uncached = world.served(here, word)
        assert cached.keys() == uncached.keys() == world.readable()
        # Until the sweep, an expired memory still counts towards a copy's mean vector.
        assert world.any_expired or cached == pytest.approx(uncached, abs=1e-3)


def test_a_copy_made_in_a_transaction_that_is_rolled_back_is_not_believed(team):
    admin = team.admin
    kept = admin.remember("Lan likes tea")
    with team.transaction():
        admin.patch(f"/memories/{kept['id']}", {"content": "Lan plays chess"})
        assert admin.recall("chess", min_relevance=0.35) == ["Lan plays chess"]
        transaction.set_rollback(True)
    admin.remember("The office closes at six")

    assert (admin.recall("chess", min_relevance=0.35), admin.recall("tea")[0]) == ([], "Lan likes tea")


def test_the_copies_stay_under_their_cap_and_a_larger_search_goes_past_them(agent, settings):
    settings.SEARCH_CACHE_BYTES = 60_000
    scopes = [f"/shared/{n}" for n in range(20)]
    agent.post("/memories/batch", {"memories": [{"content": f"Tea {scope}", "scope": scope} for scope in scopes]})

    for scope in scopes:
        assert agent.recall("tea", scopes=[scope]) == [f"Tea {scope}"]
        assert 0 < COPIES.size <= 60_000
    assert len(agent.recall("tea", limit=50)) == 20
    assert COPIES.size <= 60_000


def test_what_no_search_has_used_for_a_while_is_dropped_with_the_words_that_were_seen(agent):
    agent.remember("Okonkwo has diabetes")
    agent.recall("Okonkwo")

    COPIES.sweep()
    assert COPIES.size > 0
    COPIES.sweep()

    assert (COPIES.size, terms._known_word.cache_info().currsize) == (0, 0)
    assert agent.recall("Okonkwo") == ["Okonkwo has diabetes"]
