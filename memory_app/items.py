"""How a store item maps to a memory: its namespace to a scope, and its value to text."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, Literal
from urllib.parse import unquote

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.text import CONTROL, NAME_CHARACTERS, UNSTORABLE_MESSAGE, storable
from rollbook_core.tenants.scopes import ROOT, clean_scope, segments

# A namespace is a scope, one label to a segment. What a scope cannot hold is written as in a URL.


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
    return clean_scope("/" + "/".join([*segments(root), *map(segment_of, namespace)]), field=field)


def namespace_of(scope: str, root: str = ROOT) -> Namespace:
    return tuple(unquote(segment) for segment in segments(scope)[len(segments(root)) :])


def begins_with(namespace: Sequence[str], pattern: Sequence[str]) -> bool:
    pairs = zip(namespace, pattern, strict=False)
    return len(namespace) >= len(pattern) and all(wanted in (WILDCARD, label) for label, wanted in pairs)


def segment_of(label: str) -> str:
    segment = _RESERVED.sub(_escape, label)
    # Scopes are kept in NFC, and two labels that differ must stay apart.
    return segment if unicodedata.is_normalized("NFC", segment) else _BEYOND_ASCII.sub(_escape, segment)


def _escape(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode())


# The text of a JSON value: plain `field: value` lines, since quotes and escapes would blur its meaning.


Index = Sequence[str] | Literal[False] | None
"""What search sees of a value: the fields at these paths, nothing, or all of it."""

MOST_PATHS = 100
WHOLE = "$"
_STEP = re.compile(r"\[(?:\*|-?[0-9]{1,9})\]|\{[^{}]*\}|[^.\[{]+")


def check_index(index: Index) -> None:
    paths = index or ()
    if len(paths) > MOST_PATHS or any(len(path) > NAME_CHARACTERS for path in paths):
        raise Invalid.field("index", f"Give at most {MOST_PATHS} paths, of at most {NAME_CHARACTERS} characters each.")
    for path in paths:
        if _STEP.sub("", path).strip("."):
            raise Invalid.field("index", f"{path} is not a path. Paths look like a.b, a[0], a[*].b or {{a,b}}.")


def indexed_text(value: dict[str, Any], index: Index) -> str:
    """Blank if there is nothing to search."""
    if index is False:
        return ""
    parts = [value] if index is None else (part for path in index for part in _select(value, _steps(path)))
    room, lines = limits().content_characters, []
    for line in (line for part in parts if part is not None for line in _lines("", part)):
        lines.append(line[:room])
        if (room := room - len(line) - 1) <= 0:
            break
    return "\n".join(lines).strip()


def content_of(value: dict[str, Any], index: Index) -> str:
    """What the item says as a memory: its indexed text, or else all of it."""
    return indexed_text(value, index) or indexed_text(value, None) or "{}"


def _steps(path: str) -> list[str]:
    return [] if path == WHOLE else _STEP.findall(path)


def _select(value: Any, steps: Sequence[str]) -> Iterator[Any]:
    if not steps:
        yield value
        return
    for inner in _step_into(value, steps[0]):
        yield from _select(inner, steps[1:])


def _step_into(value: Any, step: str) -> list[Any]:
    if isinstance(value, list):
        if step in ("*", "[*]"):
            return value
        position = re.fullmatch(r"\[(-?[0-9]+)\]", step)
        return [value[int(position[1])]] if position and -len(value) <= int(position[1]) < len(value) else []
    if not isinstance(value, dict):
        return []
    if step == "*":
        return [value[name] for name in sorted(value)]
    if step.startswith("{"):
        return [part for path in step[1:-1].split(",") if path.strip() for part in _select(value, _steps(path.strip()))]
    return [value[step]] if step in value else []


def _lines(label: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict) and value:
        # PostgreSQL does not keep the order of fields, and one value must always give one text.
        for name in sorted(value):
            yield from _lines(f"{label} {name}".strip(), value[name])
    elif isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
        for each in value:
            yield from _lines(label, each)
    else:
        text = ", ".join(map(_word, value)) if isinstance(value, list) else _word(value)
        yield f"{label}: {text}" if label else text


def _word(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
