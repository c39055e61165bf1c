"""A picture of one page of a PDF or a scan, with a passage marked on it."""

import io
from contextlib import closing
from difflib import SequenceMatcher

from PIL import Image, ImageDraw

from rollbook_core.reading.documents import pictures
from rollbook_core.reading.documents.base import Report
from rollbook_core.reading.documents.detection import detect_format
from rollbook_core.reading.documents.pdf.columns import spans_in_order
from rollbook_core.reading.documents.pdf.geometry import Box, Span
from rollbook_core.reading.documents.pdf.ocr import DPI, Scanner
from rollbook_core.reading.documents.pdf.pages import PdfFile
from rollbook_core.reading.documents.pdf.quality import letters
from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.source import Source

WIDTH = 1_400
MARKER = (255, 205, 0, 90)
# A run of this many letters is no chance match.
_SURE_LETTERS = 8
_MOST_LETTERS = 30_000


def marked_page(source: Source, number: int, passage: str) -> bytes:
    """As a PNG."""
    match detect_format(source, Report(lambda share: None)):
        case "pdf":
            with closing(PdfFile(source)) as file:
                picture, spans, scale = file.drawn(number - 1)
        case "pictures":
            with pictures.opened(source) as image:
                picture, spans, scale = pictures.frame(image, number - 1), [], DPI / 72
            if (scanner := Scanner(source)).is_available():
                scan = scanner.read(picture)
                picture, spans = scan.picture, scan.spans
        case _:
            raise Unreadable("unsupported_format", "Only a PDF or a picture has pages that can be shown.")
    picture = picture.convert("RGB")
    pen = ImageDraw.Draw(picture, "RGBA")
    for box in passage_boxes(spans, passage):
        pen.rectangle([scale * edge for edge in box], fill=MARKER)
    picture.thumbnail((WIDTH, 3 * WIDTH), Image.Resampling.LANCZOS)
    picture.save(png := io.BytesIO(), "PNG", compress_level=3)
    return png.getvalue()


def passage_boxes(spans: list[Span], passage: str) -> list[Box]:
    """A chunk is not the page's text verbatim: it adds column names, and mends hyphens. So letters are aligned."""
    spans = spans_in_order(spans)
    places = [
        (at, sign, letter) for at, span in enumerate(spans) for sign, c in enumerate(span.text) for letter in letters(c)
    ]
    page, sought = "".join(letter for *_, letter in places[:_MOST_LETTERS]), letters(passage)
    runs = [run for run in SequenceMatcher(None, page, sought, autojunk=False).get_matching_blocks() if run.size]
    marked: dict[int, list[int]] = {}
    for run in runs:
        for at in {at for at, *_ in places[run.a : run.a + run.size]}:
            signs = [sign for span, sign, _ in places[run.a : run.a + run.size] if span == at]
            if run.size >= min(_SURE_LETTERS, len(sought)) or len(signs) == len(letters(spans[at].text)):
                marked.setdefault(at, []).extend(signs)
    return [_box(spans[at], min(signs), max(signs)) for at, signs in marked.items()]


def _box(span: Span, first: int, last: int) -> Box:
    step = (span.right - span.left) / len(span.text)
    right = min(span.left + step * (last + 2), span.right)
    return Box(span.left + step * first - 1, span.top - 0.15 * span.size, right + 1, span.bottom + 0.15 * span.size)
