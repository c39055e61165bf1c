"""One system's run: alone on the machine, in a new process, on a new database of the one PostgreSQL."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import psycopg

from benchmarks.locomo import Conversation
from benchmarks.peers.child import PeerFailed
from benchmarks.peers.embeddings import EmbeddingsServer
from benchmarks.peers.entrants import Entrant
from benchmarks.peers.figures import Figures, evidence_recall, latencies
from benchmarks.peers.trial import Place, Talk, Turn
from rollbook_ops.embedded.postgres import SUPERUSER
from rollbook_ops.home import DATABASE_NAME, DATABASE_OWNER, Home

DATABASE = "trial"

# Pays for lazy imports, connections and prepared statements, with texts that are never timed.
WARM_UP = Talk(
    "warm-up",
    [Turn(f"Ann: I planted {n} trees by the lake.", "spring", "Ann", "2020-05-04T10:00:00+00:00") for n in range(100)],
    [f"Did Ann plant {n} trees{' in May 2020' if n % 2 else ''}?" for n in range(30)],
)


@dataclass(frozen=True)
class Bench:
    """What all systems share."""

    home: Home
    embeddings: EmbeddingsServer
    environments: Path
    conversations: Sequence[Conversation]

    def measure(self, entrant: Entrant) -> Figures:
        """A system may change a text before it embeds it. A run that waited for the model only warms the cache."""
        talks = [_talk(conversation) for conversation in self.conversations]
        for talk in (WARM_UP, *talks):
            self.embeddings.warm([*map(entrant.embedded, talk.turns), *talk.questions])
        figures = self._run(entrant, talks)
        if figures.misses:
            print(f"  {figures.misses} texts were new to the cache, so it starts again from nothing", file=sys.stderr)
            figures = self._run(entrant, talks)
        if figures.misses:
            raise PeerFailed(f"It waited for the model in its second run too, for {figures.misses} texts.")
        return figures

    def _run(self, entrant: Entrant, talks: Sequence[Talk]) -> Figures:
        refusals = self.embeddings.refusals
        with self._new_place() as place, entrant.start(place) as system:
            system.store([WARM_UP])
            system.ask([WARM_UP])
            before = self.embeddings.misses
            seconds = system.store(talks)
            misses = self.embeddings.misses - before
            # Otherwise autovacuum does this at some point among the questions, and changes the plans.
            _execute(place.superuser_url, "VACUUM ANALYZE", "CHECKPOINT")
            system.ask([WARM_UP])
            before = self.embeddings.misses
            answers = system.ask(talks)
            misses += self.embeddings.misses - before
            if self.embeddings.refusals > refusals:
                raise PeerFailed("It asked the embeddings server for something else than embeddings.")
        return Figures(
            entrant.key,
            entrant.label,
            evidence_recall(self.conversations, answers),
            *latencies(answers),
            ingest=sum(len(talk.turns) for talk in talks) / seconds,
            results=fmean(len(answer.texts) for answer in answers),
            misses=misses,
        )

    @contextmanager
    def _new_place(self) -> Iterator[Place]:
        cluster = self.home.database_url_for(SUPERUSER)
        owner, superuser = (
            url.replace(f"@/{DATABASE_NAME}?", f"@/{DATABASE}?") for url in (self.home.database_url, cluster)
        )
        _execute(
            cluster,
            f"DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE)",
            f"CREATE DATABASE {DATABASE} OWNER {DATABASE_OWNER}",
            "CHECKPOINT",
        )
        with tempfile.TemporaryDirectory(dir=self.home.path) as folder:
            yield Place(owner, superuser, self.embeddings.url, Path(folder), self.environments)


def _talk(conversation: Conversation) -> Talk:
    turns = [Turn(m["content"], m["thread"], m["speaker"], m["observed_at"]) for m in conversation.memories.values()]
    return Talk(conversation.scope, turns, [question.text for question in conversation.questions])


def _execute(url: str, *statements: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)
