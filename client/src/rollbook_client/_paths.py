"""Scopes as paths."""

import unicodedata
from collections.abc import Iterable
from typing import TypeVar

from rollbook_client._errors import Invalid

T = TypeVar("T")


def join(*paths: str | None) -> str:
    """The server refuses `..`, so the result is never outside the first path."""
    parts = (path.strip("/") for path in paths if path)
    return unicodedata.normalize("NFC", "/" + "/".join(part for part in parts if part))


def covers(outer: str, inner: str) -> bool:
    return f"{inner}/".startswith(outer.rstrip("/") + "/")


def below(base: str | None, path: str) -> str:
    if not path:
        raise Invalid("A scope cannot be empty. Write '/' for the whole of it.")
    return join(base, path)


def several(name: str, values: Iterable[T]) -> list[T]:
    if isinstance(values, str):
        raise Invalid(f"{name}: Give a list, not one string.")
    return list(values)
