"""Bringing in what mem0 or a LangGraph store holds."""
