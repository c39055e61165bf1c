"""Importing these modules registers the app's jobs and chores."""

from memory_app.tasks import analysis, memories, sessions

__all__ = ["analysis", "memories", "sessions"]
