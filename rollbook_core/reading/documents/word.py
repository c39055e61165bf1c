"""Word: the body with its tables and text boxes, then notes, comments, headers and footers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from zipfile import ZipFile

from rollbook_core.reading.documents import office
from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.document import read_pictures
from rollbook_core.reading.documents.drawings import graphic_blocks
from rollbook_core.reading.documents.equations import office_math
from rollbook_core.reading.documents.grid import Cell, span, table_blocks
from rollbook_core.reading.documents.marks import in_font, shifted
from rollbook_core.reading.documents.office import Element, Part, attribute_of, local_name, setting
from rollbook_core.reading.documents.word_styles import OFF, Styles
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
_SHIFTS = {"superscript": 1, "subscript": -1}


def read(source: Source, report: Report) -> list[Block]:
    with ZipFile(source.path) as archive:
        main = office.main_part(archive)
        report.title = office.stored_title(archive)
        styles = Styles(main)
        blocks = list(_Story(main, styles).blocks(main.xml()))
        for kind, locator in _MARGINS.items():
            found = [
                block for part in main.linked(kind) for block in _Story(part, styles, is_body=False).blocks(part.xml())
            ]
            # First, odd and even pages, and every section, each have a header, and mostly the same one.
            repeats = kind in ("header", "footer")
            blocks += [replace(block, locator=locator) for block in (dict.fromkeys(found) if repeats else found)]
        if any(link.kind.lower() == "afchunk" for link in main.links.values()):
            report.warnings.append("A document embedded in this one was not read. Save the file in Word to merge it.")
        if not blocks and office.has_pictures(main):
            return read_pictures(source, report, office.pictures(main))
        return blocks


class _Story:
    """The running text of one part."""

    def __init__(self, part: Part, styles: Styles, *, is_body: bool = True) -> None:
        self.part = part
        self.styles = styles
        self.is_body = is_body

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
        text = "".join(self._runs(paragraph, setting(paragraph, "pPr/pStyle"), floating))
        is_deleted = setting(paragraph, "pPr/rPr/del") is not None and not text.strip()
        number = "" if is_deleted else self.styles.next_number(paragraph)
        if text.strip():
            is_heading = self.is_body and self.styles.is_heading(paragraph)
            yield Block(number + text, "heading" if is_heading else "paragraph")
        yield from floating

    def _runs(self, element: Element, style: str | None, floating: list[Block]) -> Iterator[str]:
        """The text in line. What is only anchored here goes to `floating`, so that it splits no sentence."""
        for child in element:
            name = local_name(child)
            if name == "r":
                yield self._run(child, style, floating)
            elif name == "t":
                yield child.text or ""
            elif name == "sym":
                code = chr(int(attribute_of(child, "char") or "20", 16))
                yield in_font(code, attribute_of(child, "font"))
            elif name in ("oMath", "oMathPara"):
                yield office_math(child)
            elif name in ("footnoteReference", "endnoteReference"):
                if attribute_of(child, "customMarkFollows") in ("", *OFF):
                    yield self.styles.note_mark(name.removesuffix("Reference"), attribute_of(child, "id"))
            elif name in ("footnoteRef", "endnoteRef"):
                for note in child.iterancestors("{*}footnote", "{*}endnote"):
                    yield self.styles.note_mark(local_name(note), attribute_of(note, "id"))
            elif name in _CHARACTERS:
                yield _CHARACTERS[name]
            elif name == "ffData":
                yield _form_value(child)
            elif name == "txbxContent":
                floating += self.blocks(child)
            elif name in ("chart", "relIds"):
                floating += graphic_blocks(child, self.part)
            elif name not in _SKIPPED:
                yield from self._runs(child, style, floating)

    def _run(self, run: Element, style: str | None, floating: list[Block]) -> str:
        look = partial(self.styles.of_run, run, style)
        if any(look(name) not in OFF for name in ("strike", "dstrike", "vanish")):
            return ""
        text = in_font("".join(self._runs(run, style, floating)), look("rFonts", "ascii"))
        # Half-points. Authors also nudge a whole line by a point or so.
        lift = int(position) if re.fullmatch(r"-?\d+", position := look("position") or "") else 0
        return shifted(text, _SHIFTS.get(look("vertAlign") or "", lift if abs(lift) > 4 and len(text) < 5 else 0))

    def _cells(self, row: Element) -> list[Cell]:
        is_header = setting(row, "trPr/tblHeader") not in OFF
        indent = setting(row, "trPr/gridBefore")
        cells = [] if indent in OFF else [Cell([], width=span(indent))]
        for cell in _children(row, "tc"):
            runs = [run for run in cell.iter("{*}r") if run.findtext("{*}t")]
            is_bold = all(setting(run, "rPr/b") not in OFF for run in runs)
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
        return "☐" if (setting(field, "checkBox/default") if checked is None else checked) in OFF else "☒"
    entries = {str(index): attribute_of(entry, "val") for index, entry in enumerate(field.iter("{*}listEntry"))}
    return entries.get(setting(field, "ddList/result") or setting(field, "ddList/default") or "0", "")
