"""Memories: what agents and members store in scopes."""
