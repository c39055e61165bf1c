"""The `filter` argument: comparisons of the fields of a JSON object."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import or_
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
    """For `$or`, the alternatives, each a tuple of comparisons with whole paths."""


def parse_filter(given: Mapping[str, Any], operators: Sequence[str] = OPERATORS) -> tuple[Comparison, ...]:
    """Read `{"tier": "gold", "seats": {"$gte": 10}}`. A nested object names nested fields."""
    if json_bytes(given) > limits().value_bytes:
        raise Invalid.field("filter", f"A filter has at most {limits().value_bytes:,} bytes as JSON.")
    comparisons = tuple(_comparisons((), given, operators))
    made = list(_of_fields(comparisons))
    if sum(len(each.value) for each in made if each.operator == "$in") > limits().batch_items:
        raise Invalid.field("filter", f"The $in lists of a filter hold at most {limits().batch_items:,} values in all.")
    if len(made) > MOST_COMPARISONS:
        raise Invalid.field("filter", f"A filter makes at most {MOST_COMPARISONS} comparisons. Try $in.")
    return comparisons


def _of_fields(comparisons: Iterable[Comparison]) -> Iterator[Comparison]:
    for each in comparisons:
        yield from _of_fields(chain(*each.value)) if each.operator == "$or" else [each]


def _comparisons(path: tuple[str, ...], given: Mapping[str, Any], operators: Sequence[str]) -> Iterator[Comparison]:
    for key, value in given.items():
        if key in ("$or", "$and"):
            if not _are_filters(value):
                raise Invalid.field("filter", f"{key} takes a list of filters, none of them empty: {_example(key)}.")
            parts = tuple(tuple(_comparisons(path, each, operators)) for each in value)
            yield from [Comparison(path, key, parts)] if key == "$or" else chain(*parts)
        elif key.startswith("$"):
            yield _checked(Comparison(path, key, value), operators)
        elif not path and key.lower() in ("or", "and", "not") and _are_filters(value):
            # Taken for a field's name, it would match nothing, in silence.
            right = '{"tier": {"$ne": "gold"}}' if key.lower() == "not" else _example(f"${key.lower()}")
            raise Invalid.field("filter", f"{key} is no operator. Operators begin with $, as in {right}.")
        elif isinstance(value, dict) and value:
            yield from _comparisons((*path, key), value, operators)
        else:
            yield Comparison((*path, key), "$eq", value)


def _are_filters(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) and each for each in value)


def _example(operator: str) -> str:
    return json.dumps({operator: [{"tier": "gold"}, {"seats": {"$gte": 10}}]})


def _checked(comparison: Comparison, operators: Sequence[str]) -> Comparison:
    operator, value = comparison.operator, comparison.value
    if operator not in operators:
        raise Invalid.field("filter", f"Unknown operator {operator}. Use one of {', '.join(operators)}, $or, $and.")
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
        if operator in ORDERINGS:
            sign, given = ORDERINGS[operator], json.dumps(value)
            kind, plain = "number", f"{field} {sign} %s::jsonb"
            if isinstance(value, str):
                kind, plain = "string", f'({column} #>> %s::text[]) COLLATE "C" {sign} %s'
            in_list = f"jsonb_path_exists({field}, '$[*] ? (@ {sign} $given)', jsonb_build_object('given', %s::jsonb))"
            sql = f"CASE jsonb_typeof({field}) WHEN '{kind}' THEN {plain} WHEN 'array' THEN {in_list} ELSE false END"
            return sql, [path, path, value if isinstance(value, str) else given, path, given]
        values = value if operator == "$in" else [value]
        # In brackets, an object would match any that has at least its fields.
        members = [json.dumps([one]) for one in values if not isinstance(one, dict | list)]
        in_list = f"jsonb_typeof({field}) = 'array' AND {field} @> ANY(%s::jsonb[])"
        sql = f"({field} = ANY(%s::jsonb[]) OR {in_list})"
        parameters = [path, [json.dumps(one) for one in values], path, path, members]
        return f"({sql} IS NOT TRUE)" if operator == "$ne" else sql, parameters


def as_condition(comparisons: Iterable[Comparison], of_field: Callable[[Comparison], Q]) -> Q:
    """All of the comparisons, given the condition for one that compares a field."""
    return Q(
        *(
            reduce(or_, (as_condition(part, of_field) for part in each.value))
            if each.operator == "$or"
            else of_field(each)
            for each in comparisons
        )
    )


def matching(column: str, comparisons: Iterable[Comparison]) -> Q:
    """Rows whose JSON `column` meets every comparison.

    A list meets one if any of its values does, and `$ne` if none is equal. A missing field meets only `$ne`.
    """
    return as_condition(comparisons, lambda comparison: Q(_Holds(column, comparison)))
