"""Keeping an agent's own memory when CrewAI copies the agent."""

from typing import Any, NoReturn, Self

from crewai import Agent

from rollbook_client.crewai._reporting import logger

LOST = (
    "CrewAI copied an Agent, and dropped its RollbookMemory on the way: nothing is recalled or saved. "
    "Use rollbook_client.crewai.RollbookAgent in place of Agent."
)


class RollbookAgent(Agent):
    """An `Agent` whose own `memory` survives `kickoff_for_each`, `train` and `test`."""

    def copy(self) -> Self:  # type: ignore[override]
        copied = Agent.copy(self.model_copy(update={"memory": None}))
        assert isinstance(copied, type(self))
        copied.memory = self.memory
        return copied


class Detached:
    """Stands in a `RollbookMemory` for the model, embedder and storage that it does not use.

    A plain `Agent.copy()` builds a stock memory from those fields. With CrewAI's defaults in them, it would quietly
    send the agent's work to OpenAI and keep it on the local disk.
    """

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        logger.error(LOST)
        raise RuntimeError(LOST)

    def __getattr__(self, name: str) -> Self:
        if name.startswith("_"):
            raise AttributeError(name)
        return self
