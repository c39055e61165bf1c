"""The systems that are compared, in the order in which they run and are shown."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from benchmarks.peers.child import library
from benchmarks.peers.systems.hindsight import as_embedded, hindsight
from benchmarks.peers.systems.rollbook import rollbook
from benchmarks.peers.trial import Place, Timed, Turn


@dataclass(frozen=True)
class Entrant:
    key: str
    label: str
    start: Callable[[Place], AbstractContextManager[Timed]]
    package: str = ""
    """What a peer is installed as. Its environment is named by the first word of its key."""
    embedded: Callable[[Turn], str] = attrgetter("content")
    """What it is expected to embed for a turn. A wrong guess only costs a second run."""

    @property
    def peer(self) -> str:
        return self.key.partition("-")[0] if self.package else ""


_langgraph = partial(library, peer="langgraph")

ENTRANTS = (
    Entrant("rollbook", "Rollbook", partial(rollbook, bare=False)),
    Entrant("rollbook-bare", "Rollbook, bare text", partial(rollbook, bare=True)),
    Entrant("hindsight", "Hindsight", hindsight, "hindsight-api-slim", as_embedded),
    Entrant("mem0", "mem0", partial(library, peer="mem0"), "mem0ai"),
    Entrant("crewai", "CrewAI", partial(library, peer="crewai"), "crewai"),
    Entrant("langgraph-exact", "LangGraph, exact", partial(_langgraph, index="flat"), "langgraph-checkpoint-postgres"),
    Entrant("langgraph-hnsw", "LangGraph, HNSW", partial(_langgraph, index="hnsw"), "langgraph-checkpoint-postgres"),
)
