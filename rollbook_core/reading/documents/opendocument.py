"""OpenDocument text and sheets. A cell stores its text as it is shown, so no number has to be formatted."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from zipfile import ZipFile

from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.document import read_pictures
from rollbook_core.reading.documents.equations import mathml
from rollbook_core.reading.documents.grid import Cell, span, table_blocks
from rollbook_core.reading.documents.marks import in_font, shifted
from rollbook_core.reading.documents.numbering import Level, ListCounter
from rollbook_core.reading.documents.office import Element, Part, attribute_of, local_name
from rollbook_core.reading.documents.sheet_layout import Sheet, Shown, sheet_blocks, warn_of_hidden
from rollbook_core.reading.refusals import password_protected
from rollbook_core.reading.source import Source

_SKIPPED = {"tracked-changes", "ruby-text", "desc", "title", "creator", "date", "number", "binary-data"}
_NUMBERS = {"float", "percentage", "currency"}


def read(source: Source, report: Report) -> list[Block]:
    with ZipFile(source.path) as archive:
        names = archive.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise password_protected()
        content, *others = (
            Part(archive, name).xml() for name in ("content.xml", "styles.xml", "meta.xml") if name in names
        )
        report.title = "".join(root.findtext("{*}meta/{*}title") or "" for root in others)
        story = _Story(archive, [*others, content])
        blocks = [block for text in content.iterfind("{*}body/{*}text") for block in story.blocks(text)]
        for table in content.iterfind("{*}body/{*}spreadsheet/{*}table"):
            blocks += story.sheet(table, report)
        if content.find("{*}body/{*}text") is not None:
            for kind in ("header", "footer"):
                margins = [margin for root in others for margin in root.iterfind(f".//{{*}}master-page/{{*}}{kind}")]
                found = dict.fromkeys(block for margin in margins for block in story.blocks(margin))
                story.notes += [replace(block, locator=kind.title()) for block in found]
        inside = [name for name in names if name.startswith("Pictures/")]
        if inside and not blocks:
            return read_pictures(source, report, map(archive.read, inside))
        return blocks + story.notes


class _Story:
    def __init__(self, archive: ZipFile, roots: list[Element]) -> None:
        self.notes: list[Block] = []
        self._archive = archive
        self._styles = {attribute_of(each, "name"): each for root in roots for each in root.iter("{*}style")}
        self._looks: dict[str, dict[str, str]] = {}
        self._levels = {
            attribute_of(each, "name") if local_name(each) == "list-style" else "": dict(_levels(each))
            for root in roots
            for each in root.iter("{*}list-style", "{*}outline-style")
        }
        self._counters: dict[str, ListCounter] = defaultdict(ListCounter)
        self._number = ""

    def blocks(self, container: Element, list_style: str = "", depth: int = -1) -> Iterator[Block]:
        for child in container:
            match local_name(child):
                case "p" | "h":
                    yield from self._paragraph(child, in_list=depth >= 0)
                case "table":
                    yield from table_blocks([self._cells(row) for row in _rows(child)])
                case "list":
                    style = attribute_of(child, "style-name") or list_style
                    goes_on = attribute_of(child, "continue-numbering") == "true" or attribute_of(
                        child, "continue-list"
                    )
                    if depth < 0 and not goes_on:
                        self._counters.pop(style, None)
                    yield from self.blocks(child, style, depth + 1)
                case "list-item":
                    if len(child) and local_name(child[0]) != "list":
                        start = attribute_of(child, "start-value")
                        levels, restart = self._levels.get(list_style, {}), int(start) if start.isdecimal() else None
                        self._number = self._counters[list_style].next(levels, depth, restart=restart)
                    yield from self.blocks(child, list_style, depth)
                case "annotation":
                    self.notes += [replace(block, locator="Comments") for block in self.blocks_of(child)]
                case name if name not in _SKIPPED:
                    yield from self.blocks(child, list_style, depth)

    def blocks_of(self, container: Element) -> list[Block]:
        return list(self.blocks(container))

    def sheet(self, table: Element, report: Report) -> Iterator[Block]:
        sheet, number = Sheet(attribute_of(table, "name")), 1
        for row in _rows(table):
            cells: dict[int, Shown] = {}
            column = 0
            for cell in row:
                repeats = _count(cell, "number-columns-repeated")
                if local_name(cell) == "table-cell" and (shown := self._shown(cell)):
                    cells |= dict.fromkeys(range(column, column + repeats), shown)
                    height, width = _count(cell, "number-rows-spanned"), _count(cell, "number-columns-spanned")
                    if height * width > 1:
                        sheet.merges.append((number, column, number + height - 1, column + width - 1))
                column += repeats
            repeats = _count(row, "number-rows-repeated")
            sheet.rows |= {at: dict(cells) for at in range(number, number + repeats if cells else 0)}
            number += repeats
        if sheet.rows and self._look(table).get("display") == "false":
            warn_of_hidden(report, sheet.name)
        return sheet_blocks(sheet)

    def _shown(self, cell: Element) -> Shown | None:
        look, kind = self._look(cell), attribute_of(cell, "value-type")
        text = "\n".join(block.text for block in self.blocks(cell))
        if kind == "date":
            text = attribute_of(cell, "date-value").removesuffix("T00:00:00")
        elif kind in _NUMBERS and not text.strip("#"):
            text = attribute_of(cell, "value")
        return Shown(text, look.get("font-weight") == "bold") if text.strip() and not _is_struck(look) else None

    def _cells(self, row: Element) -> list[Cell]:
        is_header = local_name(next(row.iterancestors())) == "table-header-rows"
        return [
            Cell(
                self.blocks_of(cell),
                width=span(attribute_of(cell, "number-columns-spanned")),
                height=span(attribute_of(cell, "number-rows-spanned")),
                stands_out=is_header or (len(cell) > 0 and self._look(cell[0]).get("font-weight") == "bold"),
            )
            for cell in row.iterfind("{*}table-cell")
            for _ in range(span(attribute_of(cell, "number-columns-repeated")))
        ]

    def _paragraph(self, paragraph: Element, *, in_list: bool) -> Iterator[Block]:
        is_heading = local_name(paragraph) == "h"
        number, self._number = self._number, ""
        if is_heading and not in_list and attribute_of(paragraph, "is-list-header") != "true":
            number = self._counters[""].next(self._levels.get("", {}), _count(paragraph, "outline-level") - 1)
        floating: list[Block] = []
        if (text := "".join(self._runs(paragraph, {}, floating))).strip():
            yield Block(number + text, "heading" if is_heading else "paragraph")
        yield from floating

    def _runs(self, element: Element, outer: dict[str, str], floating: list[Block]) -> Iterator[str]:
        look = outer | self._look(element)
        yield _as_shown(element.text, look)
        for child in element:
            match local_name(child):
                case "s" | "tab":
                    yield " "
                case "line-break":
                    yield "\n"
                case "note":
                    yield (mark := f"[{child.findtext('{*}note-citation') or '*'}]")
                    text = " ".join(block.text for block in self.blocks(child))
                    self.notes.append(Block(f"{mark} {text}", locator="Footnotes"))
                case "annotation":
                    self.notes += [replace(block, locator="Comments") for block in self.blocks_of(child)]
                case "text-box" | "custom-shape":
                    floating += self.blocks(child)
                case "object":
                    yield self._equation(child)
                case name if name not in _SKIPPED:
                    yield from self._runs(child, look, floating)
            yield _as_shown(child.tail, look)

    def _equation(self, embedded: Element) -> str:
        with suppress(KeyError):
            folder = attribute_of(embedded, "href").removeprefix("./").rstrip("/")
            embedded = Part(self._archive, f"{folder}/content.xml").xml()
        return "".join(map(mathml, embedded.iter("{*}math")))

    def _look(self, element: Element) -> dict[str, str]:
        return self._of_style(attribute_of(element, "style-name"))

    def _of_style(self, name: str) -> dict[str, str]:
        if name not in self._looks:
            self._looks[name] = {}  # Styles may inherit from each other in a circle.
            if (style := self._styles.get(name)) is not None:
                own = {str(key).rpartition("}")[2]: str(value) for each in style for key, value in each.items()}
                self._looks[name] = self._of_style(attribute_of(style, "parent-style-name")) | own
        return self._looks[name]


def _as_shown(text: str | None, look: dict[str, str]) -> str:
    if not text or _is_struck(look) or look.get("display") == "none":
        return ""
    position = (look.get("text-position") or "0").split()[0].removesuffix("%")
    shift = {"super": 1, "sub": -1}.get(position) or float(position)
    return shifted(in_font(text.replace("\n", " "), look.get("font-name")), shift)


def _is_struck(look: dict[str, str]) -> bool:
    return look.get("text-line-through-style", "none") != "none"


def _levels(style: Element) -> Iterator[tuple[int, Level]]:
    for level in style:
        depth = _count(level, "level")
        shown = ".".join(
            f"%{at}" for at in range(max(depth - _count(level, "display-levels"), 0) + 1, min(depth, 9) + 1)
        )
        pattern = attribute_of(level, "num-prefix") + shown + attribute_of(level, "num-suffix")
        yield depth - 1, Level(pattern, attribute_of(level, "num-format")[:1], _count(level, "start-value"))


def _rows(table: Element) -> Iterator[Element]:
    for child in table:
        if local_name(child) == "table-row":
            yield child
        elif local_name(child) in ("table-header-rows", "table-rows", "table-row-group"):
            yield from _rows(child)


def _count(element: Element, attribute: str) -> int:
    text = attribute_of(element, attribute)
    return int(text[:9]) if text.isdecimal() else 1
