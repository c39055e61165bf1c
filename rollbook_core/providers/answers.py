"""Reading the JSON that a model was asked for out of what it wrote, keeping only what is whole and valid."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar, get_origin

import json_repair
import regex
from pydantic import BaseModel, ValidationError

from rollbook_core.base.text import UNSTORABLE
from rollbook_core.providers.errors import UnusableAnswer

Value = TypeVar("Value")
Schema = TypeVar("Schema", bound=BaseModel)

MOST_CANDIDATES = 50
# Repair is slow on long broken text, and no answer that we ask for comes near this.
LONGEST_REPAIR = 50_000

_START = regex.compile(r"""\{(?=\s*(?:["'/]|\w+\s*:))|\[(?=\s*["{\]])""")
_TOKEN = regex.compile(
    r"""(?P<string>"(?:\\.?|[^"\\])*+(?P<end>")?|(?=')(?<=[\[{,:]\s*)'(?:\\.?|[^'\\])*+(?P<end>')?)|[\[\]{},:]""",
    regex.DOTALL,
)
_EMPTY = regex.compile(r"(```\w*)?\s*\{\s*\}\s*(```)?")
# Where a value may end without leaving part of an item behind, and what then closes the JSON.
_CLOSERS = {"{": "}", "[": "]", "{[": "]}"}


@dataclass(frozen=True)
class Answer(Generic[Value]):
    value: Value
    cut_off: bool = False
    """The model stopped before the end. The item that it was writing, and any after it, are missing."""
    dropped: int = 0
    """How many whole items of lists were left out because they did not fit the schema."""

    @property
    def complete(self) -> bool:
        return not self.cut_off and not self.dropped


@dataclass(frozen=True)
class _Candidate:
    source: str
    cut_off: bool


def read_text(text: str, *, cut_off: bool = False) -> Answer[str]:
    if not (text := _without_reasoning(text)):
        raise _unusable(cut_off, "is empty")
    return Answer(_clean(text), cut_off)


def read_json(text: str, schema: type[Schema], *, cut_off: bool = False) -> Answer[Schema]:
    """Of several pieces of JSON that fit, the longest is the answer; the others are examples in its prose."""
    text = _without_reasoning(text)
    if _EMPTY.fullmatch(text):
        with suppress(ValidationError):
            return Answer(schema.model_validate({}))
    candidates = list(islice(_candidates(text, cut_off), MOST_CANDIDATES))
    for candidate in sorted(candidates, key=lambda each: len(each.source), reverse=True):
        with suppress(ValueError, RecursionError):
            if data := _as_object(_parse(candidate.source), schema):
                return _validate(data, schema, candidate.cut_off)
    raise _unusable(cut_off or any(each.cut_off for each in candidates), "is not the JSON that was asked for")


def _unusable(cut_off: bool, fault: str) -> UnusableAnswer:
    fault = "was cut off before any part of it was whole" if cut_off else fault
    return UnusableAnswer(f"The model's answer {fault}. A more capable model may do better.")


def _without_reasoning(text: str) -> str:
    text = text.strip()
    return text.partition("</think>")[2].strip() if text.startswith("<think>") else text


def _candidates(text: str, cut_off: bool) -> Iterator[_Candidate]:
    position = 0
    while start := _START.search(text, position):
        candidate, end = _scan(text, start.start(), cut_off)
        yield candidate
        # What only looks like the start of JSON may have the real thing inside it.
        position = end if regex.match(r"""\[|\{\s*["']""", text, pos=start.start()) else start.end()


def _scan(text: str, start: int, cut_off: bool) -> tuple[_Candidate, int]:
    """The JSON that begins at `start`, and where it ends. If it never ends, it is closed after its last whole item."""
    opened, whole_until, closer, previous, in_string = "", start, "", "", False
    for token in _TOKEN.finditer(text, start):
        mark, end = token[0], None
        if token["string"]:
            in_string = not token["end"]
            end = token.end() if not in_string and (previous == ":" or opened.endswith("[")) else None
        elif mark in "[{":
            opened += mark
        elif mark in "]}":
            opened, end = opened[:-1], token.end()
            if not opened:
                return _Candidate(text[start:end], False), end
        elif mark == ",":
            end = token.start()
        if end and opened in _CLOSERS:
            whole_until, closer = end, _CLOSERS[opened]
        previous = mark
    rest = text[start:].rstrip("` \n")
    # One stray quotation mark makes a finished answer look as if it stopped inside a string.
    if in_string and not cut_off and rest.endswith("}"):
        return _Candidate(rest, False), len(text)
    return _Candidate(text[start:whole_until] + closer, True), len(text)


def _parse(source: str) -> Any:
    try:
        return _clean(json.loads(source, strict=False))
    except ValueError:
        if len(source) > LONGEST_REPAIR:
            raise
        return _clean(json_repair.loads(source, skip_json_loads=True))


def _clean(value: Any) -> Any:
    """Leave nothing that PostgreSQL would refuse."""
    if isinstance(value, dict):
        return {_clean(name): _clean(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_clean(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return UNSTORABLE.sub("", value) if isinstance(value, str) else value


def _as_object(data: Any, schema: type[BaseModel]) -> dict[str, Any] | None:
    """Models leave out the object around a lone list, and wrap an object in one more."""
    fields = {field.alias or name: field for name, field in schema.model_fields.items()}
    if isinstance(data, list):
        if len(data) == 1 and isinstance(data[0], dict) and (inner := _as_object(data[0], schema)):
            return inner
        (name, field), *others = fields.items()
        return {name: data} if not others and get_origin(field.annotation) is list else None
    if not isinstance(data, dict):
        return None
    if data.keys() & fields.keys():
        return data
    only = next(iter(data.values())) if len(data) == 1 else None
    return _as_object(only, schema) if isinstance(only, dict) else None


def _validate(data: dict[str, Any], schema: type[Schema], cut_off: bool) -> Answer[Schema]:
    """Take out what is invalid: a field, so that its default fills in, or else the item that needs it."""
    dropped, faulty = 0, cut_off
    while True:
        try:
            value = schema.model_validate(data)
        except ValidationError as error:
            dropped += _remove(data, error.errors()[0]["loc"])
            faulty = True
        else:
            if faulty and all(getattr(value, name) in ([], None) for name in value.model_fields_set):
                raise ValueError("Nothing of the answer is left.")
            return Answer(value, cut_off, dropped)


def _remove(data: Any, location: tuple[int | str, ...]) -> bool:
    """Returns whether an item of a list went."""
    places: list[tuple[Any, int | str]] = []
    for step in location:
        # A location also names the branches of unions, which are no part of the data.
        if step in (range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()):
            places.append((data, step))
            data = data[step]
    if not places:
        raise ValueError("The answer is invalid as a whole.")
    container, step = places[-1]
    del container[step]
    return isinstance(container, list)
