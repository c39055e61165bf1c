"""Importing these modules registers the app's jobs and chores."""

from memory_app.tasks import memories

__all__ = ["memories"]
