"""The `filter` argument: comparisons of the fields of a JSON object."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import BooleanField, F, Func, Q

from rollbook_core.base.errors import Invalid
from rollbook_core.base.limits import limits
from rollbook_core.base.text import json_bytes

ORDERINGS = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
OPERATORS = ("$eq", "$ne", *ORDERINGS, "$in")
MOST_COMPARISONS = 100


@dataclass(frozen=True)
class Comparison:
    path: tuple[str, ...]
    operator: str
    value: Any


def parse_filter(given: Mapping[str, Any]) -> tuple[Comparison, ...]:
    """Read `{"tier": "gold", "seats": {"$gte": 10}}`. A nested object names nested fields."""
    if json_bytes(given) > limits().value_bytes:
        raise Invalid.field("filter", f"A filter has at most {limits().value_bytes:,} bytes as JSON.")
    comparisons = tuple(_comparisons((), given))
    if sum(len(each.value) for each in comparisons if each.operator == "$in") > limits().batch_items:
        raise Invalid.field("filter", f"The $in lists of a filter hold at most {limits().batch_items:,} values in all.")
    if len(comparisons) > MOST_COMPARISONS:
        raise Invalid.field("filter", f"A filter makes at most {MOST_COMPARISONS} comparisons. Try $in.")
    return comparisons


def _comparisons(path: tuple[str, ...], given: Mapping[str, Any]) -> Iterator[Comparison]:
    for key, value in given.items():
        if key.startswith("$"):
            yield _checked(Comparison(path, key, value))
        elif isinstance(value, dict) and value:
            yield from _comparisons((*path, key), value)
        else:
            yield Comparison((*path, key), "$eq", value)


def _checked(comparison: Comparison) -> Comparison:
    operator, value = comparison.operator, comparison.value
    if operator not in OPERATORS:
        raise Invalid.field("filter", f"Unknown operator {operator}. Use one of {', '.join(OPERATORS)}.")
    if not comparison.path:
        raise Invalid.field("filter", f'{operator} needs a field, as in {{"seats": {{"{operator}": …}}}}.')
    if operator == "$in" and not isinstance(value, list):
        raise Invalid.field("filter", "$in takes a list.")
    if operator in ORDERINGS and (isinstance(value, bool) or not isinstance(value, int | float | str)):
        raise Invalid.field("filter", f"{operator} takes a number or a string.")
    return comparison


class _Holds(Func):
    """Whether a jsonb column meets one comparison. Field names and values are only ever parameters."""

    output_field = BooleanField()

    def __init__(self, column: str, comparison: Comparison) -> None:
        super().__init__(F(column))
        self.comparison = comparison

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **extra: Any) -> tuple[str, list[Any]]:
        column, _ = compiler.compile(self.source_expressions[0])
        path, operator, value = list(self.comparison.path), self.comparison.operator, self.comparison.value
        field = f"({column} #> %s::text[])"
        if operator == "$in":
            return f"{field} = ANY(%s::jsonb[])", [path, [json.dumps(one) for one in value]]
        if operator not in ORDERINGS:
            sign = "=" if operator == "$eq" else "IS DISTINCT FROM"
            return f"{field} {sign} %s::jsonb", [path, json.dumps(value)]
        sign = ORDERINGS[operator]
        if isinstance(value, str):
            text = f'({column} #>> %s::text[]) COLLATE "C"'
            return f"(jsonb_typeof({field}) = 'string' AND {text} {sign} %s)", [path, path, value]
        return f"(jsonb_typeof({field}) = 'number' AND {field} {sign} %s::jsonb)", [path, path, json.dumps(value)]


def matching(column: str, comparisons: Iterable[Comparison]) -> Q:
    """Rows whose JSON `column` meets every comparison. A missing field meets only `$ne`."""
    return Q(*(_Holds(column, comparison) for comparison in comparisons))
