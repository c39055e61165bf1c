"""The REST routes of entities."""
