"""Rules for users' text and JSON: what can be stored, and what can be a name."""

import json
import math
import re
import unicodedata
from typing import Any

import regex

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits

NAME_CHARACTERS = 200
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
UNSTORABLE_MESSAGE = "Text cannot hold a NUL character or a lone surrogate. Remove it."
# Normalising takes time in the square of the marks on one letter: two seconds for 32,000. No script needs ten.
MOST_MARKS = 250
_JSON_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?')
_MARK = r"[\p{M}\p{Grapheme_Extend}]"
_TOO_MANY_MARKS = regex.compile(f"(?<!{_MARK})({_MARK}{{{MOST_MARKS}}}){_MARK}+")


def storable(text: str) -> bool:
    """PostgreSQL takes neither NUL nor half of a surrogate pair."""
    return UNSTORABLE.search(text) is None


def fault_in(text: str) -> str | None:
    """Why a request may not hold this text. Every door asks before anything else reads it."""
    if not storable(text):
        return UNSTORABLE_MESSAGE
    if len(text) > MOST_MARKS and not text.isascii() and _TOO_MANY_MARKS.search(text):
        return f"A letter carries at most {MOST_MARKS} combining marks. Remove some."
    return None


def without_excess_marks(text: str) -> str:
    return _TOO_MANY_MARKS.sub(r"\1", text) if len(text) > MOST_MARKS else text


def clean_name(name: str, *, field: str = "name", without: str = "/") -> str:
    """The NFC form of a name that can stand as one segment of a URL or a scope."""
    name = unicodedata.normalize("NFC", name)
    if not name.strip():
        raise Invalid.field(field, "A name cannot be blank.")
    if len(name) > NAME_CHARACTERS:
        raise Invalid.field(field, f"A name has at most {NAME_CHARACTERS} characters; this one has {len(name)}.")
    if CONTROL.search(name) or not storable(name):
        raise Invalid.field(field, "A name cannot hold control characters.")
    if name in (".", ".."):
        raise Invalid.field(field, "A name cannot be '.' or '..'.")
    for character in without:
        if character in name:
            raise Invalid.field(field, f"A name cannot hold '{character}'.")
    return name


def load_json(text: str | bytes) -> Any:
    try:
        if isinstance(text, bytes):
            text = text.decode(json.detect_encoding(text), "surrogatepass")
        # Most bodies pass with their strings counted in, which is quicker.
        if _excess(text) and (excess := _excess(_JSON_STRING.sub("0", text))):
            raise Invalid(f"{excess} Split it: a batch has at most {limits().batch_items:,} items.")
        value = json.loads(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise Invalid(f"This is not valid JSON in UTF-8: {error}.", code="invalid_json") from None
    _check(value, ())
    return value


def _excess(json_text: str) -> str | None:
    """Counting takes a hundredth of the time that parsing and checking do, and no memory."""
    most = limits().body_values
    if (count := json_text.count("{") + json_text.count("[")) > most // 4:
        return f"This JSON holds {count:,} objects and lists, and may hold at most {most // 4:,}."
    if (count := json_text.count(",") + 1) > most:
        return f"This JSON holds {count:,} values, and may hold at most {most:,}."
    return None


def json_bytes(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())


def _too_deep() -> Invalid:
    return Invalid(f"JSON may nest at most {limits().body_levels} levels deep. Flatten it.")


def _check(value: Any, path: tuple[str | int, ...]) -> None:
    if isinstance(value, str):
        if fault := fault_in(value):
            raise _refuse(path, fault)
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise _refuse(path, "A number must be finite.")
    elif isinstance(value, dict | list):
        if len(path) >= limits().body_levels:
            raise _too_deep()
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(key, str):
                _check(key, path)
            if not isinstance(inner, int):
                _check(inner, (*path, key))


def _refuse(path: tuple[str | int, ...], message: str) -> Invalid:
    return Invalid.field(".".join(map(str, path)) or "body", message)
