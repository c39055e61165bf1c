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
from rollbook_core.providers.errors import CutOff, UnusableAnswer

Value = TypeVar("Value")
Schema = TypeVar("Schema", bound=BaseModel)

MOST_CANDIDATES = 50
# Repair is slow on long broken text, and no answer that we ask for comes near this.
LONGEST_REPAIR = 50_000

_START = regex.compile(r"""\{(?=\s*(?:["'/]|\w+\s*:))|\[(?=\s*["{\]])""")
# Models forget to escape quotation marks, so one ends a string only if JSON could go on from there.
_GOES_ON = r"""\s*(?:[:\]}]|//|\Z|,\s*(?:["'{\[\]}/\d-]|true|false|null|\w+\s*:|\Z))|\s*\n\s*\""""
_TOKEN = regex.compile(
    rf"""(?P<string>
            "(?P<inside>(?:\\.?|[^"\\]|"(?!{_GOES_ON}))*+)(?P<end>")?
          | (?=')(?<=[\[{{,:]\s*)'(?:\\.?|[^'\\])*+(?P<end>')?
        ) | [\[\]{{}},:]""",
    regex.DOTALL | regex.VERBOSE,
)
_REASONING = regex.compile(r"\A<think>|^</think>$", regex.MULTILINE)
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
    quoted: bool
    """It begins as JSON does, and not as a name in braces might."""


def read_text(text: str, *, cut_off: bool = False) -> Answer[str]:
    if not (text := without_reasoning(text)):
        raise _unusable(cut_off, "is empty")
    return Answer(_clean(text), cut_off)


def read_json(text: str, schema: type[Schema], *, cut_off: bool = False) -> Answer[Schema]:
    """Of several pieces of JSON, the last that says something is the answer; the others are examples in its prose."""
    text = without_reasoning(text)
    if _EMPTY.fullmatch(text):
        with suppress(ValidationError):
            return Answer(schema.model_validate({}))
    candidates = list(islice(_candidates(text), MOST_CANDIDATES))
    cut_off = cut_off or any(each.cut_off for each in candidates)
    empty = None
    # A bare list is the answer only if no object is.
    candidates.sort(key=lambda each: each.source.startswith("{"))
    for candidate in reversed(candidates):
        with suppress(ValueError, RecursionError):
            if data := _as_object(_parse(candidate.source), schema):
                answer = _validate(data, schema, candidate.cut_off)
                if not _is_empty(answer.value):
                    return answer
                empty = answer
        # What came before an answer that was lost is no answer.
        if candidate.cut_off and candidate.quoted:
            break
    if empty is None or cut_off:
        raise _unusable(cut_off, "is not the JSON that was asked for")
    return empty


def _unusable(cut_off: bool, fault: str) -> UnusableAnswer:
    if cut_off:
        return CutOff("The model's answer was cut off before any part of it was whole. Another model may do better.")
    return UnusableAnswer(f"The model's answer {fault}. A more capable model may do better.")


def without_reasoning(text: str) -> str:
    """Some chat templates open the reasoning themselves, so that the answer holds only its end."""
    text = text.strip()
    return text.partition("</think>")[2].strip() if _REASONING.search(text) else text


def _candidates(text: str) -> Iterator[_Candidate]:
    position = 0
    while start := _START.search(text, position):
        candidate, end = _scan(text, start.start())
        yield candidate
        # What only looks like the start of JSON may have the real thing inside it.
        position = end if candidate.quoted else start.end()


def _scan(text: str, start: int) -> tuple[_Candidate, int]:
    """The JSON that begins at `start`, and where it ends. If it never ends, it is closed after its last whole item."""
    quoted = regex.match(r"""\[|\{\s*["']""", text, pos=start) is not None
    opened, whole_until, closer, previous = "", start, "", ""
    for token in _TOKEN.finditer(text, start):
        mark, end = token[0], None
        if token["string"]:
            end = token.end() if token["end"] and (previous == ":" or opened.endswith("[")) else None
        elif mark in "[{":
            opened += mark
        elif mark in "]}":
            opened, end = opened[:-1], token.end()
            if not opened:
                return _Candidate(text[start:end], False, quoted), end
        elif mark == ",":
            end = token.start()
        if end and opened in _CLOSERS:
            whole_until, closer = end, _CLOSERS[opened]
        previous = mark
    return _Candidate(text[start:whole_until] + closer, True, quoted), len(text)


def _parse(source: str) -> Any:
    try:
        return _clean(json.loads(source, strict=False))
    except ValueError:
        if len(source) > LONGEST_REPAIR:
            raise
        return _clean(json_repair.loads(_TOKEN.sub(_with_escapes, source)))


def _with_escapes(token: regex.Match[str]) -> str:
    """Left to json-repair, a stray quotation mark would split one fact into two wrong ones."""
    if not token["inside"]:
        return token[0]
    return '"' + regex.sub(r'(\\.)|"', lambda found: found[1] or '\\"', token["inside"]) + '"'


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
            if faulty and _is_empty(value):
                raise ValueError("Nothing of the answer is left.")
            return Answer(value, cut_off, dropped)


def _is_empty(value: BaseModel) -> bool:
    return all(getattr(value, name) in ([], None) for name in value.model_fields_set)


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
