"""Guessing which memory outdates which, from the index alone. docs/changes.md explains it."""
