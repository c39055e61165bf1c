import io
import zipfile
from dataclasses import replace
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from rollbook_core.reading.refusals import Unreadable

COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def archive(name):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr(name, "<a/>")
    return file.getvalue()


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_cells_keep_their_types(read, epoch):
    values = [12, 0.3, True, "007", date(2024, 3, 1), datetime.fromisoformat("2024-03-01T14:30"), time(9, 5)]
    book = workbook(list("abcdefghi"), [*values, 0.1 + 0.7, timedelta(hours=26, minutes=5)])
    book.epoch = epoch
    [row] = read(saved(book), "misnamed.csv")[0].rows()
    assert row.cells == [*values, 0.8, "26:05:00"]
    assert type(row.cells[0]) is int


def test_a_table_away_from_the_corner_keeps_its_row_numbers_and_shown_zeros(read):
    book = workbook([], [None, "Customers"], [], [None, "zip", None, "zip+4"], [None, 5021, None, 21341234], [None, 7])
    book.active["B5"].number_format = "00000"
    book.active["D5"].number_format = "00000\\-0000"
    [table] = read(saved(book))
    assert (table.preamble, table.columns) == (["Customers"], ["zip", "zip+4"])
    assert list(table.rows()) == [(5, ["05021", "02134-1234"]), (6, [7, None])]


def test_every_sheet_with_data_is_a_table_and_hidden_ones_come_last(read):
    book = workbook(["lookup"], ["x"])
    book.create_sheet("Blank")
    book.create_sheet("Khách hàng").append(["name"])
    book["Sheet"].sheet_state = "hidden"
    book.active = 2
    assert [(table.sheet, table.hidden) for table in read(saved(book))] == [("Khách hàng", False), ("Sheet", True)]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (saved(workbook()), "empty"),
        (saved(workbook(["a"], [1]))[:-200], "damaged"),
        (archive("xl/workbook.xml"), "damaged"),
        (archive("word/document.xml"), "unsupported_format"),
        (COMPOUND_FILE, "damaged"),
        (COMPOUND_FILE + "EncryptedPackage\0".encode("utf-16-le"), "password_protected"),
        (COMPOUND_FILE + "WordDocument\0".encode("utf-16-le"), "unsupported_format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_workbook_is_refused(read, content, code):
    with pytest.raises(Unreadable) as refusal:
        read(content)
    assert refusal.value.code == code


def test_a_workbook_that_is_too_large_once_unpacked_is_refused(read, settings):
    settings.LIMITS = replace(settings.LIMITS, unpacked_bytes=100_000)
    content = saved(workbook(*[[str(row) * 30_000] for row in range(5)]))
    assert len(content) < 10_000
    with pytest.raises(Unreadable, match="Unpacked") as refusal:
        read(content)
    assert refusal.value.code == "too_large"


def test_a_far_cell_is_refused_before_the_sheet_is_laid_out_but_far_formatting_is_harmless(read, settings):
    settings.LIMITS = replace(settings.LIMITS, unpacked_bytes=1_000_000)
    book = workbook(["name"], ["Lan"])
    book.active["ZZ1000"].number_format = "0.00"
    assert read(saved(book))[0].row_count == 1
    book.active["ZZ1000"] = "stray"
    with pytest.raises(Unreadable, match="stray cells") as refusal:
        read(saved(book))
    assert refusal.value.code == "too_large"
