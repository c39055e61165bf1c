"""Running headers, footers and page numbers, which stand in a page's text but are no part of it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from rollbook_core.reading.documents.pdf.geometry import Span, rows_of
from rollbook_core.reading.documents.pdf.pages import Page

MARGIN = 0.13
"""The share of a page's height, at its top and at its bottom."""
NUMBER_MARGIN = 0.2
_MOST_ROWS = 3
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(
    r"\W*(?:page|trang|p\.|第)\s*\d+\s*页?\W*(?:(?:of|trên|共)?\s*\d+\s*页?)?\W*|[-–—] ?\d+ ?[-–—]", re.I
)


def take_running_text(pages: list[Page]) -> list[tuple[str, int]]:
    """Remove it from the pages. Gives each text once, with its first page, unless it is only a page's number."""
    alike: dict[tuple[object, ...], list[tuple[Page, Span]]] = defaultdict(list)
    gone: set[int] = set()
    for page in pages:
        for at_top, span in _in_margins(page):
            if _PAGE_NUMBER.fullmatch(span.text):
                gone.add(id(span))
                continue
            alike[at_top, span.text].append((page, span))
            for number in _NUMBER.finditer(span.text) if span.size <= 1.1 * page.usual_size else ():
                rest = span.text[: number.start()], span.text[number.end() :]
                alike[at_top, *rest, int(number[0]) - page.number].append((page, span))
    texts = {}
    for found in alike.values():
        if len({page.number for page, _ in found}) >= (2 if len(pages) < 6 else 3):
            page, span = found[0]
            if id(span) not in gone and any(map(str.isalpha, span.text)):
                texts[span.text] = page.number
            gone.update(id(span) for _, span in found)
    for page in pages:
        page.spans = [span for span in page.spans if id(span) not in gone]
    return list(texts.items())


def _in_margins(page: Page) -> Iterator[tuple[bool, Span]]:
    rows = rows_of(page.spans)
    for at_top, inward in ((True, rows), (False, rows[::-1])):
        # A page's only text is no header, and a header stands further from the text than its rows from each other.
        gaps = [abs(inner[0].baseline - outer[0].baseline) for outer, inner in pairwise(inward[: _MOST_ROWS + 2])]
        if page.tables:
            gaps.append(page.height)
        for count in range(min(len(gaps), _MOST_ROWS, len(rows)), 0, -1):
            last = inward[count - 1][0]
            depth = last.top if at_top else page.height - last.bottom
            is_row = len(inward) > count and len(inward[count]) > 1 < len(inward[count - 1])
            margin = NUMBER_MARGIN if last.text.isdecimal() and len(inward[count - 1]) == 1 else MARGIN
            if depth < margin * page.height and gaps[count - 1] > (2.6 if is_row else 1.6) * last.size:
                yield from ((at_top, span) for row in inward[:count] for span in row)
                break
