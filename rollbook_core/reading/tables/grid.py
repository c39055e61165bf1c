"""Finds the table in a grid of cells: its header, the title above it, and the columns in use."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.tables.cells import Cell, Row, Table, cell_text
from rollbook_core.reading.tables.numbers import number_readings

MAX_COLUMNS = 16_384  # As many as Excel has.
_ROWS_SEARCHED_FOR_HEADER = 60
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|tổng( cộng| số)?|cộng|[合总總][计計]) ?[:：]?", re.IGNORECASE)
_LONGEST_FOOTER = 12
_FOOTER = re.compile(
    r"\bconfidential\b|\bcopyright\b|©|all rights reserved|\b(generated|exported|printed|prepared) (by|on|at|from)\b"
    r"|^(grand )?totals? ?[(:]|^page \d"
    r"|người (lập|xuất)|ngày (lập|xuất|in)\b|bảo mật|[机機]密|制表|[导導]出(人|时间|時間)|版[权權]",
    re.IGNORECASE,
)
_LETTER = re.compile(r"[^\W\d_]")


def table_from_grid(
    grid: Callable[[], Iterable[Row]],
    *,
    sheet: str = "",
    hidden: bool = False,
    merged: Sequence[tuple[int, int, int]] = (),
) -> Table | None:
    """Survey a grid whose blank cells are None. Returns None if all of them are.

    `merged` has the first row, the last row and the place of each cell that is merged downwards.
    """

    def filled_rows() -> Iterator[Row]:
        return (row for row in grid() if row.cells.count(None) < len(row.cells))

    top = list(islice(filled_rows(), _ROWS_SEARCHED_FOR_HEADER))
    if not top:
        return None
    start = header_index(top)
    has_header = any(is_label(cell) for cell in top[start].cells)
    header = top[start].cells if has_header else []

    def body() -> Iterator[Row]:
        # Joined files and paged reports repeat their header. Two cells could match it by chance.
        repeat = header if len(header) > 2 else None
        return (row for row in islice(filled_rows(), start + has_header, None) if row.cells != repeat)

    used = set(_filled(header))
    row_count = 0
    tail: deque[Row] = deque(maxlen=_LONGEST_FOOTER + 1)
    for row in body():
        row_count += 1
        tail.append(row)
        used.update(_filled(row.cells))
    check_width(len(used))
    places = sorted(used)
    footer = _footer(list(tail)) if len(places) > 1 else []
    last = tail[-len(footer) - 1] if tail else None

    def pick(cells: list[Cell]) -> list[Cell]:
        return [cells[place] if place < len(cells) else None for place in places]

    return Table(
        sheet=sheet,
        columns=unique_names(cell_text(cell) for cell in pick(header)),
        preamble=[" ".join(cell_text(c).strip() for c in row.cells if c is not None) for row in top[:start]],
        row_count=row_count,
        rows=lambda: (Row(row.number, pick(row.cells)) for row in _filled_down(body(), merged)),
        has_header=has_header,
        hidden=hidden,
        grid=grid,
        totals_row=last.number if last and row_count - len(footer) > 1 and _reads_as_totals(last) else None,
        footer_row=footer[0].number if footer else None,
        footer_count=len(footer),
    )


def _filled_down(rows: Iterator[Row], merged: Sequence[tuple[int, int, int]]) -> Iterator[Row]:
    """A cell that is merged downwards holds for each of its rows."""
    starting: dict[int, list[tuple[int, int]]] = {}
    for first, last, place in merged:
        starting.setdefault(first, []).append((last, place))
    spanning: dict[int, tuple[int, Cell]] = {}
    for row in rows:
        for place, (last, cell) in spanning.items():
            if row.number <= last and row.cells[place] is None:
                row.cells[place] = cell
        for last, place in starting.get(row.number, ()):
            if place < len(row.cells):
                spanning[place] = last, row.cells[place]
        yield row


def _footer(tail: list[Row]) -> list[Row]:
    """The narrow rows at the end, from a gap or a telling word on. A name alone in its row is no footer."""
    start = len(tail)
    while start > 1 and len(_filled(tail[start - 1].cells)) <= (2 if _tells_of_footer(tail[start - 1]) else 1):
        start -= 1
    telling = next((at for at in range(start, len(tail)) if _tells_of_footer(tail[at])), None)
    if telling is None:
        return []
    gaps = [at for at in range(start, telling + 1) if tail[at].number > tail[at - 1].number + 1]
    return tail[gaps[-1] if gaps else telling :] if gaps or len(_filled(tail[telling].cells)) == 1 else []


def _tells_of_footer(row: Row) -> bool:
    return bool(_FOOTER.search(cell_text(next(cell for cell in row.cells if cell is not None))))


def is_label(cell: Cell) -> bool:
    return isinstance(cell, str) and _LETTER.search(cell) is not None


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Unreadable(
            "too_large", f"The table has more than {MAX_COLUMNS:,} columns. Save it with one record in each row."
        )


def unique_names(headings: Iterable[str]) -> list[str]:
    """Name blank headings by their place, and number repeated ones: `Phone`, `Phone (2)`, `Column 3`."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for place, heading in enumerate(headings, 1):
        name = base = " ".join(heading.split()) or f"Column {place}"
        while name in names:
            repeats[base] += 1
            name = f"{base} ({repeats[base] + 1})"
        names[name] = None
    return list(names)


def _filled(cells: list[Cell]) -> list[int]:
    return [place for place, cell in enumerate(cells) if cell is not None]


def header_index(top: list[Row]) -> int:
    """Skip the rows that are too narrow to head the table below them."""
    widths = [len(_filled(row.cells)) for row in top]
    cells_by_width = Counter({width: width * count for width, count in Counter(widths).items() if width > 1})
    if not cells_by_width:
        return _single_column_header_index(top)
    usual = max(cells_by_width, key=lambda width: (cells_by_width[width], width))
    full = next(index for index, width in enumerate(widths) if width >= usual)
    full_is_labels = _all_labels(top[full])
    for index, row in enumerate(top[:full]):
        if widths[index] == 1:
            # A table of two columns may leave the first, its index, without a name.
            is_header = usual == 2 and index + 1 == full and not full_is_labels and _all_labels(row)
        elif _reads_as_note(row, top[index + 1]):
            is_header = index + 1 == full and not full_is_labels and widths[index] > usual / 2
        else:
            is_header = widths[index] > usual / 2 or not any(map(_all_labels, top[index + 1 : full + 1]))
        if is_header and (widths[index] > 1 or _filled(row.cells)[0] > _filled(top[full].cells)[0]):
            return index
    return full


def _single_column_header_index(top: list[Row]) -> int:
    """With one column, only an early gap above an unbroken run of rows marks a title."""
    gaps = [index for index in range(1, len(top)) if top[index].number > top[index - 1].number + 1]
    if gaps and gaps[-1] <= 3 and len(top) - gaps[-1] > gaps[-1] and is_label(top[gaps[-1]].cells[-1]):
        first = cell_text(next(cell for cell in top[0].cells if cell is not None))
        heading = cell_text(top[gaps[-1]].cells[-1])
        if len(first.split()) > len(heading.split()):
            return gaps[-1]
    return 0


def _all_labels(row: Row) -> bool:
    return all(is_label(cell) for cell in row.cells if cell is not None)


def _reads_as_totals(row: Row) -> bool:
    label, *figures = (cell_text(cell).strip() for cell in row.cells if cell is not None)
    return bool(_TOTAL.fullmatch(label) and figures and all(map(number_readings, figures)))


def _reads_as_note(row: Row, following: Row) -> bool:
    """Notes such as `Exported: | 2024-03-01` hold a value, a colon or a comment sign, or stand apart."""
    first = cell_text(next(cell for cell in row.cells if cell is not None)).strip()
    marked = first.endswith((":", "：")) or first.startswith("# ")
    return marked or not _all_labels(row) or following.number > row.number + 1
