"""Rebuild headings and paragraphs from a PDF's lines."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

import regex

from rollbook_core.reading.documents.base import Block
from rollbook_core.reading.documents.pdf.pages import Page

HEADING_SCALE = 1.15
LONGEST_HEADING = 200

_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_BROKEN_WORD = regex.compile(r"\b(\p{L}*\p{Ll})[-\u2010] *\n *(\p{Ll}+)")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']*$")
_HYPHEN_AT_END = regex.compile(r"\w[-\u2010]$")
# Scripts that put no space between words, with their punctuation.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3001-\u303fー！-？]")


class Layout:
    """Knows a document's usual font size and its words, and judges each page by them."""

    def __init__(self, pages: list[Page]) -> None:
        sizes: Counter[float] = Counter()
        self._pages_with = Counter(line for page in pages for line in page.sizes)
        self._page_count = len(pages)
        self._words: set[str] = set()
        breaks: list[tuple[str, str]] = []
        for page in pages:
            for line, size in page.sizes.items():
                sizes[size] += len(line) if size else 0
            self._words.update(_WORD.findall(_BROKEN_WORD.sub(" ", page.text).lower()))
            breaks += _BROKEN_WORD.findall(page.text)
        self._body_size = max(sizes, key=sizes.__getitem__, default=0.0)
        # Many programs break a line only at a hyphen that the author typed; others hyphenate any word.
        self._hyphenates = sum((head + tail).lower() in self._words for head, tail in breaks) > len(breaks) / 5

    def blocks(self, page: Page) -> Iterator[Block]:
        lines = [" ".join(line.split()) for line in page.text.replace("\xad\n", "").splitlines()]
        widths = sorted(_width(line) for line in lines if line)
        full_width = 0.8 * widths[len(widths) * 4 // 5] if widths else 0
        body: list[str] = []
        position = 0
        for size, group in groupby(lines, key=lambda line: self._heading_size(line, page)):
            run = list(group)
            position += len(run)
            if size and _reads_as_heading(run, lines[position] if position < len(lines) else ""):
                yield from self._paragraphs(body, full_width, page)
                yield Block(self._reflow(run, 0).replace("\n", " "), "heading", page.number)
                body = []
            else:
                body += run
        yield from self._paragraphs(body, full_width, page)
        yield from (Block(text, page=page.number) for text in page.annotations)

    def _paragraphs(self, lines: list[str], full_width: float, page: Page) -> list[Block]:
        return [Block(text, page=page.number) for text in self._reflow(lines, full_width).split("\n\n")]

    def _heading_size(self, line: str, page: Page) -> float:
        key = line.replace(" ", "")
        is_running_header = self._pages_with[key] > max(2, self._page_count / 3)
        size = 0 if is_running_header else page.sizes.get(key, 0)
        return size if size > HEADING_SCALE * self._body_size and any(map(str.isalpha, line)) else 0

    def _reflow(self, lines: list[str], full_width: float) -> str:
        text = "".join(line + _joint(line, following, full_width) for line, following in pairwise([*lines, ""]))
        return _BROKEN_WORD.sub(lambda match: self._mend(match[1], match[2]), text).strip()

    def _mend(self, head: str, tail: str) -> str:
        joined, hyphenated = head + tail, f"{head}-{tail}"
        if hyphenated.lower() in self._words:
            return hyphenated
        is_compound = head.lower() in self._words and tail in self._words
        return joined if joined.lower() in self._words or (self._hyphenates and not is_compound) else hyphenated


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
    if _SENTENCE_END.search(line[-4:]):
        return "\n" if is_full else "\n\n"
    if is_full and _UNSPACED.match(line[-1]) and _UNSPACED.match(following[0]):
        return ""
    is_caseless = unicodedata.category(line[-1]) == unicodedata.category(following[0]) == "Lo"
    return " " if following[0].islower() or (is_full and is_caseless) else "\n"


def _width(line: str) -> int:
    return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(sign) in "WF") for sign in line)
