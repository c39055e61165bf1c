"""Word: the body with its tables and text boxes, then notes, comments, headers and footers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from zipfile import ZipFile

from rollbook_core.reading.documents import office
from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.grid import Cell, span, table_blocks
from rollbook_core.reading.documents.office import Element, Part, attribute_of, local_name, setting
from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source

_MARGINS = {
    "footnotes": "Footnotes",
    "endnotes": "Endnotes",
    "comments": "Comments",
    "header": "Header",
    "footer": "Footer",
}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, text that a tracked change removes, and the reading aids above Japanese and Chinese words.
_SKIPPED = {"pPr", "rPr", "sdtPr", "del", "moveFrom", "rt"}
_OFF = {None, "0", "false", "off"}


def read(source: Source, report: Report) -> list[Block]:
    with ZipFile(source.path) as archive:
        main = office.main_part(archive)
        report.title = office.stored_title(archive)
        headings = _heading_styles(main)
        blocks = list(_Story(main, headings).blocks(main.xml()))
        for kind, locator in _MARGINS.items():
            found = [block for part in main.linked(kind) for block in _Story(part, set()).blocks(part.xml())]
            # First, odd and even pages, and every section, each have a header, and mostly the same one.
            repeats = kind in ("header", "footer")
            blocks += [replace(block, locator=locator) for block in (dict.fromkeys(found) if repeats else found)]
        if any(link.kind.lower() == "afchunk" for link in main.links.values()):
            report.warnings.append("A document embedded in this one was not read. Save the file in Word to merge it.")
        if not blocks and office.has_pictures(main):
            raise Unreadable("no_text", "The document holds only pictures. Run OCR on them, and upload the result.")
        return blocks


def _heading_styles(main: Part) -> set[str]:
    """Ids of heading styles. Word translates a style's id, but not its name."""
    styles = [style for part in main.linked("styles") for style in part.xml().iterfind("{*}style")]
    return {
        attribute_of(style, "styleId")
        for style in styles
        if re.fullmatch(r"heading \d|title", setting(style, "name") or "", re.IGNORECASE) or _is_in_outline(style)
    }


def _is_in_outline(element: Element) -> bool:
    return setting(element, "pPr/outlineLvl") not in (None, "9")


class _Story:
    """The running text of one part."""

    def __init__(self, part: Part, heading_styles: set[str]) -> None:
        self.part = part
        self.heading_styles = heading_styles

    def blocks(self, container: Element) -> Iterator[Block]:
        for child in container:
            name = local_name(child)
            if name == "p":
                yield from self._paragraph(child)
            elif name == "tbl":
                yield from table_blocks([self._cells(row) for row in _children(child, "tr")])
            elif name not in _SKIPPED:
                yield from self.blocks(child)

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        floating: list[Block] = []
        text = "".join(self._runs(paragraph, floating))
        if text.strip():
            is_heading = setting(paragraph, "pPr/pStyle") in self.heading_styles or _is_in_outline(paragraph)
            yield Block(text, "heading" if is_heading else "paragraph")
        yield from floating

    def _runs(self, element: Element, floating: list[Block]) -> Iterator[str]:
        """The text in line. What is only anchored here goes to `floating`, so that it splits no sentence."""
        for child in element:
            name = local_name(child)
            if name == "t":
                yield child.text or ""
            elif name in _CHARACTERS:
                yield _CHARACTERS[name]
            elif name == "ffData":
                yield _form_value(child)
            elif name == "txbxContent":
                floating += self.blocks(child)
            elif name in ("chart", "relIds"):
                floating += office.graphic_blocks(child, self.part)
            elif name not in _SKIPPED:
                yield from self._runs(child, floating)

    def _cells(self, row: Element) -> list[Cell]:
        is_header = setting(row, "trPr/tblHeader") not in _OFF
        indent = setting(row, "trPr/gridBefore")
        cells = [] if indent in _OFF else [Cell([], width=span(indent))]
        for cell in _children(row, "tc"):
            runs = [run for run in cell.iter("{*}r") if run.findtext("{*}t")]
            is_bold = all(setting(run, "rPr/b") not in _OFF for run in runs)
            cells.append(
                Cell(
                    list(self.blocks(cell)),
                    width=span(setting(cell, "tcPr/gridSpan")),
                    continues_above=setting(cell, "tcPr/vMerge") in ("", "continue"),
                    stands_out=is_header or is_bold,
                )
            )
        return cells


def _children(element: Element, name: str) -> Iterator[Element]:
    """A table's rows or a row's cells, also where a content control wraps them."""
    for child in element:
        if local_name(child) == name:
            yield child
        else:
            yield from _children(child, name)


def _form_value(field: Element) -> str:
    """The state of a check box or drop-down list. A text field's value is ordinary text."""
    if setting(field, "checkBox") is not None:
        checked = setting(field, "checkBox/checked")
        return "☐" if (setting(field, "checkBox/default") if checked is None else checked) in _OFF else "☒"
    entries = {str(index): attribute_of(entry, "val") for index, entry in enumerate(field.iter("{*}listEntry"))}
    return entries.get(setting(field, "ddList/result") or setting(field, "ddList/default") or "0", "")
