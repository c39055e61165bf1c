"""What PDFium finds drawn on a page: words and rules, with their places. Words that a rule strikes out are left out."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from rollbook_core.reading.documents.marks import in_font
from rollbook_core.reading.documents.pdf.geometry import BOLD_FONT, Box, Span
from rollbook_core.reading.documents.pdf.glyphs import STRAY_LETTER

THICKEST_RULE = 3
# Beyond these, the paths are a drawing.
MOST_RULES = 3_000
MOST_SEGMENTS = 1_000

# PDFium marks a hyphen at the end of a line with U+FFFE, and goes on without a break.
_WORD = re.compile(r"[^\s\ufffe]+\ufffe?|\ufffe")
_SYMBOLS = re.compile(r"symbol|wingdings(?![ -]?\d)", re.IGNORECASE)


@dataclass
class Ink:
    words: list[Span] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    slanted: str = ""
    """Stamps, watermarks and whatever else lies at an angle to the rest."""
    is_vertical: bool = False
    """Its lines run downwards, so `words` are of no use."""


class _Style(NamedTuple):
    size: float
    bold: bool
    symbols: str
    degrees: int


def read_ink(page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage, text: str) -> Ink:
    """The page is turned, in memory, so that most of its text is upright."""
    count = text_page.count_chars()
    if len(text) != count:
        text = "".join(_character(text_page, index) for index in range(count))
    text = re.sub("\ufffe", lambda sign: sign[0] if raw.FPDFText_IsHyphen(text_page, sign.start()) else "\0", text)
    letters = _Letters(text_page, text)
    sample = [word.start() for word in _WORD.finditer(text)]
    turns = Counter(letters.style(at).degrees for at in sample[:: len(sample) // 20 + 1])
    degrees = max((0, 90, 180, 270), key=turns.__getitem__)
    page.set_rotation(degrees)
    upright = _upright(page, degrees)
    ink = Ink(rules=_rules(page, upright))
    strikes = [rule for rule in ink.rules if rule.top == rule.bottom] + list(_strike_notes(page, upright))
    slanted, downward, before, before_end = [], 0, None, -1
    for start, end in letters.pieces(each_letter=bool(STRAY_LETTER.search(text))):
        if abs((letters.style(start).degrees - degrees + 180) % 360 - 180) > 5:
            slanted.append(" " * text[start - 1].isspace() + text[start:end])
            continue
        word, drop = letters.span(start, end, upright)
        if before and word.text >= "\u3000":
            downward += abs(word.left - before.left) < 1 and 0 < word.baseline - before.baseline < 1.15 * word.size
        downward += (end - start) * (drop > word.size / 2)
        word.follows = before if text[before_end:start] == " " else None
        ink.words.append(word)
        letters.places[id(word)] = start, end
        before, before_end = word, end
    ink.slanted = "".join(slanted).replace("\ufffe", "-")
    ink.is_vertical = downward > len(text) / 4
    for rule in strikes:
        ink.words = letters.unstruck(ink.words, rule, upright)
    return ink


class _Letters:
    """Asking PDFium about a letter is slow, so a word that was drawn in one go is asked only about its ends."""

    def __init__(self, page: pypdfium2.PdfTextPage, text: str) -> None:
        self._page, self._text = page.raw, text
        self._styles: dict[bytes, _Style] = {}
        self._box, self._x, self._y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
        self.places: dict[int, tuple[int, int]] = {}

    def pieces(self, *, each_letter: bool) -> Iterator[tuple[int, int]]:
        for word in _WORD.finditer(self._text):
            start, end = word.span()
            if each_letter:
                yield from pairwise(range(start, end + 1))
            elif end - start == 1 or self._object(start) == self._object(end - 1):
                yield start, end
            else:
                for _, group in groupby(range(start, end), key=self._object):
                    indices = list(group)
                    yield indices[0], indices[-1] + 1

    def style(self, index: int) -> _Style:
        if (key := self._object(index)) not in self._styles:
            matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
            raw.FPDFText_GetMatrix(self._page, index, matrix)
            raw.FPDFText_GetFontInfo(self._page, index, name, len(name), None)
            raw.FPDFText_GetLooseCharBox(self._page, index, self._box)
            font, stated = name.value.decode("latin-1"), raw.FPDFText_GetFontSize(self._page, index)
            degrees = round(math.degrees(math.atan2(matrix.b * stated, matrix.a * stated))) % 360
            size = abs(stated) * math.hypot(matrix.c, matrix.d)
            drawn = self._box.right - self._box.left if degrees % 180 == 90 else self._box.top - self._box.bottom
            # A font of bitmaps may have any scale.
            size = max(drawn if size < drawn / 4 else size, 1)
            symbols = found[0] if (found := _SYMBOLS.search(font)) else ""
            self._styles[key] = _Style(round(size, 1), bool(BOLD_FONT.search(font)), symbols, degrees)
        return self._styles[key]

    def span(self, start: int, end: int, upright: PdfMatrix) -> tuple[Span, float]:
        """Also how far its last letter lies below its first."""
        style, box = self.style(start), self._box
        raw.FPDFText_GetCharOrigin(self._page, start, self._x, self._y)
        left, baseline = upright.on_point(self._x.value, self._y.value)
        raw.FPDFText_GetLooseCharBox(self._page, end - 1, box)
        (x1, y1), (x2, y2) = upright.on_point(box.left, box.top), upright.on_point(box.right, box.bottom)
        text = self._text[start:end].replace("\ufffe", "-").replace("\0", "")
        text = in_font(text, style.symbols, private_only=True) if style.symbols else text
        drop = min(y1, y2) - baseline + style.size / 2
        return Span(text, left, max(x1, x2, left), baseline, style.size, style.bold), drop

    def unstruck(self, words: list[Span], rule: Box, upright: PdfMatrix) -> list[Span]:
        y = rule.top
        level = (word for word in words if 0.12 < (word.baseline - y) / word.size < 0.55)
        hit = [word for word in level if word.text and word.left < rule.right and word.right > rule.left]
        # A border or an axis runs on past the text that it happens to cross.
        if not hit or min(w.left - w.size for w in hit) > rule.left or max(w.right + w.size for w in hit) < rule.right:
            return words
        struck = set(map(id, hit))
        kept = [word for word in words if id(word) not in struck]
        for word in hit:
            for index in range(*self.places[id(word)]):
                letter, _ = self.span(index, index + 1, upright)
                if not rule.left < (letter.left + letter.right) / 2 < rule.right:
                    self.places[id(letter)] = index, index + 1
                    kept.append(letter)
        # A word without text holds the place, so that the line does not fall into two columns.
        return [*kept, Span("", rule.left, rule.right, hit[0].baseline, hit[0].size, hit[0].bold)]

    def _object(self, index: int) -> bytes:
        return bytes(raw.FPDFText_GetTextObject(self._page, index))


def _character(page: pypdfium2.PdfTextPage, index: int) -> str:
    code = raw.FPDFText_GetUnicode(page, index)
    return "\ufffe" if code == 2 else chr(code if code <= 0x10FFFF else 0xFFFD)


def _upright(page: pypdfium2.PdfPage, degrees: int) -> PdfMatrix:
    left, bottom, right, top = page.get_bbox()
    return {
        0: PdfMatrix(1, 0, 0, -1, -left, top),
        90: PdfMatrix(0, 1, 1, 0, -bottom, -left),
        180: PdfMatrix(-1, 0, 0, 1, right, -bottom),
        270: PdfMatrix(0, -1, -1, 0, top, right),
    }[degrees]


def _rules(page: pypdfium2.PdfPage, upright: PdfMatrix) -> list[Box]:
    rules: list[Box] = []
    shapes = (raw.FPDFPage_GetObject(page, at) for at in range(raw.FPDFPage_CountObjects(page)))
    for path, matrix in _paths(shapes, upright):
        rules += _rules_of_path(path, matrix)
        if len(rules) > MOST_RULES:
            return []
    return rules


def _paths(shapes: Iterator[Any], outer: PdfMatrix) -> Iterator[tuple[Any, PdfMatrix]]:
    for shape in shapes:
        if (kind := raw.FPDFPageObj_GetType(shape)) in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_FORM):
            raw.FPDFPageObj_GetMatrix(shape, own := raw.FS_MATRIX())
            matrix = PdfMatrix.from_raw(own).multiply(outer)
            if kind == raw.FPDF_PAGEOBJ_PATH:
                yield shape, matrix
            else:
                inside = [raw.FPDFFormObj_GetObject(shape, at) for at in range(raw.FPDFFormObj_CountObjects(shape))]
                yield from _paths(iter(inside), matrix)


def _rules_of_path(path: Any, matrix: PdfMatrix) -> Iterator[Box]:
    """Its level and upright strokes, or the thin bars that it fills."""
    if (count := raw.FPDFPath_CountSegments(path)) > MOST_SEGMENTS:
        return
    fill, is_stroked, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(path, fill, is_stroked)
    figures: list[list[tuple[float, float]]] = []
    for at in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        if (kind := raw.FPDFPathSegment_GetType(segment)) == raw.FPDF_SEGMENT_BEZIERTO:
            return
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if kind == raw.FPDF_SEGMENT_MOVETO or not figures:
            figures.append([])
        figures[-1].append(matrix.on_point(x.value, y.value))
    for points in figures:
        for part in pairwise(points) if is_stroked else [points] if fill else ():
            xs, ys = zip(*part, strict=True)
            width, height = max(xs) - min(xs), max(ys) - min(ys)
            if height <= THICKEST_RULE < width:
                yield Box(min(xs), middle := min(ys) + height / 2, max(xs), middle)
            elif width <= THICKEST_RULE < height:
                yield Box(middle := min(xs) + width / 2, min(ys), middle, max(ys))


def _strike_notes(page: pypdfium2.PdfPage, upright: PdfMatrix) -> Iterator[Box]:
    """What a reviewer has struck out in a PDF viewer."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, quad = raw.FPDFPage_GetAnnot(page, index), raw.FS_QUADPOINTSF()
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT:
            for at in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                raw.FPDFAnnot_GetAttachmentPoints(note, at, quad)
                corners = ((quad.x1, quad.y1), (quad.x2, quad.y2), (quad.x3, quad.y3), (quad.x4, quad.y4))
                xs, ys = zip(*(upright.on_point(*corner) for corner in corners), strict=True)
                yield Box(min(xs), sum(ys) / 4, max(xs), sum(ys) / 4)
        raw.FPDFPage_CloseAnnot(note)
