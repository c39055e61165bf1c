"""Guessing which memory outdates which, from the index alone. docs/reference/guessing.md explains it."""
