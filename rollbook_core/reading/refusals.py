"""Why a file cannot be read."""

from collections.abc import Callable
from typing import Literal, TypeVar

from rollbook_core.base.errors import Problem
from rollbook_core.base.limits import MB

T = TypeVar("T")
Code = Literal["password_protected", "no_text", "unsupported_format", "damaged", "too_large", "empty"]


class Unreadable(Problem):
    """The file is at fault, so trying again cannot help. `detail` tells its owner what to do."""

    def __init__(self, code: Code, detail: str) -> None:
        super().__init__(detail, code=code)


class OcrWanted(Exception):
    """A reader has met its first scan. The parent then finds or installs Tesseract, and starts the reading again."""


def damaged() -> Unreadable:
    return Unreadable(
        "damaged", "The file is damaged or incomplete. Save it again in the program that made it, and upload that copy."
    )


def password_protected() -> Unreadable:
    return Unreadable("password_protected", "The file needs a password. Save a copy without one, and upload that.")


def too_large(reason: str) -> Unreadable:
    return Unreadable("too_large", f"{reason}. Split it into smaller files, or ask the operator to raise the limit.")


def megabytes(size: int) -> str:
    return f"{size / MB:,.4g} MB"


def attempt(step: Callable[[], T]) -> T | None:
    """None if it fails. A damaged file makes a library raise almost anything."""
    try:
        return step()
    except (MemoryError, Unreadable):
        raise
    except Exception:
        return None
