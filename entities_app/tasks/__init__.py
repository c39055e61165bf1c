"""Importing these modules registers the app's jobs and chores."""

from entities_app.tasks import imports, records

__all__ = ["imports", "records"]
