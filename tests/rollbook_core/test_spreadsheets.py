import csv
import io
from datetime import UTC, date, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rollbook_core.base.limits import limits
from rollbook_core.reading.source import Source
from rollbook_core.reading.tables import column_readers, escape, read_list, read_text, unescape
from rollbook_core.reading.tables.detection import read_tables
from rollbook_core.spreadsheets import write_csv

PIECES = [*"'=+-@\",;|\t\r\n \\a1ệ客", "NULL", "N/A", "sep=", "+84 90 123", "[", "{"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "export").write_bytes(content)
        return read_tables(Source(tmp_path / "export", "export.csv", limits()))

    return read


@given(st.text() | TEXTS)
def test_the_escape_is_exactly_reversible(text):
    assert unescape(escape(text)) == text


@settings(deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(1, 3).flatmap(lambda n: st.lists(st.lists(TEXTS, min_size=n, max_size=n), min_size=1, max_size=5)))
def test_any_text_imports_back_unchanged_and_none_becomes_a_formula(read, rows):
    content = b"".join(write_csv(["key", "name", "note"][: len(rows[0])], rows))
    [table] = read(content)
    assert [[read_text(cell) for cell in row.cells] for row in table.rows()] == rows
    for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")):
        assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in row)


def test_ordinary_text_is_left_alone_and_headings_are_escaped_too():
    content = b"".join(write_csv(["=name", "n"], [["'s-Hertogenbosch", -5], ["NULL", None], ["a;=1", True]]))
    assert content.decode() == "\ufeff'=name,n\r\n's-Hertogenbosch,-5\r\n'NULL,\r\n\"a;=1\",true\r\n"


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        *[("number", number) for number in (1.234, -12.345, 1e-9, 10**20, 0.1 + 0.2)],
        ("date", date(2024, 1, 2)),
        ("datetime", datetime(2024, 1, 2, 3, 4, 5, 6, UTC)),
        ("boolean", False),
    ],
)
def test_typed_values_import_back_without_an_option(read, kind, value):
    [table] = read(b"".join(write_csv(["value"], [[value]])))
    [row] = table.rows()
    assert column_readers(table, {"value": kind})["value"](row.cells[0]) == value


def test_a_list_imports_back_unchanged(read):
    items = ["a, b", "=c", " NULL", 'd;"e"']
    [row] = read(b"".join(write_csv(["tags"], [[items]])))[0].rows()
    assert read_list(row.cells[0]) == items


@pytest.mark.parametrize("cell", ["tea, rice", "tea; rice;", "tea\r\nrice", "tea、rice", ["tea", "rice"]])
def test_lists_are_read_as_people_type_them(cell):
    assert read_list(cell) == ["tea", "rice"]


def test_text_from_other_programs_is_trimmed_and_unwrapped():
    assert [read_text(cell) for cell in (" Lan ", '="05021"', "NULL", 12209)] == ["Lan", "05021", None, "12209"]
