import json

import pytest

from rollbook_core.reading.refusals import Unreadable
from rollbook_core.reading.tables import cell_text

PLAIN = 'name,city,zip\n"Acme, Inc.",Köln,05021\nLan,Montréal,7\n'
ROWS = [["Acme, Inc.", "Köln", "05021"], ["Lan", "Montréal", "7"]]
SEMICOLONS = "name;city;zip\nAcme, Inc.;Köln;05021\nLan;Montréal;7\n"


def cells(table):
    return [row.cells for row in table.rows()]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.rstrip(),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\r\n"),
        PLAIN.replace("\n", ",,\n"),
        PLAIN.replace("\n", "\n,,\n\n"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("Lan", "name,city,zip\nLan"),
        'name, city, zip\n"Acme, Inc.", Köln, 05021\nLan, Montréal, 7',
        f"```csv\n{PLAIN}```\n",
        SEMICOLONS,
        SEMICOLONS.replace(";", "|"),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        "sep=^\n" + SEMICOLONS.replace(";", "^"),
        "Customers, 2024\n\n" + SEMICOLONS,
        "Customers;;\nExported:;today;\n;;\n" + SEMICOLONS,
        ";name;;city;zip\n;Acme, Inc.;;Köln;05021\n;Lan;;Montréal;7\n",
    ],
)
def test_the_same_table_is_read_however_it_was_saved(read, content):
    [table] = read(content, "misnamed.xlsx")
    assert (table.columns, cells(table), table.row_count) == (["name", "city", "zip"], ROWS, 2)


def test_lines_above_the_header_are_kept_and_rows_are_numbered_as_in_a_spreadsheet(read):
    [table] = read('Price list\nValid from,2024-03-01\n\nitem,note,price\ntea,"two\r\nlines",3\n\nrice,,4\n')
    assert table.preamble == ["Price list", "Valid from 2024-03-01"]
    assert list(table.rows()) == [(5, ["tea", "two\r\nlines", "3"]), (7, ["rice", None, "4"])]
    assert list(table.rows()) == list(table.rows())


def test_ragged_rows_and_repeated_or_blank_headings_lose_nothing(read):
    [table] = read("phone,,phone\n1,2,3\n4\n5,6,7,8\n")
    assert table.columns == ["phone", "Column 2", "phone (2)", "Column 4"]
    assert cells(table) == [["1", "2", "3", None], ["4", None, None, None], ["5", "6", "7", "8"]]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (",name\n0,Lan\n1,Minh\n", ["Column 1", "name"]),
        ("name,2023,2024\nLan,1,2\nMinh,3,4\n", ["name", "2023", "2024"]),
        ("name,city,note\nLan,,\nMinh,Huế,\n", ["name", "city", "note"]),
        ("name,city\nLan,Huế,extra\nMinh,Vinh,extra\n", ["name", "city", "Column 3"]),
        ("name,city\n\nLan,Huế,\n\nMinh,Vinh,extra\n", ["name", "city", "Column 3"]),
        ("Our dear customers\n\nname\nLan\nMinh\n", ["name"]),
        ("[Report]\nname,city\nLan,Huế\nMinh,Vinh\n", ["name", "city"]),
        ("name;price, net\ntea;1,5\nrice;2,5\n", ["name", "price, net"]),
        ("1,2\n3,4\n", ["Column 1", "Column 2"]),
    ],
)
def test_the_header_is_found(read, content, columns):
    [table] = read(content)
    assert (table.columns, table.row_count) == (columns, 2)


@pytest.mark.parametrize("values", [["Acme, Inc.", "Rice, Ltd"], ["1,5", "2,25"], ["a;b", "c", "d"], ["New York"]])
def test_one_column_is_not_split(read, values):
    [table] = read("\n".join(["value", *values]))
    assert (table.columns, cells(table)) == (["value"], [[value] for value in values])


def test_quotes_are_read_as_their_writers_meant(read):
    [table] = read('id,text\n1,"say ""hi"""\n2,5" disk\n3,"say \\"hi\\", Lan"\n')
    assert [row[1] for row in cells(table)] == ['say "hi"', '5" disk', 'say "hi", Lan']


def test_a_huge_cell_is_whole(read):
    note = "line, of text\n" * 100_000
    assert cells(read(f'id,note\n1,"{note}"\n')[0]) == [["1", note]]
    assert cells(read(json.dumps([{"note": note}]))[0]) == [[note]]


def test_a_header_alone_is_a_table_without_rows(read):
    [table] = read("name,city\n")
    assert (table.columns, cells(table)) == (["name", "city"], [])


RECORDS = [{"id": 1, "address": {"city": "Huế"}}, {"id": 2.5, "tags": ["a", "b"], "vip": False}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=2),
        json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
        json.dumps(RECORDS).encode("utf-8-sig"),
        "\r\n".join(map(json.dumps, RECORDS)),
        f"```json\n{json.dumps(RECORDS)}\n```",
        f"// Exported today\n{json.dumps(RECORDS)}",
        json.dumps({"data": {"items": RECORDS}}),
    ],
)
def test_json_records_flatten_to_dotted_columns(read, content):
    [table] = read(content)
    assert table.columns == ["id", "address.city", "tags", "vip"]
    assert list(table.rows()) == [(1, [1, "Huế", None, None]), (2, [2.5, None, ["a", "b"], False])]


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ('{"name": "Lan", "tags": ["a"]}', ["name", "tags"], [["Lan", ["a"]]]),
        ('{"a": {"n": 1}, "b": {"n": 2}}', ["key", "n"], [["a", 1], ["b", 2]]),
        ('[["name", "n"], ["Lan", 1]]', ["name", "n"], [["Lan", 1]]),
        ('["tea", "rice"]', ["value"], [["tea"], ["rice"]]),
        ('[{"a": "x\\u0000\\ud800", "b": NaN}]', ["a", "b"], [["x\ufffd", None]]),
        ('[{"a.b": 1, "a": {"b": 2}}]', ["a.b", "a.b_"], [[1, 2]]),
    ],
)
def test_other_shapes_of_json_are_tables_too(read, content, columns, rows):
    [table] = read(content)
    assert (table.columns, cells(table)) == (columns, rows)


def test_a_json_wrapper_keeps_its_other_members(read):
    first, second = read('{"title": "Stock", "teas": [{"n": 1}], "cups": [{"n": 2}]}')
    assert (first.sheet, first.preamble, second.sheet) == ("teas", ["title: Stock"], "cups")


def test_json_lines_are_numbered_by_line(read):
    assert [row.number for row in read('{"a": 1}\n\n{"a": 2}\n')[0].rows()] == [1, 3]


def test_json_numbers_keep_every_digit(read):
    values = [index * 1.000001e-9 for index in range(1, 20_000)]
    assert cells(read(json.dumps(values))[0]) == [[value] for value in values]


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        ("", "empty", "no data"),
        ("\ufeff \n,,\n", "empty", "no data"),
        ("[]", "empty", "no data"),
        ('a,b\n1,2\n3,"open\n4,5\n', "damaged", "row 3"),
        ('a,b\n1,"open\n2,"closed"\n', "damaged", "row 2"),
        ('[{"a": 1},\n{"a": ', "damaged", "line 2"),
        ('{"a": 1}\n{"a": 2}\n{oops}\n', "damaged", "line 3"),
        ("[" * 50_000, "damaged", "nested"),
        (json.dumps([{str(key): 1} for key in range(17_000)]), "too_large", "columns"),
        (b"%PDF-1.7", "unsupported_format", "CSV"),
        ("<html><table></table></html>", "unsupported_format", "CSV"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_file_is_refused_with_its_cause(read, content, code, cause):
    with pytest.raises(Unreadable, match=cause) as refusal:
        read(content)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("cell", "text"),
    [(18.0, "18"), (1e-7, "0.0000001"), (True, "true"), (["a", 1], "a, 1"), ([{"a": "é"}], '[{"a": "é"}]'), (None, "")],
)
def test_cells_are_spelt_out_plainly(cell, text):
    assert cell_text(cell) == text


@pytest.mark.parametrize(
    ("last", "totals_row"), [("Total,,7", 4), ("Tổng cộng:,,7.000 ₫", 4), ("合计,,7", 4), ("Total,Paris,7", None)]
)
def test_a_row_of_totals_is_kept_and_pointed_out(read, last, totals_row):
    [table] = read(f"name,city,sales\nLan,Huế,3\nMinh,Vinh,4\n{last}\n")
    assert (table.row_count, table.totals_row) == (3, totals_row)
