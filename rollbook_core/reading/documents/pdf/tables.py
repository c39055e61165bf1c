"""Tables on a page: those that rules draw, which pdfplumber finds, and those that only line up."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from rollbook_core.reading.documents.base import Block
from rollbook_core.reading.documents.grid import Cell, is_figure, is_label
from rollbook_core.reading.documents.pdf.geometry import Box, Span, joined, rows_of
from rollbook_core.reading.documents.pdf.paragraphs import UNSPACED

Interval = tuple[float, float]

_TOLERANCE = 3
# With more in one cell, the rules are a frame around the page's text.
_MOST_LINES_IN_A_CELL = 25


@dataclass
class Table:
    box: Box
    columns: list[Interval]
    rows: list[list[Cell]]
    is_ruled: bool = False
    spans: list[Span] = field(default_factory=list)
    """Those of a table without rules, row by row."""

    def take_in(self, rest: "Table") -> bool:
        """Add the rows of the next page's first table, if that is this one going on."""
        places = [_nearest(column, self.columns) for column in rest.columns]
        if len(rest.columns) == len(self.columns):
            places = list(range(len(places)))
        elif self.is_ruled or len(set(places)) < len(places):
            return False
        texts = [cell.text for cell in rest.rows[0]]
        if self.is_ruled != rest.is_ruled or len(self.rows) < 2 - self.is_ruled:
            return False
        if not any(texts == [cell.text for cell in row] for row in self.rows[:2]):
            are_words = all(is_label(text) for text in texts if text)
            is_bold = all(cell.stands_out for cell in rest.rows[0] if cell.text)
            figures = [at for row in (self.rows[-1], rest.rows[-1]) for at, c in enumerate(row) if is_figure(c.text)]
            is_aligned = all(
                _distance(column, self.columns[at]) < 40 for column, at in zip(rest.columns, places, strict=True)
            )
            if not is_aligned or (are_words and (is_bold or any(at < len(texts) and texts[at] for at in figures))):
                return False
        for row in rest.rows:
            if len(places) < len(self.columns):
                by_place = dict(zip(places, row, strict=False))
                row = [by_place.get(at, Cell([])) for at in range(len(self.columns))]
            self.rows.append(row)
        return True


def ruled_tables(rules: list[Box], words: list[Span], page: int) -> tuple[list[Table], list[Span]]:
    """Also the words that are in none of them."""
    if not any(rule.left == rule.right for rule in rules) or sum(rule.top == rule.bottom for rule in rules) < 2:
        return [], words
    # Most pages have no rules, and the import takes as long as twenty of them.
    from pdfplumber import table as finder

    edges = finder.merge_edges([_edge(rule) for rule in rules], *[_TOLERANCE] * 4)
    edges += _open_sides(edges)
    crossings = finder.edges_to_intersections(edges, _TOLERANCE, _TOLERANCE)
    xs, ys = (sorted({point[axis] for point in crossings}) for axis in (0, 1))
    # Where every rule crosses every other, the search for merged cells would double the time and find none.
    if len(crossings) == len(xs) * len(ys) and len(edges) == len(xs) + len(ys):
        grids = [[(left, top, right, bottom) for left, right in pairwise(xs) for top, bottom in pairwise(ys)]]
    else:
        grids = finder.cells_to_tables(finder.intersections_to_cells(crossings))
    tables = []
    for found in sorted(filter(None, grids), key=len, reverse=True):
        table, outside = _fill([Box(*cell) for cell in found], words, page)
        if table:
            tables.append(table)
            words = outside
    return tables, words


def aligned_table(rows: list[list[Span]], page: int) -> Table:
    spans = [span for row in rows for span in row]
    columns = _columns(rows[0], [span for row in rows[1:] for span in row])
    placed: list[dict[int, list[Span]]] = []
    pitch = max((lower[0].baseline - upper[0].baseline for upper, lower in pairwise(rows)), default=0)
    for above, row in zip([None, *rows], rows, strict=False):
        cells: dict[int, list[Span]] = defaultdict(list)
        for span in row:
            cells[_nearest((span.left, span.right), columns)].append(span)
        is_close = above is not None and row[0].baseline - above[0].baseline < min(0.8 * pitch, 1.35 * row[0].size)
        runs_on = all(span.text[:1].islower() for span in row) and (0 not in cells or len(row) == 1)
        is_wrapped = (runs_on or (is_close and len(cells) < len(columns))) and not any(is_figure(s.text) for s in row)
        if placed and is_wrapped and cells.keys() <= placed[-1].keys():
            for at, more in cells.items():
                placed[-1][at] += more
        else:
            placed.append(cells)
    table = [[_cell(row.get(at, []), page) for at in range(len(columns))] for row in placed]
    if len(table) > 2 and (grouped := _group_names(rows[0], table[1], columns, page)):
        table[0] = grouped
    return Table(Box(columns[0][0], rows[0][0].top, columns[-1][1], rows[-1][0].bottom), columns, table, spans=spans)


def covered(spans: list[Span], intervals: list[Interval] | None = None) -> list[Interval]:
    """The stretches from left to right that hold text, with a column's gap between each two."""
    gap = 0.7 * min(span.size for span in spans)
    found: list[Interval] = []
    for left, right in sorted([*(intervals or ()), *((span.left, span.right) for span in spans)]):
        if found and left - found[-1][1] < gap:
            found[-1] = found[-1][0], max(found[-1][1], right)
        else:
            found.append((left, right))
    return found


def _columns(header: list[Span], body: list[Span]) -> list[Interval]:
    """A name may span several columns, or stand to the left of its figures."""
    columns: list[Interval] = []
    is_bare_name = False
    for left, right in covered(header + body):
        is_named, is_filled = (any(left <= span.left <= right for span in part) for part in (header, body))
        if is_bare_name and not is_named:
            columns[-1] = columns[-1][0], right
        else:
            columns.append((left, right))
        is_bare_name = is_named and not is_filled
    below = covered(body) if body else []
    is_grouped = len(below) > len(header) and len({_nearest((s.left, s.right), below) for s in header}) == len(header)
    return below if is_grouped else columns


def _group_names(top: list[Span], second: list[Cell], columns: list[Interval], page: int) -> list[Cell]:
    """The first row of a header of two, in which a name stands for equally many columns of the second."""
    if any(is_figure(cell.text) for cell in second):
        return []
    has_corner = _nearest((top[0].left, top[0].right), columns) == 0
    names = top[has_corner:]
    width, rest = divmod(len(columns) - 1, len(names) or 1)
    if not names or width < 2 or rest or not all(cell.text for cell in second[1:]):
        return []
    return [_cell(top[:has_corner], page), *(replace(_cell([name], page), width=width) for name in names)]


def _distance(one: Interval, other: Interval) -> float:
    return max(one[0], other[0]) - min(one[1], other[1])


def _nearest(interval: Interval, columns: list[Interval]) -> int:
    return min(range(len(columns)), key=lambda at: _distance(interval, columns[at]))


def _edge(rule: Box) -> dict[str, Any]:
    place = {"x0": rule.left, "x1": rule.right, "top": rule.top, "bottom": rule.bottom, "doctop": rule.top}
    size = {"width": rule.right - rule.left, "height": rule.bottom - rule.top}
    return {**place, **size, "orientation": "h" if rule.top == rule.bottom else "v"}


def _open_sides(edges: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Close the tables that have rules between their columns, but none at their left and right."""
    sides = set()
    for upright in (edge for edge in edges if edge["orientation"] == "v"):
        top, bottom, x = upright["top"] - _TOLERANCE, upright["bottom"] + _TOLERANCE, upright["x0"]
        met = [e for e in edges if e["orientation"] == "h" and top <= e["top"] <= bottom and e["x0"] < x < e["x1"]]
        for end in (max((e["x0"] for e in met), default=x), min((e["x1"] for e in met), default=x)):
            beside = (e for e in edges if e["orientation"] == "v" and e["top"] < bottom and e["bottom"] > top)
            is_closed = any(abs(e["x0"] - end) <= _TOLERANCE for e in beside)
            if len(met) > 1 and not is_closed:
                sides.add(Box(end, upright["top"], end, upright["bottom"]))
    return list(map(_edge, sides))


def _fill(cells: list[Box], words: list[Span], page: int) -> tuple[Table | None, list[Span]]:
    xs = sorted({x for cell in cells for x in (cell.left, cell.right)})
    ys = sorted({y for cell in cells for y in (cell.top, cell.bottom)})
    owners = {
        (row, column): cell
        for cell in cells
        for row in range(ys.index(cell.top), ys.index(cell.bottom))
        for column in range(xs.index(cell.left), xs.index(cell.right))
    }
    inside: dict[Box, list[Span]] = defaultdict(list)
    outside: list[Span] = []
    for word in words:
        place = bisect_right(ys, word.baseline - word.size / 4) - 1, bisect_right(xs, (word.left + word.right) / 2) - 1
        (inside[owners[place]] if place in owners else outside).append(word)
    spans = {cell: joined(found) for cell, found in inside.items()}
    box, columns = Box(xs[0], ys[0], xs[-1], ys[-1]), list(pairwise(xs))
    if len({cell.left for cell in spans}) < 2 or len(spans) < len(cells) / 5:
        return None, words
    rows = []
    for row in range(len(ys) - 1):
        own = [
            owners.get((row, at), Box(left, ys[row], right, ys[row + 1])) for at, (left, right) in enumerate(columns)
        ]
        own = [cell for cell in dict.fromkeys(own) if cell.top == ys[row]]
        lines = [rows_of(spans.get(cell, [])) for cell in own]
        if len(own) == len(columns) and _holds_several_rows(lines):
            for line in rows_of(span for cell in own for span in spans.get(cell, [])):
                rows.append([_cell([s for s in line if s in spans.get(cell, [])], page) for cell in own])
            continue
        if max(map(len, lines), default=0) > _MOST_LINES_IN_A_CELL:
            return None, words
        sizes = [(xs.index(c.right) - xs.index(c.left), ys.index(c.bottom) - row) for c in own]
        rows.append(
            [replace(_cell(spans.get(c, []), page), width=w, height=h) for c, (w, h) in zip(own, sizes, strict=True)]
        )
    return Table(box, columns, rows, is_ruled=True), outside


def _holds_several_rows(cells: list[list[list[Span]]]) -> bool:
    """Invoices often rule their columns, but not their rows."""
    figures = [lines for lines in cells[1:] if len(lines) > 1 and all(is_figure(line[0].text) for line in lines)]
    return any(len(cells[0]) >= len(lines) for lines in figures)


def _cell(spans: list[Span], page: int) -> Cell:
    text = ""
    for span in (span for row in rows_of(spans) for span in row):
        is_unspaced = not text or text.endswith("-") or (UNSPACED.match(text[-1]) and UNSPACED.match(span.text[:1]))
        text += span.text if is_unspaced else f" {span.text}"
    return Cell([Block(text, page=page)], stands_out=bool(spans) and all(span.bold for span in spans))
