import io
import textwrap

import pytest
from reportlab.platypus import SimpleDocTemplate, Table

from tests.rollbook_core.reading import files

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
STYLES = {
    "grid": GRID,
    "open sides": [
        ("INNERGRID", (0, 0), (-1, -1), 0.5, "black"),
        ("LINEABOVE", (0, 0), (-1, 0), 1, "black"),
        ("LINEBELOW", (0, -1), (-1, -1), 1, "black"),
    ],
    "none": [],
}
STYLES["figures at the right"] = [("ALIGN", (1, 1), (-1, -1), "RIGHT")]
LEFT = "Parcels that weigh more than thirty kilos travel by road and take a day longer than the others do."
RIGHT = "Vouchers are valid for a year from the day of sale and cannot be changed back into cash at any time."


def tabled(rows, style, **options):
    def margins(canvas, document):
        canvas.drawString(60, 815, "Acme rates")
        canvas.drawString(280, 30, f"Page {document.page}")

    table = Table(rows, colWidths=90, style=style, **options)
    SimpleDocTemplate(file := io.BytesIO()).build([table], onFirstPage=margins, onLaterPages=margins)
    return file.getvalue()


@pytest.mark.parametrize("repeats", [0, 1])
@pytest.mark.parametrize("style", STYLES)
def test_a_table_keeps_its_column_names_past_empty_cells_and_across_pages(read, style, repeats):
    rows = [["Zone", "Slow", "Fast"], *([f"Area {n}", n if n % 2 and n < 30 else "", 100 + n] for n in range(60))]
    blocks = read("a.pdf", tabled(rows, STYLES[style], repeatRows=repeats)).blocks
    expected = [f"Zone: {zone}{f' | Slow: {slow}' * bool(slow)} | Fast: {fast}" for zone, slow, fast in rows[1:]]
    assert [block.text for block in blocks] == ["Acme rates", "Zone | Slow | Fast", *expected]
    assert (blocks[2].page, blocks[-1].page) == (1, 2)


@pytest.mark.parametrize("rules", [GRID, []])
def test_a_header_of_two_rows_is_kept(read, rules):
    rows = [
        ["Plan", "Home", "", "Work", ""],
        ["", "Day", "Week", "Day", "Week"],
        ["Van", 1, 2, 3, 4],
        ["Car", 5, 6, 7, 8],
    ]
    spans = [("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), ("ALIGN", (1, 0), (-1, -1), "CENTER")]
    texts = read("a.pdf", tabled(rows, rules + spans)).texts
    assert texts[-1] == "Plan: Car | Home Day: 5 | Home Week: 6 | Work Day: 7 | Work Week: 8"


def test_a_new_table_on_the_next_page_has_its_own_names(read):
    def page(rows):
        return lambda canvas: [
            canvas.drawString(60 + 120 * c, 600 - 16 * r, text)
            for r, row in enumerate(rows)
            for c, text in enumerate(row.split())
        ]

    content = files.pdf(page(["Part Count Bin", "Pin 5 1", "Cog 6 2"]), page(["Town Fee Days", "Hue 7 3"]))
    assert read("a.pdf", content).texts[-1] == "Town: Hue | Fee: 7 | Days: 3"


@pytest.mark.parametrize("offset", [0, 6])
@pytest.mark.parametrize("turned", [False, True])
def test_columns_are_read_one_after_the_other(read, offset, turned):
    def page(canvas):
        if turned:
            canvas.translate(595, 0)
            canvas.rotate(90)
        canvas.setFont("Helvetica-Bold", 16)
        canvas.drawCentredString(290, 540, "Terms of sale and delivery")
        canvas.setFont("Helvetica", 11)
        for at, lines in enumerate(zip(textwrap.wrap(LEFT, 38), textwrap.wrap(RIGHT, 38), strict=True)):
            canvas.drawString(310, 510 - offset - 14 * at, lines[1])
            canvas.drawString(60, 510 - 14 * at, lines[0])

    assert (
        " ".join(read("a.pdf", files.pdf(page)).texts).split() == f"Terms of sale and delivery {LEFT} {RIGHT}".split()
    )


@pytest.mark.parametrize("rest", ["buyer has kept the receipt.", "Buyer has kept the receipt."])
def test_a_sentence_crosses_headers_footers_and_notes_and_is_cited_where_it_starts(read, rest):
    def page(number, text, top):
        def draw(canvas):
            files.write(canvas, "Acme terms of sale", top=810, size=9)
            files.write(canvas, text, top=top)
            files.write(canvas, "Prices include tax." * (number == 1), top=80, size=8)
            files.write(canvas, f"Confidential, sheet {number}", top=30, size=9)

        return draw

    content = files.pdf(page(1, "We pay the full price back as long as the", 110), page(2, f"{rest} Ask us.", 770))
    assert [(block.text, block.page) for block in read("a.pdf", content).blocks] == [
        ("Acme terms of sale", 1),
        ("Confidential, sheet 1", 1),
        (f"We pay the full price back as long as the {rest}", 1),
        ("Prices include tax.", 1),
        ("Ask us.", 2),
    ]


def test_a_list_with_hanging_numbers_is_no_table(read):
    def page(canvas):
        for at, text in enumerate(["Open the box.", "Count the parts.", "Sign the note."]):
            canvas.drawString(60, 600 - 15 * at, f"{at + 1}.")
            canvas.drawString(100, 600 - 15 * at, text)

    assert " ".join(read("a.pdf", files.pdf(page)).texts).split("\n")[0].startswith("1. Open the box.")
