"""The rules of a run, with a system that keeps its turns in a dict."""

from contextlib import nullcontext
from itertools import count

import httpx2
import pytest

from benchmarks.locomo import Conversation, Question
from benchmarks.peers.child import PeerFailed
from benchmarks.peers.embeddings import serving
from benchmarks.peers.entrants import Entrant
from benchmarks.peers.measuring import Bench
from benchmarks.peers.trial import Stopwatch
from rollbook_core.providers.local import default_embedder
from rollbook_ops.embedded.postgres import running_postgres
from rollbook_ops.home import Home

pytestmark = pytest.mark.slow

TURN = {"content": "Bo: I keep bees.", "thread": "1", "speaker": "Bo", "observed_at": "2021-01-01T00:00:00+00:00"}
TALK = Conversation("talk", {"D1:1": TURN}, [Question("What does Bo keep?", 4, frozenset({"D1:1"}))])


class Toy:
    def __init__(self, client, alter):
        self.client, self.alter, self.turns = client, alter, {}

    def store(self, talks):
        self.turns |= {talk.name: [turn.content for turn in talk.turns] for talk in talks}

    def recall(self, name, question):
        if name == TALK.scope:
            self.client.post("/embeddings", json={"input": self.alter(question)})
        return self.turns[name]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("peers"))
    with running_postgres(home, durable=False), serving(default_embedder().embed) as embeddings:
        yield Bench(home, embeddings, home.path, [TALK])


def measure(bench, alter):
    started = []

    def start(place):
        started.append(Toy(client, alter))
        return nullcontext(Stopwatch(started[-1]))

    with httpx2.Client(base_url=bench.embeddings.url, trust_env=False) as client:
        return bench.measure(Entrant("toy", "Toy", start)), len(started)


@pytest.mark.parametrize(("alter", "runs"), [(str, 1), (str.upper, 2)])
def test_only_a_system_that_alters_its_texts_is_started_again(bench, alter, runs):
    figures, started = measure(bench, alter)

    assert (figures.recall, figures.misses, started) == (1, 0, runs)


def test_a_system_that_always_waits_for_the_model_gets_no_figures(bench):
    numbers = count()

    with pytest.raises(PeerFailed, match="second run too"):
        measure(bench, lambda question: f"{question} {next(numbers)}")
