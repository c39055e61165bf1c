"""The REST routes of the memory app."""
