"""Read each page with pypdf and with PDFium, and keep the better text. Either may fail where the other does not."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import pypdf
import pypdfium2
from pypdf import PageObject
from pypdf.errors import LimitReachedError
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, PdfObject, StreamObject, create_string_object
from pypdfium2 import raw

from rollbook_core.reading.documents.grid import row_text
from rollbook_core.reading.documents.pdf import quality
from rollbook_core.reading.documents.pdf.glyphs import ordered_text
from rollbook_core.reading.refusals import damaged, password_protected, too_large

# Form values, text boxes and comments, which lie on top of a page and are no part of its text.


PASSWORD_FLAG = 1 << 13


def annotation_texts(page: PageObject) -> list[str]:
    texts = []
    for reference in page.annotations or ():
        annotation = reference.get_object()
        if not isinstance(annotation, DictionaryObject):
            continue
        if annotation.get("/Subtype") == "/Widget":
            texts.append(_field_text(annotation))
        elif annotation.get("/Subtype") not in ("/Link", "/Popup"):
            texts.append(_text(annotation.get("/Contents")))
    # Every button of a radio group carries the group's value.
    return [text for text in dict.fromkeys(texts) if text.strip()]


def _field_text(widget: DictionaryObject) -> str:
    if widget.get_inherited("/Ff", 0) & PASSWORD_FLAG:
        return ""
    value = _text(widget.get_inherited("/V"))
    # A list may store a code, and show a label for it.
    for option in widget.get_inherited("/Opt", ()):
        pair = option.get_object()
        if isinstance(pair, ArrayObject) and _text(pair[0]) == value:
            value = _text(pair[-1])
    return row_text([(_text(widget.get_inherited("/TU")) or _text(widget.get_inherited("/T")), value)])


def _text(stored: PdfObject | None) -> str:
    value = None if stored is None else stored.get_object()
    if isinstance(value, NameObject):
        return "" if value == "/Off" else value.removeprefix("/")
    if isinstance(value, ArrayObject):
        return ", ".join(map(_text, value))
    if isinstance(value, StreamObject):
        return _text(create_string_object(value.get_data()))
    if isinstance(value, bytes):
        return value.decode(errors="ignore")
    return str(value) if isinstance(value, str | int | float) else ""


Fault = Literal["scanned", "garbled", "damaged"]
T = TypeVar("T")

# Scanners stamp a page number, a date or their own name on the picture.
STAMP_LETTERS = 40
# More shapes than a blank page's rules and frames have: letters drawn as outlines.
OUTLINE_SHAPES = 20
# Bold type stands out as much as type that is this much larger.
BOLD_SCALE = 1.2
_BOLD = re.compile(r"bold|cmbx|black", re.IGNORECASE)


@dataclass
class Page:
    number: int
    text: str = ""
    # The font size of each line, by the line's text without white space.
    sizes: dict[str, float] = field(default_factory=dict)
    annotations: list[str] = field(default_factory=list)
    fault: Fault | None = None


class PdfFile:
    def __init__(self, path: Path) -> None:
        try:
            self._pdfium = pypdfium2.PdfDocument(path)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise password_protected() from error
            self._pdfium = None
        self._pages = _attempt(lambda: list(pypdf.PdfReader(path).pages)) or []
        self.page_count: int = max(len(self._pages), len(self._pdfium or ()))
        if not self.page_count:
            raise damaged()
        if self._pdfium and len(self._pages) < self.page_count:
            # pypdf skips pages that it cannot find, which would shift the numbers of the rest.
            self._pages = []

    def close(self) -> None:
        if self._pdfium is not None:
            self._pdfium.close()

    def title(self) -> str:
        return _attempt(lambda: str(self._pdfium.get_metadata_value("Title"))) or ""

    def page(self, index: int) -> Page:
        page = Page(index + 1)
        first = _attempt(lambda: _text_and_sizes(self._pages[index], page.sizes))
        second, is_scan = _attempt(lambda: _text_and_scan(self._pdfium[index])) or (None, False)
        page.annotations = _attempt(lambda: annotation_texts(self._pages[index])) or []
        page.text = quality.better_text(first or "", second or "")
        if is_scan:
            page.fault = "scanned"
        elif first is None and not page.text.strip():
            page.fault = "damaged"
        elif quality.is_garbled(first or "") or quality.is_garbled(page.text):
            page.fault = "garbled"
            if quality.is_noise(page.text):
                page.text = ""
        return page


def _attempt(step: Callable[[], T]) -> T | None:
    """A damaged PDF makes its reader raise almost anything."""
    try:
        return step()
    except MemoryError:
        raise
    except Exception as error:
        if isinstance(error, LimitReachedError) and "decompress" in str(error):
            raise too_large("A page of the PDF is too large once unpacked") from error
        return None


def _text_and_sizes(page: pypdf.PageObject, sizes: dict[str, float]) -> str:
    line: list[tuple[str, float]] = []

    def end_line() -> None:
        if line:
            # The smallest size counts, so that a large initial makes no heading.
            sizes["".join(text for text, _ in line)] = min(size for _, size in line)
            line.clear()

    def visit(text: str, page_matrix: list[float], text_matrix: list[float], font: Any, size: float) -> None:
        scale = math.hypot(*page_matrix[2:4]) * math.hypot(*text_matrix[2:4])
        if font and _BOLD.search(str(font.get("/BaseFont"))):
            scale *= BOLD_SCALE
        # Stamps and watermarks are large, but lie at an angle.
        if abs(text_matrix[0] * page_matrix[1] + text_matrix[1] * page_matrix[3]) > 0.1 * scale:
            scale = 0
        for index, part in enumerate(text.split("\n")):
            if index:
                end_line()
            if letters := "".join(part.split()):
                line.append((letters, round(abs(size) * scale, 1)))

    text = page.extract_text(visitor_text=visit)
    end_line()
    return text


def _text_and_scan(page: pypdfium2.PdfPage) -> tuple[str, bool]:
    try:
        text = ordered_text(page.get_textpage())
        return text, _is_scan(page, len(quality.letters(text)))
    finally:
        page.close()


def _is_scan(page: pypdfium2.PdfPage, letters: int) -> bool:
    if letters > STAMP_LETTERS:
        return False
    shapes = list(page.get_objects())
    images = [shape.get_bounds() for shape in shapes if shape.type == raw.FPDF_PAGEOBJ_IMAGE]
    if not letters:
        return bool(images) or len(shapes) > OUTLINE_SHAPES
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in images)
    return bool(covered > page.get_width() * page.get_height() / 2)
