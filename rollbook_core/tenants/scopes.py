"""Scopes: `/`-separated paths, matched by whole segments."""

import unicodedata
from collections.abc import Iterable

from django.db.models import Q

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.text import CONTROL, storable

ROOT = "/"
SHARED = "/shared"


def clean_scope(given: str, *, field: str = "scope") -> str:
    """The one spelling of a scope: NFC, with a leading slash and no trailing one."""
    if not given.strip():
        raise Invalid.field(field, "A scope cannot be blank. Give a path such as /project/alpha.")
    if CONTROL.search(given) or not storable(given):
        raise Invalid.field(field, "A scope cannot hold control characters.")
    if given == ROOT:
        return ROOT
    parts = unicodedata.normalize("NFC", given).removeprefix("/").removesuffix("/").split("/")
    if any(part in ("", ".", "..") for part in parts):
        raise Invalid.field(field, "A scope cannot have an empty segment, '.' or '..'.")
    if len(parts) > limits().scope_segments:
        raise Invalid.field(field, f"A scope has at most {limits().scope_segments} segments.")
    scope = "/" + "/".join(parts)
    if len(scope.encode()) > limits().scope_bytes:
        raise Invalid.field(field, f"A scope has at most {limits().scope_bytes} bytes.")
    return scope


def segments(scope: str) -> list[str]:
    return [] if scope == ROOT else scope[1:].split("/")


def lineage(scope: str) -> list[str]:
    """Every scope from the root down to this one."""
    parts = segments(scope)
    return ["/" + "/".join(parts[:depth]) for depth in range(len(parts) + 1)]


def covers(outer: str, inner: str) -> bool:
    return outer in (ROOT, inner) or inner.startswith(outer + "/")


def overlap(these: Iterable[str], those: Iterable[str]) -> list[str]:
    """The scopes that cover exactly what both sides cover."""
    others = list(those)
    pairs = ((one, other) for one in these for other in others)
    return sorted({max(pair, key=len) for pair in pairs if covers(*pair) or covers(*reversed(pair))})


def within(column: str, scopes: Iterable[str]) -> Q:
    """Rows whose `column`, in C collation, is one of these scopes or below one.

    It is one range, as '0' follows '/': under row-level security `LIKE` cannot use an index.
    """
    found = Q(**{f"{column}__in": []})
    for scope in scopes:
        if scope == ROOT:
            return Q(**{f"{column}__gte": ROOT})
        stretch = Q(**{f"{column}__gte": scope, f"{column}__lt": scope + "0"})
        # The stretch also holds siblings such as /a-b, which sort between /a and /a/.
        found |= stretch & (Q(**{column: scope}) | Q(**{f"{column}__gte": scope + "/"}))
    return found
