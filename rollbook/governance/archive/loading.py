"""Putting an export's rows into the open tenant, a batch at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import DataError, IntegrityError

from rollbook.governance.archive.columns import BadValue, Column, columns_of
from rollbook.governance.archive.reading import BadExport, Export, Lines
from rollbook.governance.archive.rebuilding import SAVERS
from rollbook.governance.archive.tables import Table
from rollbook_core.base.errors import Problem
from rollbook_core.base.plans import planned_without

NOT_SET_YET = 0
"""Stands in a required link until the second pass. Foreign keys are checked at the commit."""


def load_rows(export: Export, tables: Sequence[Table]) -> None:
    """Rows keep their order, on which threads and the age of records depend."""
    later = {}
    for place, table in enumerate(tables):
        to_come = {each.model for each in tables[place:]}
        later[table.name] = [column for column in columns_of(table) if column.field.related_model in to_come]
        count = 0
        for lines in export.batches(table):
            _insert(table, lines, later[table.name])
            count += len(lines)
        if (listed := export.manifest.tables.get(table.file)) and listed.rows != count:
            raise BadExport(f"{table.file} has {count:,} rows, and the manifest says {listed.rows:,}.")
    for table in tables:
        for lines in export.batches(table) if later[table.name] else ():
            _link(table, lines, later[table.name])


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Name the place of a fault that only shows when rows are used, such as a version's state of the wrong shape."""
    try:
        yield
    except BadExport:
        raise
    except Problem as problem:
        raise BadExport(f"{place}: {problem.detail}") from problem
    except (IntegrityError, DataError) as error:
        raise BadExport(f"{place}: the database refused it ({str(error).splitlines()[0]}).") from error
    except (LookupError, TypeError, ValueError, AttributeError, ObjectDoesNotExist) as error:
        raise BadExport(f"{place}: a value does not fit the rest ({type(error).__name__}: {error}).") from error


def _insert(table: Table, lines: Lines, later: Sequence[Column]) -> None:
    columns, model = columns_of(table), table.model
    names = {column.name for column in columns}
    for number, given in lines:
        if unknown := set(given) - names:
            raise _bad(table, number, min(unknown), "is no column that this Rollbook knows; upgrade it first")
    rows: list[dict[str, Any]] = [{} for _ in lines]
    for column in columns:
        if column in later:
            values = [None if column.field.null else NOT_SET_YET] * len(lines)
        else:
            values = _values(table, lines, column)
        for row, value in zip(rows, values, strict=True):
            row[column.field.attname] = value
    with blaming(f"{table.file}, lines {lines[0][0]} to {lines[-1][0]}"):
        SAVERS.get(model, model.objects.bulk_create)([model(**row) for row in rows])


def _link(table: Table, lines: Lines, later: Sequence[Column]) -> None:
    for column in later:
        linked = zip(lines, _values(table, lines, column), strict=True)
        targets = {given["id"]: target for (_, given), target in linked if target}
        rows = list(table.model.objects.filter(public_id__in=targets).only("public_id"))
        for row in rows:
            setattr(row, column.field.attname, targets[row.public_id])
        table.model.objects.bulk_update(rows, [column.field.name])


def _values(table: Table, lines: Lines, column: Column) -> list[Any]:
    values = []
    for number, given in lines:
        try:
            if column.name in given:
                values.append(column.load(given[column.name]))
            elif column.optional:
                values.append(column.field.get_default())
            else:
                raise BadValue("is missing")
        except BadValue as fault:
            raise _bad(table, number, column.name, str(fault)) from None
    if not column.key:
        return values
    wanted = {f"{part}__in": {key[place] for key in values if key} for place, part in enumerate(column.key)}
    found = column.field.related_model.objects.filter(**wanted).order_by(column.key[0])
    with planned_without("sort"):
        ids = {None: None} | {row[1:]: row[0] for row in found.values_list("id", *column.key)}
    for (number, given), key in zip(lines, values, strict=True):
        if key not in ids:
            raise _bad(table, number, column.name, f"names {given[column.name]!r}, which is not in the export")
    return [ids[key] for key in values]


def _bad(table: Table, number: int, name: str, fault: str) -> BadExport:
    return BadExport(f"{table.file}, line {number}: `{name}` {fault}.")
