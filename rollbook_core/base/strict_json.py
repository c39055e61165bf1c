"""Reading JSON that PostgreSQL can store and that we can write back."""

import json
import math
from typing import Any

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.text import fault_in


def load_json(text: str | bytes) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise Invalid(f"This is not valid JSON in UTF-8: {error}.", code="invalid_json") from None
    _check(value, ())
    return value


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
            _check(key, path)
            _check(inner, (*path, key))


def _refuse(path: tuple[str | int, ...], message: str) -> Invalid:
    return Invalid.field(".".join(map(str, path)) or "body", message)
