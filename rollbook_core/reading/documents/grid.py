"""Turn the tables inside documents into rows that keep their column names."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from rollbook_core.reading.documents.base import CELL_SEPARATOR, Block

LONGEST_COLUMN_NAME = 80
WIDEST_CELL = 1_000

_YEAR = regex.compile(r"(?:19|20)\d\d")
_FIGURE = regex.compile(r"[^\p{L}]*\d[^\p{L}]*|(?:[A-Z]{3}|\p{Lu}{1,2}\p{Sc}) ?[\d.,]+|[\d.,]+ ?(?:[A-Z]{3}|đ|元)")


@dataclass(frozen=True)
class Cell:
    blocks: list[Block]
    width: int = 1
    height: int = 1
    # Office files keep a placeholder in each further row that a merged cell covers.
    continues_above: bool = False
    # Marked as a header, or set in bold.
    stands_out: bool = False

    @property
    def text(self) -> str:
        return "\n".join(text for block in self.blocks if (text := block.text.strip()))


def span(attribute: str | None) -> int:
    """How many columns or rows a cell covers, given the attribute that says so."""
    digits = (attribute or "").strip()[:9]
    return min(max(int(digits), 1), WIDEST_CELL) if digits.isdecimal() else 1


def is_figure(text: str) -> bool:
    """A number, sum or date. A year is none, since years head columns."""
    return len(text) < 50 and bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


def is_label(text: str) -> bool:
    return any(map(str.isalpha, text)) and not is_figure(text)


def row_text(cells: Iterable[tuple[str, str]]) -> str:
    """Join (column name, value) pairs, leaving out the empty values."""
    filled = ((name.rstrip(":： "), value.strip()) for name, value in cells if value.strip())
    return CELL_SEPARATOR.join(f"{name}: {value}" if name else value for name, value in filled)


def table_blocks(rows: list[list[Cell]]) -> list[Block]:
    if _is_page_layout(rows):
        return [block for row in rows for cell in row for block in cell.blocks]
    placed = [row for row in _place(rows) if any(cell.text for cell in row.values())]
    # Rows of one cell at the top are the table's title.
    top = next((index for index, row in enumerate(placed) if len(row) > 1), 0)
    header = _header(placed[top:])
    parts: dict[int, list[str]] = {}
    for row in header:
        for column, cell in _spread(row):
            parts.setdefault(column, []).append(" ".join(cell.text.split()))
    names = {column: " ".join(dict.fromkeys(filter(None, words))) for column, words in parts.items()}
    repeats = [[cell.text for cell in row.values()] for row in header]
    blocks = []
    for index, row in enumerate(placed):
        is_named = index >= top + len(header) and not (len(row) == 1 and next(iter(row.values())).width > 1)
        if is_named and [cell.text for cell in row.values()] in repeats:
            continue
        if is_named and names:
            # A cell that is merged across holds for each of its columns.
            cells = [(names.get(column, ""), cell) for column, cell in _spread(row)]
            pairs = [(name, cell.text) for at, (name, cell) in enumerate(cells) if not at or cells[at - 1] != cells[at]]
        else:
            pairs = [("", cell.text) for cell in row.values()]
        page = max((block.page or 0 for cell in row.values() for block in cell.blocks), default=0)
        blocks.append(Block(row_text(pairs), "row", page or None))
    return blocks


def _spread(row: dict[int, Cell]) -> Iterator[tuple[int, Cell]]:
    return ((column, cell) for first, cell in row.items() for column in range(first, first + cell.width))


def _header(rows: list[dict[int, Cell]]) -> list[dict[int, Cell]]:
    """The first row if it names the columns, with each row below that divides a merged name further."""
    count = 1
    while count < min(len(rows) - 1, 3) and _divides(rows[count - 1], rows[count]):
        count += 1
    return rows[:count] if count > 1 or (rows and _is_header(list(rows[0].values()), rows[1:])) else []


def _divides(upper: dict[int, Cell], lower: dict[int, Cell]) -> bool:
    if any(is_figure(cell.text) or len(cell.text) > LONGEST_COLUMN_NAME for cell in [*upper.values(), *lower.values()]):
        return False
    return any(
        sum(bool(lower[at].text) for at in range(first, first + cell.width) if at in lower) > 1
        for first, cell in upper.items()
    )


def _is_page_layout(rows: list[list[Cell]]) -> bool:
    """Whether the table only arranges other content: it has one column, or whole sections in its cells."""
    return all(len(row) < 2 for row in rows) or any(
        len(cell.blocks) > 1 and any(block.kind == "heading" for block in cell.blocks) for row in rows for cell in row
    )


def _place(rows: list[list[Cell]]) -> Iterator[dict[int, Cell]]:
    """Key each row's cells by column. A cell that covers several rows stands in each of them."""
    above: dict[int, Cell] = {}
    last_row: dict[int, int] = {}
    for index, row in enumerate(rows):
        placed = {column: cell for column, cell in above.items() if last_row[column] >= index}
        column = 0
        for cell in row:
            while column in placed:
                column += placed[column].width
            placed[column] = above.get(column, cell) if cell.continues_above and not cell.text else cell
            last_row[column] = index + cell.height - 1
            column += cell.width
        above = dict(sorted(placed.items()))
        yield above


def _is_header(row: list[Cell], below: list[dict[int, Cell]]) -> bool:
    if len(row) < 2 or any(len(cell.text) > LONGEST_COLUMN_NAME for cell in row):
        return False
    named = [cell for cell in row if cell.text]
    if all(cell.stands_out for cell in named):
        return True
    if any(
        cell.text.endswith(":") or not (is_label(cell.text) or _YEAR.fullmatch(cell.text) or cell.text == "#")
        for cell in named
    ):
        return False
    if len(row) > 2:
        return True
    # Two plain columns are often labels and their values, unless a word stands above a column of figures.
    figures = [any(map(str.isdigit, cells[1].text)) for cells in below if 1 in cells]
    return not row[0].stands_out and not any(map(str.isdigit, row[1].text)) and all(figures)
