"""Reads records from JSON and JSON Lines. Nested objects become dotted columns."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from rollbook_core.reading.decoding import UnreadableFile, clean, open_text
from rollbook_core.reading.tables.cells import Cell, Row, Table, cell_text
from rollbook_core.reading.tables.grid import check_width, table_from_grid, unique_names

_BLOCK_CHARACTERS = 64 * 1024
_MAX_LEVELS = 100
# Between records, comment lines and the Markdown fences of a chat's answer count as blank.
BLANK = re.compile(r"(?:[\s\ufeff\x00\x1a\x1e]+|(?://|#|```).*)*+")
_DECODER = json.JSONDecoder(strict=False)

_Records = Callable[[], Iterable[tuple[int, Any]]]


def read_json(path: Path, encoding: str) -> list[Table]:
    """A top-level array and JSON Lines are streamed. A file that is one object is held in memory."""

    def records() -> Iterator[tuple[int, Any]]:
        with open_text(path, encoding=encoding) as file:
            yield from _Scanner(file).records()

    with open_text(path, encoding=encoding) as file:
        is_object = _Scanner(file).peek() == "{"
    first = list(islice(records(), 2))
    tables = _tables_of_object(first[0][1]) if is_object and len(first) == 1 else [_table(records)]
    return [table for table in tables if table]


class _Scanner:
    """Takes JSON values from a stream one at a time."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._buffer = ""
        self._position = 0
        self._line = 1

    def records(self) -> Iterator[tuple[int, Any]]:
        place = 0
        while sign := self.peek():
            if sign == "[":
                for value in self._array():
                    place += 1
                    yield place, value
            else:
                yield self._line, self._value()

    def peek(self) -> str:
        """Return the next character that is not blank, or nothing at the end."""
        while True:
            blank = BLANK.match(self._buffer, self._position)
            end = blank.end() if blank else self._position
            # A comment, or its sign, may go on in the next block.
            if end < len(self._buffer) - 2 or not self._read_more():
                self._advance(end)
                return self._buffer[self._position : self._position + 1]

    def _array(self) -> Iterator[Any]:
        self._position += 1
        while self.peek() != "]":
            yield self._value()
            if self.peek() == ",":
                self._position += 1
            elif self.peek() != "]":
                raise self._damaged("a comma or a closing bracket is missing", self._position)
        self._position += 1

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 32
                if not (may_be_cut and self._read_more()):
                    raise self._damaged(error.msg.removesuffix(" at").removesuffix(" starting"), error.pos) from None
            except (RecursionError, ValueError):
                raise self._damaged("a value is too long or too deeply nested", self._position) from None
            else:
                # A number at the end of a block may go on in the next.
                if end < len(self._buffer) - 2 or not self._read_more():
                    self._advance(end)
                    return value

    def _read_more(self) -> bool:
        # Doubling keeps the work on one huge value linear.
        block = self._file.read(max(_BLOCK_CHARACTERS, len(self._buffer) - self._position))
        if block.endswith("\r"):
            block += self._file.read(1)
        if block:
            self._buffer = self._buffer[self._position :] + block.replace("\r\n", "\n").replace("\r", "\n")
            self._position = 0
        return bool(block)

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _damaged(self, reason: str, position: int) -> UnreadableFile:
        self._advance(position)
        return UnreadableFile(
            f"The JSON is not valid at line {self._line}: {reason[0].lower()}{reason[1:]}. Correct it, or export the "
            "file again."
        )


def _tables_of_object(document: dict[str, Any]) -> list[Table | None]:
    """An object is a wrapper around lists of records, a map from keys to records, or one record."""
    values = list(document.values())
    if len(values) > 1 and all(isinstance(value, dict) for value in values) and _share_fields(values):
        key = "key" if not any("key" in value for value in values) else "(key)"
        return [_table(partial(enumerate, [{key: name} | value for name, value in document.items()], 1))]
    members = _flatten(document)
    lists = {
        name: cell
        for name, cell in members.items()
        if isinstance(cell, list) and all(isinstance(item, dict) and item for item in cell)
    }
    if not lists:
        return [_table(lambda: [(1, document)])]
    preamble = [
        f"{name}: {cell_text(cell)}" for name, cell in members.items() if name not in lists and cell is not None
    ]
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
        raise UnreadableFile(f"The JSON is nested more than {_MAX_LEVELS} levels deep. Flatten it.", code="too_large")
    if isinstance(value, dict):
        return {clean(key): _cleaned(item, level + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, level + 1) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
