"""Sheets as people lay them out. "<" is a cell merged with the one to its left, and "^" with that above."""

import csv
import io

import openpyxl
import pytest
import xlwt
from openpyxl.styles import Font

from rollbook_core.reading.documents.number_formats import formatted
from tests.rollbook_core.reading import files


def cells(rows):
    """Each filled cell's row, column, value, height and width."""
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            if value not in (None, "<", "^"):
                height = next(n for n, below in enumerate([*rows[r + 1 :], []], 1) if below[c : c + 1] != ["^"])
                yield r, c, value, height, next(n for n, right in enumerate([*row[c + 1 :], 0], 1) if right != "<")


def xlsx(rows):
    book = openpyxl.Workbook()
    for r, c, value, height, width in cells(rows):
        book.active.cell(r + 1, c + 1, value)
        if height * width > 1:
            book.active.merge_cells(None, r + 1, c + 1, r + height, c + width)
    return files.saved(book)


def xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for r, c, value, height, width in cells(rows):
        sheet.write_merge(r, r + height - 1, c, c + width - 1, value) if height * width > 1 else sheet.write(
            r, c, value
        )
    return files.saved(book)


def odf_table(rows):
    filled = {
        (
            r,
            c,
        ): f'<table-cell number-rows-spanned="{height}" number-columns-spanned="{width}"><p>{value}</p></table-cell>'
        for r, c, value, height, width in cells(rows)
    }
    lines = (
        "".join(
            filled.get((r, c), "<covered-table-cell/>" if value else "<table-cell/>") for c, value in enumerate(row)
        )
        for r, row in enumerate(rows)
    )
    return f'<table name="Sheet">{"".join(f"<table-row>{line}</table-row>" for line in lines)}</table>'


def ods(rows):
    return files.opendocument("spreadsheet", odf_table(rows))


def odt(rows):
    return files.opendocument("text", odf_table(rows))


def html(rows):
    found = list(cells(rows))
    lines = (
        "".join(f"<td rowspan={h} colspan={w}>{value}" for r, _, value, h, w in found if r == at)
        for at in range(len(rows))
    )
    return f"<table><tr>{'<tr>'.join(lines)}</table>"


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(
        [[None if value in ("<", "^") else value for value in row] for row in rows]
    )
    return text.getvalue()


STOCK, FEES = [["Part", "Count"], ["Pin", 5], ["Cog", 6]], [["Town", "Fee"], ["Vinh", 7], ["Bern", 8]]
BOTH = ["Part: Pin | Count: 5", "Part: Cog | Count: 6", "Town: Vinh | Fee: 7", "Town: Bern | Fee: 8"]
TWO_ROWS = [["Plan", "Home", "<", "Work", "<"], ["^", "Day", "Week", "Day", "Week"], ["Van", 1, 2, 3, 4]]
TWO_ROWS_READ = "Plan: Van | Home Day: 1 | Home Week: 2 | Work Day: 3 | Work Week: 4"


@pytest.mark.parametrize("build", [xlsx, xls, ods, as_csv])
@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ([*STOCK, [], *FEES], BOTH),
        ([*STOCK, [], ["Delivery"], *FEES], [*BOTH[:2], "Delivery", *BOTH[2:]]),
        ([[*left, None, *right] for left, right in zip(STOCK, FEES, strict=True)], BOTH),
        ([*STOCK[:2], [], STOCK[2]], BOTH[:2]),
        (
            [["Who", "Town"], ["An", "Hue"], [], ["Bo", "Vinh"], ["Cy", "Bern"]],
            ["Who: An | Town: Hue", "Who: Bo | Town: Vinh", "Who: Cy | Town: Bern"],
        ),
        (TWO_ROWS, [TWO_ROWS_READ]),
        ([["Rates", "<", "<", "<", "<"], *TWO_ROWS], ["Rates", TWO_ROWS_READ]),
        ([["Firm", "Acme"], ["Staff", 40], ["Town", "Hue"]], ["Firm: Acme", "Staff: 40", "Town: Hue"]),
        ([["Rent", 900], ["Power", 40]], ["Rent: 900", "Power: 40"]),
        ([["Name:", "An"], ["Town:", "Hue"], [], *STOCK], ["Name: An", "Town: Hue", *BOTH[:2]]),
    ],
    ids=["stacked", "titled", "beside", "gap", "gap in words", "two rows", "title", "form", "sums", "form and table"],
)
def test_each_value_gets_its_own_label(read, build, rows, texts):
    assert read("a.csv", build(rows)).texts == texts


@pytest.mark.parametrize("build", [xlsx, xls, ods, odt, html])
def test_a_merged_cell_counts_for_all_that_it_covers(read, build):
    rows = [["Area", "Slow", "Fast"], ["South", 1, 2], ["^", "Free", "<"]]
    assert read("a", build(rows)).texts[-1] == "Area: South | Slow: Free | Fast: Free"
    assert read("a", build(TWO_ROWS)).texts[-1] == TWO_ROWS_READ


def test_formats_and_struck_cells_are_followed_wherever_the_table_stands(read):
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    sheet = old.add_sheet("Sheet")
    for column, (name, value, code) in enumerate(
        [("Cut", 0.075, "0.0%"), ("Price", 1500, "[$€-407]#,##0"), ("Was", 9, "0")], 2
    ):
        new.active.cell(3, column + 1, name)
        cell = new.active.cell(4, column + 1, value)
        cell.number_format, cell.font = code, Font(strike=name == "Was")
        sheet.write(2, column, name)
        sheet.write(3, column, value, xlwt.easyxf("font: struck_out on" * (name == "Was"), code))
    for book in (new, old):
        block = read("a", files.saved(book)).blocks[0]
        assert (block.text, block.locator) == ("Cut: 7.5% | Price: €1,500", "Sheet, row 4")


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (0.15, "0%", "15%"),
        (-0.125, "0.00%", "-12.50%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (250000, "#,##0\\ [$₫-42A]", "250,000 ₫"),
        (12.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$12.50"),
        (2500000, '0.0,,"M"', "2.5M"),
        (1500, '[>=1000]0.0,"k";0', "1.5k"),
        (5550101, "000-0000", "555-0101"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5, 'General" kg"', "1.5 kg"),
        (1.5, "# ?/?", "1.5"),
        (-7, "General", "-7"),
        (7, "@", "7"),
        (7, ";;;", "7"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(number, code, shown):
    assert formatted(number, code) == shown
