"""Registers the jobs of this app's packages."""

from rollbook.governance.erasure import tasks as erasure
from rollbook.governance.undo import tasks as undo

__all__ = ["erasure", "undo"]
