"""Undo and erasure."""
