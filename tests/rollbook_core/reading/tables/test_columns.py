from datetime import date, datetime

import pytest

from rollbook_core.base.errors import Invalid
from rollbook_core.reading.tables import AmbiguousColumn, BadCell, Row, Table, column_readers, is_missing


def reader(kind, cells, **options):
    rows = [Row(number, [cell]) for number, cell in enumerate(cells, 2)]
    table = Table(sheet="", columns=["Due"], preamble=[], row_count=len(rows), rows=lambda: iter(rows))
    return column_readers(table, {"Due": kind}, **options)["Due"]


def values(kind, *cells, **options):
    return list(map(reader(kind, cells, **options), cells))


NUMBERS = {
    1234.5: ["1234.5", "1234,5", "1,234.50", "1.234,50", "1 234,5", "1\u202f234,5", "1’234.50", "1.2345E+3", 1234.5],
    -1234.5: ["-$1,234.50", "$-1,234.50", "($1,234.50)", "(1.234,50 €)", "−1234,5", "1234.50-", "EUR -1234,5"],
    1234567: ["1,234,567", "1.234.567", "12,34,567", "1.234.567 ₫", "¥1,234,567", "１２３４５６７", "+1234567"],
    150000: ["150.000đ", "150,000 VND", "15万", "15万元", '="150000"'],
    0.125: ["0.125", "0,125", ".125", "12.5%", "12,5 %"],
    12345678901234567890: ["12345678901234567890"],
}


@pytest.mark.parametrize(("number", "cell"), [(number, cell) for number, cells in NUMBERS.items() for cell in cells])
def test_numbers_are_read_as_people_write_them(number, cell):
    [value] = values("number", cell)
    assert (value, type(value)) == (number, type(number))


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-15", "2024/3/15", "2024.03.15", "20240315", 20240315, "15/03/2024", "3/15/2024", "15.03.24"),
        *("15. 3. 2024", "15-Mar-24", "15 March 2024", "March 15th, 2024", "Fri, 15 Mar 2024", "Mar. 15, 2024"),
        *("15. März 2024", "15 de marzo de 2024", "15 mars 2024", "15 марта 2024 г.", "15MAR2024"),
        *("ngày 15 tháng 3 năm 2024", "Thứ Sáu, 15 thg 3, 2024", "Thứ 6, ngày 15/03/2024", "15 tháng 03 2024"),
        *("2024年3月15日", "2024年03月15日 星期五", "二〇二四年三月十五日", "2024년 3월 15일"),
        *("45366", 45366, 45366.5, date(2024, 3, 15), "2024-03-15T23:30:00-08:00", "3/15/2024 12:00:00 AM"),
    ],
)
def test_dates_are_read_as_people_write_them(cell):
    assert values("date", cell) == [date(2024, 3, 15)]


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-03-15", "2024-03-15T00:00"),
        ("2024-03-15T14:30:00.25Z", "2024-03-15T14:30:00.25+00:00"),
        ("2024-03-15 14:30:00 UTC", "2024-03-15T14:30+00:00"),
        ("15/03/2024 14:30 GMT+7", "2024-03-15T14:30+07:00"),
        ("Fri, 15 Mar 2024 14:30:00 -0330", "2024-03-15T14:30-03:30"),
        ("3/15/24 2:30 PM", "2024-03-15T14:30"),
        ("March 15, 2024 at 12 a.m.", "2024-03-15T00:00"),
        ("15/03/2024 2:30:00 CH", "2024-03-15T14:30"),
        ("14h30 ngày 15/3/2024", "2024-03-15T14:30"),
        ("14:30 - 15/03/2024", "2024-03-15T14:30"),
        ("2024年3月15日 下午2:30", "2024-03-15T14:30"),
        ("2024年3月15日14时30分", "2024-03-15T14:30"),
        ("45366,75", "2024-03-15T18:00"),
        (1710513000, "2024-03-15T14:30+00:00"),
    ],
)
def test_times_keep_their_zone_or_have_none(cell, moment):
    assert values("datetime", cell)[0].isoformat() == datetime.fromisoformat(moment).isoformat()


def test_booleans_are_read_in_many_languages():
    assert set(values("boolean", "TRUE", "Yes", "1", 1, True, "Có", "是", "x")) == {True}
    assert set(values("boolean", "false", "N", "0", 0, False, "KHÔNG", "否")) == {False}


def test_one_clear_cell_settles_the_whole_column_however_late():
    assert values("date", *["01/02/2024"] * 500, "13/02/2024")[0] == date(2024, 2, 1)
    assert values("date", "01/02/2024", "02/13/2024")[0] == date(2024, 1, 2)
    assert values("number", "1.234", "5,5") == [1234, 5.5]
    assert values("number", "1.234", "5.5") == [1.234, 5.5]
    assert values("number", "1,234", "1,234,567") == [1234, 1234567]


def test_cells_that_have_one_meaning_need_no_convention():
    assert values("date", "02/02/2024", "13/02/2024", "02/14/2024") == [date(2024, 2, day) for day in (2, 13, 14)]


@pytest.mark.parametrize(
    ("kind", "cells", "option"),
    [
        ("date", ["2024-05-06", "01/02/2024", "03/04/2024"], "date_order"),
        ("date", ["13/02/2024", "01/02/2024", "02/13/2024"], "date_order"),
        ("date", [None, "24/03/15", "24/04/20"], "date_order"),
        ("datetime", [None, "01.02.2024 10:00"], "date_order"),
        ("number", ["7", "1.234", "5.678"], "decimal_mark"),
        ("number", [2.5, "$1,234"], "decimal_mark"),
    ],
)
def test_an_ambiguous_column_is_never_guessed(kind, cells, option):
    with pytest.raises(AmbiguousColumn) as refusal:
        reader(kind, cells)
    assert refusal.value.extra == {"column": "Due", "row": 3, "value": cells[1], "option": option}
    assert all(part in refusal.value.detail for part in ("Due", "row 3", cells[1], option))


def test_an_option_settles_a_column_and_a_cell_that_contradicts_it_is_an_error():
    assert values("date", "01/02/03", date_order="dmy") == [date(2003, 2, 1)]
    assert values("date", "01/02/03", "2024-03-15", date_order="mdy") == [date(2003, 1, 2), date(2024, 3, 15)]
    assert values("date", "01/02/03", date_order="ymd") == [date(2001, 2, 3)]
    assert values("number", "1.234", decimal_mark=",") == [1234]
    with pytest.raises(BadCell, match="decimal_mark"):
        values("number", "12.5", decimal_mark=",")
    with pytest.raises(Invalid, match='date_order: Choose "dmy"'):
        reader("date", [], date_order="european")


BAD = {
    "number": [
        "many",
        "1,2,3",
        "12 34",
        "1-2",
        "--5",
        "(5",
        "10²",
        "1e999",
        "inf",
        "9" * 5_000,
        "5 kg",
        "#DIV/0!",
        True,
    ],
    "date": ["31/02/2024", "2024", "March 2024", "15 March", "tomorrow", "0000-00-00", "13/13/2024", "05021", 12],
    "datetime": ["2024-03-15 25:00", "2024-03-15 14:30 CST", "14:30", "2024-03-15 14:30+99:00"],
    "boolean": ["maybe", 2],
}


@pytest.mark.parametrize(
    ("kind", "cell"), [(k, c) for k, cells in BAD.items() for c in cells], ids=lambda v: str(v)[:20]
)
def test_a_bad_cell_is_an_error_of_its_own(kind, cell):
    convert = reader(kind, [cell])
    with pytest.raises(BadCell, match=r"Due: .* cannot be read\. Write") as refusal:
        convert(cell)
    assert len(refusal.value.detail) < 200


def test_markers_of_a_missing_value_are_recognised_but_names_are_not():
    assert all(map(is_missing, [None, " ", "NULL", "N/A", " #N/A ", "\\N"]))
    assert not any(map(is_missing, [0, False, "NA", "Nan", "Null", "None", "-"]))
    assert values("number", "NULL", "NA", "-", None) == [None] * 4
