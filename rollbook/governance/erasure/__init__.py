"""Removing all that is stored about someone."""
