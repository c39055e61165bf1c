"""Guessing which memory outdates which, from the index alone. docs/ideas/changes.md explains it."""
