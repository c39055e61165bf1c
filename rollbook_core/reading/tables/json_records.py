"""Reads records from JSON and JSON Lines. Nested objects become dotted columns."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count, islice
from typing import Any

from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source, clean
from rollbook_core.reading.tables.cells import Cell, Row, Table, cell_text
from rollbook_core.reading.tables.grid import check_width, table_from_grid, unique_names

_MAX_LEVELS = 100
# Between records, comment lines and the Markdown fences of a chat's answer count as blank.
BLANK = re.compile(r"(?:[\s\ufeff\x00\x1a\x1e]+|(?://|#|```).*)*+")
_DECODER = json.JSONDecoder(strict=False)

_Records = Callable[[], Iterable[tuple[int, Any]]]


def read_json(source: Source) -> list[Table]:
    """The records of a top-level array, or of JSON Lines, are parsed one at a time. One object is parsed whole."""
    with source.open() as file:
        text = file.read()
    records = partial(_records, text)
    first = list(islice(records(), 2))
    is_object = len(first) == 1 and text.startswith("{", _skip(text, 0))
    return [table for table in (_tables_of_object(first[0][1]) if is_object else [_table(records)]) if table]


def _records(text: str) -> Iterator[tuple[int, Any]]:
    """Number each by its place in an array, or else by its line."""
    places, line, counted, at = count(1), 1, 0, 0
    try:
        while (at := _skip(text, at)) < len(text):
            if text[at] != "[":
                line, counted = line + text.count("\n", counted, at), at
                value, at = _DECODER.raw_decode(text, at)
                yield line, value
                continue
            at = _skip(text, at + 1)
            while not text.startswith("]", at):
                value, at = _DECODER.raw_decode(text, at)
                yield next(places), value
                if text.startswith(",", at := _skip(text, at)):
                    at = _skip(text, at + 1)
                elif not text.startswith("]", at):
                    raise json.JSONDecodeError("A comma or a closing bracket is missing", text, at)
            at += 1
    except json.JSONDecodeError as error:
        raise _invalid(error.lineno, error.msg.removesuffix(" at").removesuffix(" starting")) from None
    except (RecursionError, ValueError):
        raise _invalid(text.count("\n", 0, at) + 1, "A value is too long or too deeply nested") from None


def _skip(text: str, at: int) -> int:
    blank = BLANK.match(text, at)
    return blank.end() if blank else at


def _invalid(line: int, reason: str) -> Unreadable:
    return Unreadable(
        "damaged",
        f"The JSON is not valid at line {line}: {reason[0].lower()}{reason[1:]}. Correct it, or export the file again.",
    )


def _tables_of_object(document: dict[str, Any]) -> list[Table | None]:
    """An object is a wrapper around lists of records, a map from keys to records, or one record."""
    values = list(document.values())
    if len(values) > 1 and all(isinstance(value, dict) for value in values) and _share_fields(values):
        key = "key" if not any("key" in value for value in values) else "(key)"
        return [_table(partial(enumerate, [{key: name} | value for name, value in document.items()], 1))]
    # Cleaning would copy every record, so that waits until each is read.
    members = {clean(name): value for name, value in _leaves("", document)}
    lists = {
        name: cell
        for name, cell in members.items()
        if cell and isinstance(cell, list) and all(isinstance(item, dict) and item for item in cell)
    }
    if not lists:
        return [_table(lambda: [(1, document)])]
    others = _flatten({name: value for name, value in members.items() if name not in lists})
    preamble = [f"{name}: {cell_text(cell)}" for name, cell in others.items() if cell is not None]
    return [
        _table(partial(enumerate, records, 1), sheet=name, preamble=[] if place else preamble)
        for place, (name, records) in enumerate(lists.items())
    ]


def _share_fields(records: list[dict[str, Any]]) -> bool:
    return bool(set(records[0]).intersection(*records[1:]))


def _table(records: _Records, *, sheet: str = "", preamble: list[str] | None = None) -> Table | None:
    if all(isinstance(record, list) for _, record in records()):
        return table_from_grid(lambda: (Row(number, [_cell(v) for v in row]) for number, row in records()), sheet=sheet)

    def flat_records() -> Iterator[tuple[int, dict[str, Cell]]]:
        for number, record in records():
            cells = _flatten(record if isinstance(record, dict) else {"value": record})
            if any(cell is not None for cell in cells.values()):
                yield number, cells

    keys: dict[str, None] = {}
    row_count = 0
    for _, cells in flat_records():
        row_count += 1
        keys.update(dict.fromkeys(cells))
        check_width(len(keys))
    if not row_count:
        return None
    return Table(
        sheet=sheet,
        columns=unique_names(keys),
        preamble=preamble or [],
        row_count=row_count,
        rows=lambda: (Row(number, [cells.get(key) for key in keys]) for number, cells in flat_records()),
    )


def _flatten(record: dict[str, Any]) -> dict[str, Cell]:
    cells: dict[str, Cell] = {}
    for name, value in _leaves("", _cleaned(record)):
        while name in cells:  # Both {"a.b": 1} and {"a": {"b": 2}}.
            name += "_"
        cells[name] = _blank_to_none(value)
    return cells


def _leaves(prefix: str, members: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in members.items():
        if isinstance(value, dict):
            yield from _leaves(f"{prefix}{key}.", value)
        else:
            yield prefix + key, value


def _cell(value: Any) -> Cell:
    value = _cleaned(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else _blank_to_none(value)


def _blank_to_none(cell: Cell) -> Cell:
    return None if cell == [] or (isinstance(cell, str) and not cell.strip()) else cell


def _cleaned(value: Any, level: int = 0) -> Any:
    """Escapes can spell NUL and lone surrogates, and Python writes NaN for a missing number."""
    if isinstance(value, str):
        return clean(value, keep_line_endings=True)
    if level > _MAX_LEVELS:
        raise Unreadable("too_large", f"The JSON is nested more than {_MAX_LEVELS} levels deep. Flatten it.")
    if isinstance(value, dict):
        return {clean(key): _cleaned(item, level + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, level + 1) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
