"""Read each page in the way that suits it: by the places of its words, as a flow of text, or by OCR."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import TYPE_CHECKING, Literal

import pypdfium2
from PIL import Image
from pypdfium2 import raw

from rollbook_core.reading.documents.pdf import quality
from rollbook_core.reading.documents.pdf.geometry import Span, joined
from rollbook_core.reading.documents.pdf.glyphs import ordered_text
from rollbook_core.reading.documents.pdf.ink import Ink, read_ink
from rollbook_core.reading.documents.pdf.ocr import DPI, MOST_PIXELS, SURE, Scan, Scanner
from rollbook_core.reading.documents.pdf.paragraphs import Line
from rollbook_core.reading.documents.pdf.tables import Table, ruled_tables
from rollbook_core.reading.refusals import attempt, damaged, password_protected
from rollbook_core.reading.source import Source

if TYPE_CHECKING:
    from rollbook_core.reading.documents.pdf.second_reading import SecondReading

Fault = Literal["scanned", "unsure", "garbled", "damaged"]

# Scanners stamp a page number, a date or their own name on the picture.
STAMP_LETTERS = 40
LONG_STAMP_LETTERS = 200
# More shapes than a blank page's rules and frames have: letters drawn as outlines.
OUTLINE_SHAPES = 20


@dataclass
class Page:
    number: int
    height: float = 0
    spans: list[Span] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    """In place of `spans`, where the places of words do not give their order."""
    annotations: list[str] = field(default_factory=list)
    fault: Fault | None = None
    ocr: bool = False

    @cached_property
    def usual_size(self) -> float:
        return median([span.size for span in self.spans] or [0])

    @property
    def letter_count(self) -> int:
        cells = (cell.text for table in self.tables for row in table.rows for cell in row)
        return len(
            quality.letters("".join([*cells, *(each.text for each in self.spans), *(each.text for each in self.lines)]))
        )

    def take_scan(self, scan: Scan) -> None:
        """OCR takes the place of the page's own text if it finds clearly more, or if that is garbled."""
        found = len(quality.letters("".join(span.text for span in scan.spans)))
        if found > (0 if self.fault == "garbled" else 1.2 * self.letter_count):
            self.spans, self.tables, self.lines, self.ocr = scan.spans, [], [], True
            self.height = scan.picture.height * 72 / DPI
            self.fault = "unsure" if scan.confidence < SURE or scan.doubtful_share > 0.15 else None


class PdfFile:
    """PDFium reads it, and pypdf helps out. Either may fail where the other does not."""

    def __init__(self, source: Source) -> None:
        self._path, self._scanner = source.path, Scanner(source)
        try:
            self._pdfium = pypdfium2.PdfDocument(source.path)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise password_protected() from error
            self._pdfium = None
        self.page_count: int = len(self._pdfium or self._second.pages)
        if not self.page_count:
            raise damaged()

    @cached_property
    def _second(self) -> "SecondReading":
        # Most files never need pypdf, which takes as long to import as fifteen pages to read.
        from rollbook_core.reading.documents.pdf.second_reading import SecondReading

        return SecondReading(self._path, len(self._pdfium or ()))

    def close(self) -> None:
        if self._pdfium is not None:
            self._pdfium.close()

    def title(self) -> str:
        return attempt(lambda: str(self._pdfium.get_metadata_value("Title"))) or ""

    def page(self, index: int, before_ocr: Callable[[], None]) -> Page:
        page = Page(index + 1)
        if (drawn := attempt(lambda: self._pdfium[index])) is None:
            self._read_flow(page, "")
            page.annotations = self._second.annotations(index)
            return page
        with closing(drawn):
            if self._read_text(page, drawn) and self._scanner.is_available():
                before_ocr()
                page.take_scan(self._scanner.read(_rendered(drawn, DPI / 72)))
            if _has_notes(drawn):
                page.annotations += self._second.annotations(index)
        return page

    def drawn(self, index: int) -> tuple[Image.Image, list[Span], float]:
        """A picture of the page, its text, and the pixels to a point."""
        with closing(self._pdfium[index]) as drawn:
            page = Page(index + 1)
            if self._read_text(page, drawn, find_tables=False) and self._scanner.is_available():
                page.take_scan(scan := self._scanner.read(_rendered(drawn, DPI / 72)))
                if page.ocr:
                    return scan.picture, scan.spans, DPI / 72
            picture = _rendered(drawn, 2.5)
            return picture, page.spans, picture.width / drawn.get_width()

    def _read_text(self, page: Page, drawn: pypdfium2.PdfPage, *, find_tables: bool = True) -> bool:
        """Says whether the page calls for OCR."""
        text_page = drawn.get_textpage()
        text = text_page.get_text_range()
        letters = len(quality.letters(text))
        is_placeable = (
            letters and not quality.RIGHT_TO_LEFT.search(text) and not quality.is_garbled(text.replace("\ufffe", ""))
        )
        ink: Ink | None = attempt(lambda: read_ink(drawn, text_page, text)) if is_placeable else None
        if ink and not ink.is_vertical:
            page.height, page.annotations = drawn.get_height(), [ink.slanted] if ink.slanted else []
            page.tables, words = ruled_tables(ink.rules if find_tables else [], ink.words, page.number)
            page.spans = joined(words)
        else:
            self._read_flow(page, attempt(lambda: ordered_text(text_page)) or "")
        if is_scan := _is_scan(drawn, letters):
            page.fault = "scanned" if letters <= STAMP_LETTERS else page.fault
        return is_scan or (page.fault == "garbled" and not page.lines)

    def _read_flow(self, page: Page, from_pdfium: str) -> None:
        first, sizes = self._second.text_and_sizes(page.number - 1)
        text = quality.better_text(first or "", from_pdfium)
        if first is None and not text.strip():
            page.fault = "damaged"
        elif quality.is_garbled(first or "") or quality.is_garbled(text):
            page.fault = "garbled"
        if text.strip() and not quality.is_noise(text):
            page.lines = [
                Line(" ".join(line.split()), sizes.get("".join(line.split()), 0)) for line in text.splitlines()
            ]


def _has_notes(page: pypdfium2.PdfPage) -> bool:
    kinds = set()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        kinds.add(raw.FPDFAnnot_GetSubtype(note := raw.FPDFPage_GetAnnot(page, index)))
        raw.FPDFPage_CloseAnnot(note)
    return bool(kinds - {raw.FPDF_ANNOT_LINK})


def _rendered(page: pypdfium2.PdfPage, scale: float) -> Image.Image:
    width, height = page.get_size()
    scale = min(scale, math.sqrt(MOST_PIXELS / (width * height)), 30_000 / max(width, height))
    picture: Image.Image = page.render(scale=scale).to_pil()
    return picture


def _is_scan(page: pypdfium2.PdfPage, letters: int) -> bool:
    # A slide has few words too, and often a picture behind them.
    if letters > (LONG_STAMP_LETTERS if page.get_height() > page.get_width() else STAMP_LETTERS):
        return False
    shapes = list(page.get_objects())
    images = [shape.get_bounds() for shape in shapes if shape.type == raw.FPDF_PAGEOBJ_IMAGE]
    if not letters:
        return bool(images) or len(shapes) > OUTLINE_SHAPES
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in images)
    return bool(covered > page.get_width() * page.get_height() / 2)
