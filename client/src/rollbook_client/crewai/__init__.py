"""Rollbook as the memory, the knowledge and the records of a CrewAI crew."""

from rollbook_client.crewai._agent import RollbookAgent
from rollbook_client.crewai._knowledge import RollbookKnowledge
from rollbook_client.crewai._memory import RollbookMemory
from rollbook_client.crewai._sources import send_knowledge_sources
from rollbook_client.crewai._tools import entity_tools, memory_tools

__all__ = [
    "RollbookAgent",
    "RollbookKnowledge",
    "RollbookMemory",
    "entity_tools",
    "memory_tools",
    "send_knowledge_sources",
]
