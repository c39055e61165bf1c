"""How a workbook shows its cells, which the parser of its values does not tell: formats, fonts and merges."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lxml import etree

from rollbook_core.reading.documents import office
from rollbook_core.reading.documents.marks import in_font, shifted
from rollbook_core.reading.documents.number_formats import BUILT_IN, formatted
from rollbook_core.reading.documents.office import Element, setting
from rollbook_core.reading.documents.sheet_layout import Merge
from rollbook_core.reading.tables import Cell, cell_text

_OFF = (None, "0", "false")
_SHIFTS = {"superscript": 1, "subscript": -1}


@dataclass(frozen=True, slots=True)
class Font:
    name: str | None = None
    bold: bool = False
    struck: bool = False
    shift: int = 0

    def show(self, text: str) -> str:
        return "" if self.struck else shifted(in_font(text, self.name), self.shift)


@dataclass(frozen=True, slots=True)
class Look:
    font: Font = Font()
    number_format: str = ""
    runs: tuple[tuple[str, Font | None], ...] = ()
    """The parts of a text in several fonts. One without a font has the cell's."""

    def show(self, cell: Cell) -> str:
        if self.runs:
            return "".join((font or self.font).show(text) for text, font in self.runs)
        if isinstance(cell, int | float) and not isinstance(cell, bool) and self.number_format:
            return "" if self.font.struck else formatted(cell, self.number_format)
        return self.font.show(cell_text(cell))


@dataclass
class SheetLooks:
    rows: Iterator[tuple[int, dict[int, Look]]]
    """In order. Rows count from 1, and columns from 0."""
    merges: list[Merge]


class XlsxLooks:
    def __init__(self, archive: ZipFile) -> None:
        self._book = book = office.main_part(archive)
        self._looks: list[Look] = []
        for styles in (part.xml() for part in book.linked("styles")):
            fonts = dict(enumerate(map(_font, styles.iterfind("{*}fonts/{*}font"))))
            codes = BUILT_IN | {
                int(n.get("numFmtId", 0)): n.get("formatCode", "") for n in styles.iterfind("{*}numFmts/*")
            }
            self._looks = [
                Look(fonts.get(int(xf.get("fontId", 0)), Font()), codes.get(int(xf.get("numFmtId", 0)), ""))
                for xf in styles.iterfind("{*}cellXfs/{*}xf")
            ]
        strings = (item for part in book.linked("sharedStrings") for item in _streamed(part, "si"))
        self._rich = {str(index): runs for index, item in enumerate(strings) if (runs := _runs(item))}

    def sheets(self) -> dict[str, office.Part]:
        entries = self._book.xml().iterfind("{*}sheets/{*}sheet")
        parts = {entry.get("name", ""): self._book.follow(office.attribute_of(entry, "id")) for entry in entries}
        return {name: part for name, part in parts.items() if part}

    def of(self, part: office.Part) -> SheetLooks:
        ranges = (each.get("ref", "") for each in _streamed(part, "row", "mergeCell"))
        corners = (ref.partition(":") for ref in ranges if ":" in ref)
        return SheetLooks(self._rows(part), [(*_place(first), *_place(last)) for first, _, last in corners])

    def _rows(self, part: office.Part) -> Iterator[tuple[int, dict[int, Look]]]:
        number = 0
        for row in _streamed(part, "row"):
            number, column, looks = int(row.get("r", number + 1)), -1, {}
            for cell in row.iterfind("{*}c"):
                column = _place(ref)[1] if (ref := cell.get("r")) else column + 1
                look = self._looks[at] if (at := int(cell.get("s") or 0)) < len(self._looks) else Look()
                inline = cell.find("{*}is") if cell.get("t") == "inlineStr" else None
                shared = self._rich.get(cell.findtext("{*}v") or "") if self._rich and cell.get("t") == "s" else None
                runs = shared if inline is None else _runs(inline)
                looks[column] = Look(look.font, runs=runs) if runs else look
            yield number, looks


def xls_looks(path: Path) -> dict[str, SheetLooks]:
    import xlrd

    book = xlrd.open_workbook(file_contents=path.read_bytes(), formatting_info=True, ragged_rows=True)
    fonts = [
        Font(f.name, f.weight > 500, bool(f.struck_out), {1: 1, 2: -1}.get(f.escapement, 0)) for f in book.font_list
    ]
    codes = {key: each.format_str or "" for key, each in book.format_map.items()}
    looks = [Look(fonts[xf.font_index], codes.get(xf.format_key, "")) for xf in book.xf_list]

    def look(sheet: Any, row: int, column: int) -> Look:
        plain: Look = looks[sheet.cell_xf_index(row, column)]
        if not (changes := sheet.rich_text_runlist_map.get((row, column))):
            return plain
        text, starts = sheet.cell_value(row, column), [(0, None), *((at, fonts[font]) for at, font in changes)]
        runs = ((text[at:end], font) for (at, font), (end, _) in pairwise([*starts, (len(text), None)]))
        return Look(plain.font, runs=tuple(runs))

    def rows(sheet: Any) -> Iterator[tuple[int, dict[int, Look]]]:
        for row in range(sheet.nrows):
            yield row + 1, {column: look(sheet, row, column) for column in range(sheet.row_len(row))}

    return {
        sheet.name: SheetLooks(
            rows(sheet), [(top + 1, left, end, right - 1) for top, end, left, right in sheet.merged_cells]
        )
        for sheet in book.sheets()
    }


def _streamed(part: office.Part, *names: str) -> Iterator[Element]:
    with part.archive.open(part.name) as file:
        tags = [f"{{*}}{name}" for name in names]
        for _, element in etree.iterparse(file, tag=tags, resolve_entities=False, huge_tree=True):
            yield element
            element.clear()


def _font(font: Element) -> Font:
    name, shift = setting(font, "name") or setting(font, "rFont"), _SHIFTS.get(setting(font, "vertAlign") or "", 0)
    return Font(name, setting(font, "b") not in _OFF, setting(font, "strike") not in _OFF, shift)


def _runs(item: Element) -> tuple[tuple[str, Font | None], ...]:
    return tuple(
        ((run.findtext("{*}t") or "").replace("_x000D_", ""), next(map(_font, run.iterfind("{*}rPr")), None))
        for run in item.iterfind("{*}r")
    )


def _place(reference: str) -> tuple[int, int]:
    column = 0
    for letter in re.sub(r"[^A-Z]", "", reference.upper()):
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(re.sub(r"\D", "", reference) or 0), column - 1
