"""What pypdf adds to PDFium: a second reading of a doubtful page, and its form values and notes."""

import math
from pathlib import Path
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import LimitReachedError
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, PdfObject, StreamObject, create_string_object

from rollbook_core.reading.documents.grid import row_text
from rollbook_core.reading.documents.pdf.geometry import BOLD_FONT, BOLD_SCALE
from rollbook_core.reading.refusals import attempt, too_large

PASSWORD_FLAG = 1 << 13


class SecondReading:
    def __init__(self, path: Path, least_pages: int) -> None:
        pages = attempt(lambda: list(PdfReader(path).pages)) or []
        # pypdf skips pages that it cannot find, which would shift the numbers of the rest.
        self.pages = pages if len(pages) >= least_pages else []

    def text_and_sizes(self, index: int) -> tuple[str | None, dict[str, float]]:
        """None if the page is damaged. A line's size is under its text without white space."""
        sizes: dict[str, float] = {}
        return attempt(lambda: _text_and_sizes(self.pages[index], sizes)), sizes

    def annotations(self, index: int) -> list[str]:
        return attempt(lambda: _annotation_texts(self.pages[index])) or []


def _text_and_sizes(page: PageObject, sizes: dict[str, float]) -> str:
    line: list[tuple[str, float]] = []

    def end_line() -> None:
        if line:
            # The smallest size counts, so that a large initial makes no heading.
            sizes["".join(text for text, _ in line)] = min(size for _, size in line)
            line.clear()

    def visit(text: str, page_matrix: list[float], text_matrix: list[float], font: Any, size: float) -> None:
        scale = math.hypot(*page_matrix[2:4]) * math.hypot(*text_matrix[2:4])
        if font and BOLD_FONT.search(str(font.get("/BaseFont"))):
            scale *= BOLD_SCALE
        # Stamps and watermarks are large, but lie at an angle.
        if abs(text_matrix[0] * page_matrix[1] + text_matrix[1] * page_matrix[3]) > 0.1 * scale:
            scale = 0
        for index, part in enumerate(text.split("\n")):
            if index:
                end_line()
            if letters := "".join(part.split()):
                line.append((letters, round(abs(size) * scale, 1)))

    try:
        text = page.extract_text(visitor_text=visit)
    except LimitReachedError as error:
        if "decompress" in str(error):
            raise too_large("A page of the PDF is too large once unpacked") from error
        raise
    end_line()
    return text


def _annotation_texts(page: PageObject) -> list[str]:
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
