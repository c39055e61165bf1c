"""From pages to blocks. A sentence or a table that runs over the end of a page is put together again."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

import regex

from rollbook_core.reading.documents.base import Block, Report
from rollbook_core.reading.documents.grid import table_blocks
from rollbook_core.reading.documents.pdf.columns import Item, in_reading_order
from rollbook_core.reading.documents.pdf.margins import take_running_text
from rollbook_core.reading.documents.pdf.pages import Fault, Page
from rollbook_core.reading.documents.pdf.paragraphs import SENTENCE_END, UNSPACED, Line, Typesetting
from rollbook_core.reading.documents.pdf.tables import Table
from rollbook_core.reading.refusals import Unreadable, damaged
from rollbook_core.reading.source import Source

_WARNINGS: dict[Fault, str] = {
    "scanned": "No text was read in the scan or picture on {}.",
    "unsure": "OCR read {} with low confidence. Check the chunks against the original, or upload a sharper scan.",
    "garbled": "The text on {} may be garbled or out of order. Check its chunks, and if so upload a scan of it.",
    "damaged": "The file is damaged on {}, so that text is missing. Save the PDF again, and upload that copy.",
}
_FIRST_SENTENCE = regex.compile(
    r".*?(?:(?<!\b\p{Lu}\p{Ll}?|\b\p{L})\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']*(?=\s+\P{Ll}|\Z)|[。！？]|\Z)",
    regex.DOTALL,
)
_LIST_ITEM = regex.compile(r"[^\w\s(“\"$€£] |\(?\w{1,3}[.)] |\d+(\.\d+)+ \p{Lu}")
_LEAST_WORDS = 5


def page_blocks(pages: list[Page], source: Source, report: Report) -> list[Block]:
    """Raises `Unreadable` if no page has any text."""
    lacking = source.ocr.lacking if source.ocr else ""
    if not any(page.spans or page.tables or page.lines or page.annotations for page in pages):
        if any(page.fault == "damaged" for page in pages):
            raise damaged()
        advice = lacking or "If it is a scan, upload a sharper one."
        raise Unreadable(
            "no_text", f"The file has no text that can be read{'' if lacking else ', even by OCR'}. {advice}"
        )
    for fault, warning in _WARNINGS.items():
        advice = f" {lacking}".replace("{", "{{").replace("}", "}}") if fault == "scanned" and lacking else ""
        report.warn_of_pages([page.number for page in pages if page.fault == fault], warning + advice)
    running = [Block(text, page=number, ocr=pages[number - 1].ocr) for text, number in take_running_text(pages)]
    items = [[*page.lines, *in_reading_order(page.spans, page.tables, page.number)] for page in pages]
    typesetting = Typesetting([[item for item in found if isinstance(item, Line)] for found in items])
    notes = [_take_footnotes(found, typesetting) for found in items]
    _join_tables(items)
    bodies = [list(_blocks(found, page, typesetting)) for found, page in zip(items, pages, strict=True)]
    for before, after in pairwise(bodies):
        _join_sentence(before, after)
    blocks = []
    for page, body, small_print in zip(pages, bodies, notes, strict=True):
        body = [block for block in running if block.page == page.number] + body
        body += [
            *typesetting.blocks(small_print, page.number),
            *(Block(text, page=page.number) for text in page.annotations),
        ]
        blocks += body
    # The rows of a table that goes on were given with its first page.
    blocks.sort(key=lambda block: block.page or 0)
    return [replace(block, ocr=True) if block.page and pages[block.page - 1].ocr else block for block in blocks]


def _take_footnotes(items: list[Item], typesetting: Typesetting) -> list[Line]:
    notes: list[Line] = []
    while items and isinstance(line := items[-1], Line) and typesetting.is_small(line):
        notes.insert(0, line)
        items.pop()
    if not items:
        items += notes
        return []
    return notes


def _join_tables(pages: list[list[Item]]) -> None:
    last: Item | None = None
    for items in pages:
        # Such as "Table 2 (continued)".
        at = int(
            len(items) > 1
            and isinstance(items[0], Line)
            and bool(regex.search(r"(?i)cont(inued|\.|')|tiếp|续", items[0].text))
        )
        if isinstance(last, Table) and items and isinstance(rest := items[at], Table) and last.take_in(rest):
            del items[at]
            last = items[-1] if len(items) > at else last
        else:
            last = items[-1] if items else None


def _blocks(items: list[Item], page: Page, typesetting: Typesetting) -> Iterator[Block]:
    flat = [_as_line(item) if isinstance(item, Table) and len(item.rows) == 1 else item for item in items]
    for _, group in groupby(flat, key=type):
        run = list(group)
        yield from typesetting.blocks([item for item in run if isinstance(item, Line)], page.number)
        for table in (item for item in run if isinstance(item, Table)):
            yield from (block for block in table_blocks(table.rows) if block.text)


def _as_line(table: Table) -> Line:
    return Line(" ".join(cell.text for cell in table.rows[0] if cell.text), 0, table.box.bottom)


def _join_sentence(before: list[Block], after: list[Block]) -> None:
    """Move the rest of a page's last sentence back to it."""
    if not before or not after or not before[-1].kind == after[0].kind == "paragraph":
        return
    head, tail = before[-1].text, after[0].text
    if SENTENCE_END.search(head[-6:]) or _LIST_ITEM.match(tail):
        return
    line = head.rpartition("\n")[2]
    is_unspaced = bool(UNSPACED.match(head[-1]) and UNSPACED.match(tail[0]))
    sentence = _FIRST_SENTENCE.match(tail)
    assert sentence
    ends = bool(SENTENCE_END.search(sentence[0][-4:]))
    if not (tail[0].islower() or (ends and (is_unspaced or len(line.split()) >= _LEAST_WORDS))):
        return
    rest = sentence[0] if ends else sentence[0].partition("\n")[0]
    if head.endswith("-") and head[-2:-1].isalpha():
        head, is_unspaced = head[:-1] if tail[0].islower() else head, True
    before[-1] = replace(before[-1], text=head + " " * (not is_unspaced) + rest)
    after[:1] = [replace(after[0], text=left)] if (left := tail[len(rest) :].strip()) else []
