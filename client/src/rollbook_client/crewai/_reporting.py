"""A crew swallows what its memory and knowledge raise, so failures are logged too, and sent to its listeners."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from crewai.events.event_bus import crewai_event_bus
from crewai.events.types import memory_events as events
from crewai.knowledge.storage import factory
from crewai.memory.types import MemoryMatch

from rollbook_client._errors import RollbookError

logger = logging.getLogger("rollbook_client.crewai")

SOURCE = "unified_memory"
NOT_SENT = (
    "These knowledge_sources go to CrewAI's own store, and take the place of any RollbookKnowledge. "
    "To keep them in Rollbook, call rollbook_client.crewai.send_knowledge_sources() before you build the crew."
)


def warn_of_unsent_sources() -> None:
    """For a process that uses Rollbook, unless it has chosen where its sources go."""
    if getattr(factory, "_factory", None) is None:
        factory.set_knowledge_storage_factory(lambda embedder, owner: logger.warning(NOT_SENT))


@contextmanager
def logged(doing: str) -> Iterator[None]:
    try:
        yield
    except RollbookError as error:
        logger.error("Rollbook could not %s: %s", doing, error.detail)
        raise


@contextmanager
def saving(memory: object, value: str, metadata: dict[str, Any] | None, agent_role: str | None) -> Iterator[None]:
    facts: dict[str, Any] = {"value": value, "metadata": metadata, "agent_role": agent_role, "source_type": SOURCE}
    crewai_event_bus.emit(memory, events.MemorySaveStartedEvent(**facts))
    start = time.perf_counter()
    try:
        with logged("save to memory"):
            yield
    except Exception as error:
        crewai_event_bus.emit(memory, events.MemorySaveFailedEvent(**facts, error=str(error)))
        raise
    crewai_event_bus.emit(memory, events.MemorySaveCompletedEvent(**facts, save_time_ms=_since(start)))


@contextmanager
def querying(memory: object, query: str, limit: int) -> Iterator[list[MemoryMatch]]:
    """Gives the list to put the matches in."""
    facts: dict[str, Any] = {"query": query, "limit": limit, "source_type": SOURCE}
    crewai_event_bus.emit(memory, events.MemoryQueryStartedEvent(**facts))
    start = time.perf_counter()
    matches: list[MemoryMatch] = []
    try:
        with logged("recall"):
            yield matches
    except Exception as error:
        crewai_event_bus.emit(memory, events.MemoryQueryFailedEvent(**facts, error=str(error)))
        raise
    done = events.MemoryQueryCompletedEvent(**facts, results=matches, query_time_ms=_since(start))
    crewai_event_bus.emit(memory, done)


def _since(start: float) -> float:
    return (time.perf_counter() - start) * 1000
