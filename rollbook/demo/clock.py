"""The demo's past. Events are tagged with their time as they are written, so they cannot be dated afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, tzinfo
from typing import Self
from unittest.mock import patch


@contextmanager
def turned_back(by: timedelta) -> Iterator[None]:
    """Turn back Django's clock in this whole process, which must not be serving anyone meanwhile."""

    class Earlier(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Self:
            return datetime.now(tz) - by  # type: ignore[return-value]

    with patch("django.utils.timezone.datetime", Earlier):
        yield
