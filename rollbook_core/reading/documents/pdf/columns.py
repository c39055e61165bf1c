"""Put a page's spans in reading order: column after column, with tables kept whole."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from rollbook_core.reading.documents.pdf.geometry import BOLD_SCALE, Span, rows_of
from rollbook_core.reading.documents.pdf.paragraphs import UNSPACED, Line
from rollbook_core.reading.documents.pdf.tables import Table, aligned_table, covered

Item = Line | Table

_LIST_MARK = re.compile(r"\W|\(?\w{1,4}[.)、]|\d+(\.\d+)+\.?|\[\w+\]")
# Lengths in units of the font's size.
_NARROWEST_COLUMN = 7
_WIDEST_ROW_GAP = 3.5


def in_reading_order(spans: list[Span], tables: list[Table], page: int) -> list[Item]:
    # A ruled table takes part as one tall span without text.
    stand_ins = {id(stand_in := _stand_in(table)): (stand_in, table) for table in tables}
    items: list[Item] = []
    for item in _ordered([*spans, *(stand_in for stand_in, _ in stand_ins.values())], page):
        if isinstance(item, Table):
            items.append(item)
            continue
        if words := [span for span in item if span.text]:
            items.append(_line_of(words))
        items += [stand_ins[id(span)][1] for span in item if id(span) in stand_ins]
    return items


def spans_in_order(spans: list[Span]) -> list[Span]:
    return [span for item in _ordered(spans, 0) for span in (item.spans if isinstance(item, Table) else item)]


def _line_of(row: list[Span]) -> Line:
    lettered = [span for span in row if any(map(str.isalpha, span.text))] or row
    weight = min(span.size * (BOLD_SCALE if span.bold else 1) for span in lettered)
    return Line(" ".join(span.text for span in row), round(weight, 1), row[0].baseline)


def _stand_in(table: Table) -> Span:
    return Span("", table.box.left, table.box.right, table.box.top + 4, 4)


def _ordered(spans: list[Span], page: int) -> Iterator[list[Span] | Table]:
    for group in _groups(rows_of(spans)):
        members = [span for row in group for span in row]
        columns = covered(members)
        parts = [[span for span in members if left <= span.left <= right] for left, right in columns]
        sides = [list(map(_whole_line, rows_of(side))) for side in parts]
        cut = next((at for at in range(1, len(sides)) if _are_columns(sides[at - 1], sides[at])), None)
        if cut:
            for part in (parts[:cut], parts[cut:]):
                yield from _ordered([span for side in part for span in side], page)
        elif _is_table(group, sides):
            yield from _with_table(group, page)
        else:
            yield from group


def _whole_line(row: list[Span]) -> Span:
    return replace(row[0], text=" ".join(span.text for span in row).strip(), right=row[-1].right)


def _groups(rows: list[list[Span]]) -> Iterator[list[list[Span]]]:
    """Runs of rows down which a channel of white space passes. Any other row is a run of its own."""
    start = 0
    while start < len(rows):
        end = _channel_end(rows, start)
        # A centred title may leave room beside it, and yet block the channel that begins below it.
        if len(rows[start]) == 1 and start + 1 < end < len(rows) and _channel_end(rows, start + 1) > end:
            end = start + 1
        yield rows[start:end]
        start = end


def _channel_end(rows: list[list[Span]], start: int) -> int:
    columns = covered(rows[start])
    for end in range(start + 1, len(rows)):
        wider = covered(row := rows[end], columns)
        is_far = row[0].baseline - rows[end - 1][0].baseline > _WIDEST_ROW_GAP * row[0].size
        if len(wider) < 2 or (is_far and not (len(columns) == len(wider) and _is_tall(rows[start:end], columns[0][1]))):
            return end
        columns = wider
    return len(rows)


def _is_tall(rows: list[list[Span]], edge: float) -> bool:
    """Columns of prose go on past a picture or a gap, and tables do not."""
    return _is_prose([span for row in rows for span in row if span.right <= edge])


def _are_columns(left: list[Span], right: list[Span]) -> bool:
    if not all(span.text for span in left + right):
        return True
    return _is_prose(left) and (_is_prose(right) or (len(left) > 5 and _width(left) > 2 * _NARROWEST_COLUMN))


def _width(spans: list[Span]) -> float:
    return median((span.right - span.left) / span.size for span in spans)


def _is_prose(spans: list[Span]) -> bool:
    """Lines of prose fill their column, and their sentences run on from one to the next."""
    if len(spans) < 2 or _width(spans) < _NARROWEST_COLUMN:
        return False
    widest = max(span.right - span.left for span in spans)
    running = sum(
        upper.right - upper.left > (0.85 if UNSPACED.match(lower.text[:1]) else 0.5) * widest
        and (lower.text[:1].islower() or bool(UNSPACED.match(lower.text[:1])))
        and lower.baseline - upper.baseline < 2.2 * upper.size
        for upper, lower in pairwise(spans)
    )
    has_sentences = any(re.search(r"[.,;!?。，](\s|$)|[。，]", span.text) for span in spans)
    is_spoken = median(len(span.text.split()) for span in spans) > 2 or bool(
        UNSPACED.search(spans[0].text) and has_sentences
    )
    whole_sentences = sum(span.text.endswith((".", "。")) for span in spans)
    return is_spoken and (
        running >= 0.3 * (len(spans) - 1) or (running > 0 and running + whole_sentences >= len(spans) / 2)
    )


def _is_table(rows: list[list[Span]], sides: list[list[Span]]) -> bool:
    split = [row for row in rows if len(row) > 1]
    if not split or (len(sides) == 2 and all(_LIST_MARK.fullmatch(row[0].text) for row in split)):
        return False
    # Justified lines have wide gaps too, but these line up only by chance.
    widest = max(after.left - before.right for row in split for before, after in pairwise(row))
    return len(split) > 2 or widest > 1.8 * split[0][0].size


def _with_table(rows: list[list[Span]], page: int) -> Iterator[list[Span] | Table]:
    """Titles and notes may leave a channel open, but are no part of a table."""
    split = [span for row in rows if len(row) > 1 for span in row]
    columns = covered(split)

    def stands_between(row: list[Span]) -> bool:
        crossed = sum(left < row[0].right and row[0].left < right for left, right in columns)
        return len(row) == 1 and (crossed > 1 or row[0].size > 1.15 * split[0].size)

    for _, group in groupby(rows, key=stands_between):
        run = list(group)
        if not (wide := [at for at, row in enumerate(run) if len(row) > 1]):
            yield from run
            continue
        start, end = wide[0], wide[-1] + 1
        # The last row's cells may wrap.
        while end < len(run) and run[end][0].text[:1].islower():
            end += 1
        yield from run[:start]
        yield aligned_table(run[start:end], page)
        yield from run[end:]
