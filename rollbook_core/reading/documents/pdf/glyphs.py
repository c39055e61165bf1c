"""Put letters in reading order by where they stand, for pages that draw them in another order.

Right-to-left words may be drawn from either end. And where a font lacks some letters, as many lack the Vietnamese
vowels, a line is drawn with gaps, which a second font then fills.
"""

from dataclasses import dataclass
from itertools import groupby, pairwise

import pypdfium2
import regex
from pypdfium2 import raw

from rollbook_core.reading.documents.pdf.quality import RIGHT_TO_LEFT

# A gap of this share of the letters' height parts two words.
WORD_GAP = 0.15

STRAY_LETTER = regex.compile(r"(?<!\S)[^\P{Latin}\x00-\xff]{1,2}(?!\S)")
_RIGHT_TO_LEFT_WORD = rf"{RIGHT_TO_LEFT.pattern}(?:{RIGHT_TO_LEFT.pattern}|\p{{M}})*"
_RIGHT_TO_LEFT_RUN = regex.compile(rf"({_RIGHT_TO_LEFT_WORD})(?: +({_RIGHT_TO_LEFT_WORD}))*")


@dataclass(frozen=True, slots=True)
class _Glyph:
    text: str
    left: float
    bottom: float
    right: float
    top: float


def ordered_text(page: pypdfium2.PdfTextPage) -> str:
    text: str = page.get_text_range()
    # Asking for each letter's place is slow, so it is done only where the order is in doubt.
    if RIGHT_TO_LEFT.search(text) or STRAY_LETTER.search(text):
        lines = groupby(_glyphs(page), key=lambda glyph: glyph.text in "\r\n")
        text = "\n".join(_line_text(list(glyphs)) for is_break, glyphs in lines if not is_break)
    # PDFium marks a hyphen at the end of a line with U+FFFE.
    return text.replace("\r\n", "\n").replace("\ufffe", "-\n")


def _glyphs(page: pypdfium2.PdfTextPage) -> list[_Glyph]:
    glyphs = []
    for index in range(page.count_chars()):
        code = raw.FPDFText_GetUnicode(page, index)
        text = "-\n" if raw.FPDFText_IsHyphen(page, index) else chr(code if code <= 0x10FFFF else 0xFFFD)
        box = page.get_charbox(index, loose=True)
        glyphs += [_Glyph(character, *box) for character in text]
    return glyphs


def _line_text(line: list[_Glyph]) -> str:
    text = "".join(glyph.text for glyph in line)
    if RIGHT_TO_LEFT.search(text):
        return _RIGHT_TO_LEFT_RUN.sub(lambda run: _from_the_right(run, line), text)
    return _with_gaps_filled(line) if STRAY_LETTER.search(text) else text


def _from_the_right(run: regex.Match[str], line: list[_Glyph]) -> str:
    words = [line[start:end] for start, end in run.spans(1) + run.spans(2)]
    return " ".join(map(_word_from_the_right, sorted(words, key=lambda word: -word[0].left)))


def _word_from_the_right(word: list[_Glyph]) -> str:
    if word[0].left < word[-1].left:
        return "".join(glyph.text for glyph in reversed(word))
    # The letters of a ligature share one box, and PDFium gives them backwards.
    ligatures = groupby(word, key=lambda glyph: (glyph.left, glyph.right))
    return "".join("".join(glyph.text for glyph in glyphs)[::-1] for _, glyphs in ligatures)


def _with_gaps_filled(line: list[_Glyph]) -> str:
    drawn = [glyph for glyph in line if not glyph.text.isspace()]
    is_level = max(glyph.bottom for glyph in drawn) < min(glyph.top for glyph in drawn)
    placed = sorted(drawn, key=lambda glyph: glyph.left)
    if placed == drawn or not is_level:
        return "".join(glyph.text for glyph in line)
    gap = WORD_GAP * max(glyph.top - glyph.bottom for glyph in drawn)
    return placed[0].text + "".join(
        f" {glyph.text}" if glyph.left - before.right > gap else glyph.text for before, glyph in pairwise(placed)
    )
