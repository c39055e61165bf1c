"""What every system is given and how it is timed. The peers' environments import this, so it needs no library."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

LIMIT = 10
MODEL = "all-MiniLM-L6-v2"
DIMENSIONS = 384

T = TypeVar("T")


@dataclass(frozen=True)
class Turn:
    content: str
    thread: str
    speaker: str
    observed_at: str


@dataclass(frozen=True)
class Talk:
    """A conversation as a system sees it: without the evidence. No name is the start of another."""

    name: str
    turns: list[Turn]
    questions: list[str]


@dataclass(frozen=True)
class Place:
    """Where one system runs. The database and the folder are empty, and its own."""

    database_url: str
    superuser_url: str
    embeddings_url: str
    folder: Path
    environments: Path


@dataclass(frozen=True)
class Answer:
    texts: list[str]
    seconds: float


class System(Protocol):
    def store(self, talks: Sequence[Talk]) -> None:
        """Return once every turn can be found by its vector."""

    def recall(self, name: str, question: str) -> list[str]:
        """The texts of the best `LIMIT` turns of that talk."""


class Timed(Protocol):
    def store(self, talks: Sequence[Talk]) -> float: ...

    def ask(self, talks: Sequence[Talk]) -> list[Answer]: ...


class Stopwatch:
    """Times a system where its caller stands: from the call until the texts are in hand."""

    def __init__(self, system: System) -> None:
        self._system = system

    def store(self, talks: Sequence[Talk]) -> float:
        start = time.perf_counter()
        self._system.store(talks)
        return time.perf_counter() - start

    def ask(self, talks: Sequence[Talk]) -> list[Answer]:
        return [self._ask(talk.name, question) for talk in talks for question in talk.questions]

    def _ask(self, name: str, question: str) -> Answer:
        start = time.perf_counter()
        texts = self._system.recall(name, question)
        return Answer(texts, time.perf_counter() - start)


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
