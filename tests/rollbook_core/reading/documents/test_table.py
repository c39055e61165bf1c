import io
from datetime import date

import openpyxl
import pytest
from openpyxl.comments import Comment

from tests.rollbook_core.reading import files


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.xls"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_every_separator_gives_the_same_rows(read, name, separator):
    blocks = read(name, "Item,Price\nBolt,10\nNut,\n".replace(",", separator)).blocks
    assert [(block.text, block.locator) for block in blocks] == [
        ("Item: Bolt | Price: 10", "Row 2"),
        ("Item: Nut", "Row 3"),
    ]


def test_rows_are_located_by_sheet_and_dates_are_iso(read):
    content = files.workbook(Orders=[["Item", "Due"], ["Bolt", date(2024, 3, 1)]], Staff=[["Name"], ["An"]])
    assert [(block.text, block.locator) for block in read("a.xlsx", content).blocks] == [
        ("Item: Bolt | Due: 2024-03-01", "Orders, row 2"),
        ("Name: An", "Staff, row 2"),
    ]


def test_a_title_and_the_names_of_empty_columns_are_kept(read):
    found = read("a.csv", "Price list\n\nItem,Price,Note\nBolt,10,\nNut,12,\n")
    assert (found.texts[0], found.texts[-1]) == ("Price list", "Note")


def test_comments_and_hidden_sheets_are_read_and_the_latter_warned_of(read):
    book = openpyxl.load_workbook(io.BytesIO(files.workbook(Open=[["Item"], ["Bolt"]], Costs=[["Cost"], [4]])))
    book["Open"]["A2"].comment = Comment("Sold out", "An")
    book["Costs"].sheet_state = "hidden"
    found = read("a.xlsx", files.saved(book))
    assert found.texts == ["Item: Bolt", "Cost: 4", "A2: Sold out"]
    assert '"Costs"' in found.warnings[0]


@pytest.mark.parametrize("name", ["a.json", "a.txt"])
@pytest.mark.parametrize("content", ['[{"a": {"b": "x\\u0000"}}, {"c": 2}]', '{"a": {"b": "x"}}\n{"c": 2}\n'])
def test_json_records_are_rows(read, name, content):
    assert read(name, content).texts == ["a.b: x", "c: 2"]


@pytest.mark.parametrize(
    ("typed", "read_as"),
    [
        (["03/04/2024", "31/12/2024"], ["03/04/2024 (2024-04-03)", "31/12/2024 (2024-12-31)"]),
        (["3/4/2024", "12/31/2024", "soon"], ["3/4/2024 (2024-03-04)", "12/31/2024 (2024-12-31)", "soon"]),
        (["2024年3月4日"], ["2024年3月4日 (2024-03-04)"]),
        (["03/04/2024", "05/06/2024"], None),
        (["2024-03-04", "2024-12-31"], None),
        (["1.2.10", "25.1.11"], None),
        (["45000", "2024"], None),
        (["20240304", "20241231"], None),
    ],
)
def test_a_typed_date_gains_its_iso_form_only_where_its_column_leaves_no_doubt(read, typed, read_as):
    texts = read("a.csv", "Item,When\n" + "".join(f"Bolt,{value}\n" for value in typed)).texts

    assert texts == [f"Item: Bolt | When: {value}" for value in read_as or typed]
