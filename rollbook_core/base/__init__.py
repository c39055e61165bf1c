"""Errors, ids, limits and other pieces that need no tenant."""
