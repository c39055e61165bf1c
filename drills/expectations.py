"""How a drill fails."""

import time
from collections.abc import Callable

PATIENCE_SECONDS = 150


class Failure(Exception):
    """The message says what was seen."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def eventually(holds: Callable[[], object], otherwise: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        expect(time.monotonic() < deadline, f"After {PATIENCE_SECONDS} s, {otherwise}")
        time.sleep(0.25)
