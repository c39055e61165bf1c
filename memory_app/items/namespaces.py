"""A namespace is a scope, one label to a segment. What a scope cannot hold is written as in a URL."""

import re
import unicodedata
from collections.abc import Sequence
from urllib.parse import unquote

from rollbook_core.base.errors import Invalid
from rollbook_core.base.text import CONTROL, UNSTORABLE_MESSAGE, storable
from rollbook_core.tenants.scopes import ROOT, clean_scope, segments

Namespace = tuple[str, ...]

WILDCARD = "*"
# A percent sign stays as it is unless it would read as an escape, so that most labels are their own segment.
_RESERVED = re.compile(rf"/|%(?=[0-9A-Fa-f]{{2}})|{CONTROL.pattern}")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")


def scope_of(namespace: Sequence[str], root: str = ROOT, *, field: str = "namespace") -> str:
    for label in namespace:
        if not label or "." in label:
            raise Invalid.field(field, "A label cannot be empty or hold a dot.")
        if not storable(label):
            raise Invalid.field(field, UNSTORABLE_MESSAGE)
    return clean_scope("/" + "/".join([*segments(root), *map(_segment, namespace)]), field=field)


def namespace_of(scope: str, root: str = ROOT) -> Namespace:
    return tuple(unquote(segment) for segment in segments(scope)[len(segments(root)) :])


def begins_with(namespace: Sequence[str], pattern: Sequence[str]) -> bool:
    pairs = zip(namespace, pattern, strict=False)
    return len(namespace) >= len(pattern) and all(wanted in (WILDCARD, label) for label, wanted in pairs)


def _segment(label: str) -> str:
    segment = _RESERVED.sub(_escape, label)
    # Scopes are kept in NFC, and two labels that differ must stay apart.
    return segment if unicodedata.is_normalized("NFC", segment) else _BEYOND_ASCII.sub(_escape, segment)


def _escape(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode())
