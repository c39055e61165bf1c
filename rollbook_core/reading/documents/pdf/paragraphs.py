"""Rebuild headings and paragraphs from a PDF's lines."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

import regex

from rollbook_core.reading.documents.base import Block

HEADING_SCALE = 1.15
LONGEST_HEADING = 200

_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_BROKEN_WORD = regex.compile(r"\b(\p{L}*\p{Ll})[-\u2010] *\n *(\p{Ll}+)")
SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"'\ufdd2]*$|\p{Sentence_Terminal}\ufdd0\d+\ufdd2$")
_SOFT_HYPHEN = regex.compile(r"\xad\s")
_HYPHEN_AT_END = regex.compile(r"\w[-\u2010]$")
# Scripts that put no space between words, with their punctuation.
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3001-\u303fー！-？]")


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    size: float = 0
    """Larger if it is bold, and 0 if it is not known."""
    baseline: float | None = None


class Typesetting:
    """Knows a document's usual font size and its words, and judges each line by them."""

    def __init__(self, pages: list[list[Line]]) -> None:
        sizes: Counter[float] = Counter()
        self._pages_with = Counter(text for lines in pages for text in {line.text for line in lines})
        self._page_count = len(pages)
        self._words: set[str] = set()
        breaks: list[tuple[str, str]] = []
        for lines in pages:
            for line in lines:
                sizes[line.size] += len(line.text) if line.size else 0
            text = "\n".join(line.text for line in lines)
            self._words.update(_WORD.findall(_BROKEN_WORD.sub(" ", text).lower()))
            breaks += _BROKEN_WORD.findall(text)
        self._body_size = max(sizes, key=sizes.__getitem__, default=0.0)
        # Many programs break a line only at a hyphen that the author typed; others hyphenate any word.
        self._hyphenates = sum((head + tail).lower() in self._words for head, tail in breaks) > len(breaks) / 5

    def is_small(self, line: Line) -> bool:
        return 0 < line.size < 0.9 * self._body_size

    def blocks(self, lines: list[Line], page: int) -> Iterator[Block]:
        widths = sorted(_width(line.text) for line in lines if line.text)
        full_width = 0.8 * widths[len(widths) * 4 // 5] if widths else 0
        lines = list(_with_blank_lines(lines))
        body: list[str] = []
        position = 0
        for size, group in groupby(lines, key=self._heading_size):
            run = [line.text for line in group]
            position += len(run)
            if size and _reads_as_heading(run, lines[position].text if position < len(lines) else ""):
                yield from self._paragraphs(body, full_width, page)
                yield Block(self._reflow(run, 0).replace("\n", " "), "heading", page)
                body = []
            else:
                body += run
        yield from self._paragraphs(body, full_width, page)

    def _paragraphs(self, lines: list[str], full_width: float, page: int) -> list[Block]:
        texts = (text.strip() for text in self._reflow(lines, full_width).split("\n\n"))
        return [Block(text, page=page) for text in texts if text]

    def _heading_size(self, line: Line) -> float:
        is_running_header = self._pages_with[line.text] > max(2, self._page_count / 3)
        size = 0 if is_running_header else line.size
        return size if size > HEADING_SCALE * self._body_size and any(map(str.isalpha, line.text)) else 0

    def _reflow(self, lines: list[str], full_width: float) -> str:
        text = "".join(line + _joint(line, following, full_width) for line, following in pairwise([*lines, ""]))
        text = _SOFT_HYPHEN.sub("", text)
        return _BROKEN_WORD.sub(lambda match: self._mend(match[1], match[2]), text).strip()

    def _mend(self, head: str, tail: str) -> str:
        joined, hyphenated = head + tail, f"{head}-{tail}"
        if hyphenated.lower() in self._words:
            return hyphenated
        is_compound = head.lower() in self._words and tail in self._words
        return joined if joined.lower() in self._words or (self._hyphenates and not is_compound) else hyphenated


def _with_blank_lines(lines: list[Line]) -> Iterator[Line]:
    """Put one where a line stands well below the last, unless it goes on with that one's sentence."""
    steps = [(lower.baseline or 0) - (upper.baseline or 0) for upper, lower in pairwise(lines)]
    usual = median([step for step in steps if step > 0] or [0])
    for line, step in zip(lines, [0, *steps], strict=False):
        if step > 1.4 * max(usual, 1.2 * line.size) and not line.text[:1].islower():
            yield Line("")
        yield line


def _reads_as_heading(lines: list[str], following: str) -> bool:
    """Tell a heading from a stressed sentence, or part of one."""
    is_sentence = lines[-1].endswith((".", ",", "。", "，")) or following[:1].islower()
    return sum(map(len, lines)) <= LONGEST_HEADING and not is_sentence


def _joint(line: str, following: str, full_width: float) -> str:
    """What stands between two lines. A line break stays where it may be meant, as in a list or a table."""
    if not line or not following:
        return "\n"
    if _HYPHEN_AT_END.match(line[-2:]):
        return "\n" if line[-2].islower() and following[0].islower() else ""
    is_full = _width(line) >= full_width
    if SENTENCE_END.search(line[-6:]):
        return "\n" if is_full else "\n\n"
    if is_full and UNSPACED.match(line[-1]) and UNSPACED.match(following[0]):
        return ""
    is_caseless = unicodedata.category(line[-1]) == unicodedata.category(following[0]) == "Lo"
    return " " if following[0].islower() or (is_full and is_caseless) else "\n"


def _width(line: str) -> int:
    return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(sign) in "WF") for sign in line)
