"""Reads Excel workbooks. Unlike the text formats, a workbook's cells are held in memory."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import clean
from rollbook_core.reading.tables.cells import Cell, Row, Table
from rollbook_core.reading.tables.grid import table_from_grid
from rollbook_core.reading.tables.xlsx_package import damaged_workbook, inspect_package, locked_workbook

_Masks = dict[tuple[int, int], str]


def read_xlsx(path: Path) -> list[Table]:
    return _read(path, inspect_package(path))


def read_xls(path: Path) -> list[Table]:
    """Read a compound file, which is also the wrapping of an encrypted xlsx and of old Word documents."""
    content = path.read_bytes()

    def has_stream(name: str) -> bool:
        return f"{name}\0".encode("utf-16-le") in content

    if has_stream("EncryptedPackage"):
        raise locked_workbook()
    if not has_stream("Workbook") and (has_stream("WordDocument") or has_stream("PowerPoint Document")):
        raise Unreadable(
            "unsupported_format",
            "The file is an old Word or PowerPoint document. Save it in a current format, or the table as xlsx or CSV.",
        )
    return _read(path, {})


def _read(path: Path, masks: dict[str, _Masks]) -> list[Table]:
    try:
        # Given a path, the parser would go by its extension.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheets = [
                (about, workbook.get_sheet_by_index(index))
                for index, about in enumerate(workbook.sheets_metadata)
                if about.typ == SheetTypeEnum.WorkSheet
            ]
        tables = [
            table_from_grid(
                partial(_grid, sheet, masks.get(about.name, {})),
                sheet=clean(about.name),
                hidden=about.visible != SheetVisibleEnum.Visible,
                merged=[(top + 1, end + 1, at) for (top, at), (end, _) in sheet.merged_cell_ranges or () if end > top],
            )
            for about, sheet in sheets
        ]
    except PasswordError:
        raise locked_workbook() from None
    except BaseException as error:
        # A panic in the parser's Rust code is no Exception, and its class cannot be imported.
        if isinstance(error, CalamineError | ValueError | OverflowError) or type(error).__name__ == "PanicException":
            raise damaged_workbook() from None
        raise
    return sorted((table for table in tables if table), key=lambda table: table.hidden)


def _grid(sheet: CalamineSheet, masks: _Masks) -> Iterator[Row]:
    if sheet.start is None:
        return
    # The parser's rows begin at the top of the sheet, but at its first column in use.
    first_column = sheet.start[1] + 1
    for number, values in enumerate(sheet.iter_rows(), 1):
        cells = [_cell(value) for value in values]
        for place, cell in enumerate(cells if masks else ()):
            if type(cell) is int and cell >= 0 and (mask := masks.get((number, first_column + place))):
                cells[place] = _padded(cell, mask)
        yield Row(number, [None] * (first_column - 1) + cells)


def _cell(value: Cell | timedelta) -> Cell:
    if isinstance(value, str):
        return clean(value, keep_line_endings=True) if value.strip() else None
    if isinstance(value, float):
        # Excel shows 15 digits; those after them are noise from binary arithmetic.
        return int(value) if value.is_integer() and abs(value) <= 2**53 else float(f"{value:.15g}")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value < timedelta(0) else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return value


def _padded(number: int, mask: str) -> str:
    digits = list(str(number).zfill(mask.count("0")))
    shown = [digits.pop() if sign == "0" else sign for sign in reversed(mask)]
    return "".join(digits + shown[::-1])
