"""Importing these modules registers the app's jobs and chores."""

from entities_app.tasks import records

__all__ = ["records"]
