"""Changing entities. Each function checks access and ownership itself."""
