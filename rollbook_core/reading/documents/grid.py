"""Turn the tables inside documents into rows that keep their column names."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rollbook_core.reading.documents.base import CELL_SEPARATOR, Block

LONGEST_COLUMN_NAME = 80
WIDEST_CELL = 1_000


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


def row_text(cells: Iterable[tuple[str, str]]) -> str:
    """Join (column name, value) pairs, leaving out the empty values."""
    filled = ((name.removesuffix(":"), value.strip()) for name, value in cells if value.strip())
    return CELL_SEPARATOR.join(f"{name}: {value}" if name else value for name, value in filled)


def table_blocks(rows: list[list[Cell]]) -> list[Block]:
    if _is_page_layout(rows):
        return [block for row in rows for cell in row for block in cell.blocks]
    placed = [row for row in _place(rows) if any(cell.text for cell in row.values())]
    # Rows of one cell at the top are the table's title.
    top = next((index for index, row in enumerate(placed) if len(row) > 1), 0)
    names: dict[int, str] = {}
    blocks = []
    for index, row in enumerate(placed):
        blocks.append(Block(row_text((names.get(column, ""), cell.text) for column, cell in row.items()), "row"))
        if index == top and _is_header(list(row.values()), placed[index + 1 :]):
            for column, cell in row.items():
                names.update(dict.fromkeys(range(column, column + cell.width), " ".join(cell.text.split())))
    return blocks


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
    if any(cell.text.endswith(":") or not any(map(str.isalpha, cell.text)) for cell in named):
        return False
    if len(row) > 2:
        return True
    # Two plain columns are often labels and their values, unless a word stands above a column of figures.
    figures = [any(map(str.isdigit, cells[1].text)) for cells in below if 1 in cells]
    return not row[0].stands_out and not any(map(str.isdigit, row[1].text)) and all(figures)
