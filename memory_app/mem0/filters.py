"""mem0's filters as a scope and a condition. Whatever is not understood is refused, so that none is ever widened."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import Any

from django.db.models import Q
from rest_framework.exceptions import ValidationError

from memory_app.mem0.scopes import ANY, IDS, having, scope_of
from rollbook_core.api.fields import Time, Until
from rollbook_core.base.errors import Invalid
from rollbook_core.base.filters import MOST_COMPARISONS, matching, parse_filter

NOTHING = Q(pk__in=[])
TIMES = {"created_at": "observed_at", "timestamp": "observed_at", "updated_at": "updated_at"}
FIELDS = (*IDS, *TIMES, "categories", "metadata", "keywords", "memory_ids", "AND", "OR", "NOT")


@dataclass(frozen=True)
class Selected:
    scope: str
    condition: Q


def select(root: str, filters: Mapping[str, Any]) -> Selected:
    condition, names = _all_of(root, filters), list(_names(filters))
    if not set(names) & set(IDS):
        raise _refusal(f"Name whose memories you mean, by one of {', '.join(IDS)}. {ANY} stands for any.")
    if len(names) > MOST_COMPARISONS:
        raise _refusal(f"A filter makes at most {MOST_COMPARISONS} comparisons. Try `in`.")
    for part in (filters, *filters.get("AND", ())):
        if isinstance(user := part.get("user_id"), str) and user != ANY:
            return Selected(scope_of(root, {"user_id": user}), Q() if len(names) == 1 else condition)
    return Selected(root, condition)


def _names(filters: Mapping[str, Any]) -> Iterator[str]:
    for name, value in filters.items():
        yield from (inner for part in value for inner in _names(part)) if name in ("AND", "OR", "NOT") else [name]


def _all_of(root: str, filters: Mapping[str, Any]) -> Q:
    return reduce(and_, (_condition(root, name, value) for name, value in filters.items()), Q())


def _condition(root: str, name: str, value: Any) -> Q:
    if name not in FIELDS:
        raise _refusal(f"Rollbook cannot filter by {name}. It takes {', '.join(FIELDS)}.")
    if name in ("AND", "OR", "NOT"):
        if not (isinstance(value, list) and value and all(isinstance(part, dict) and part for part in value)):
            raise _refusal(f"{name} takes a list of filters, none of them empty.")
        joined: Q = reduce(and_ if name == "AND" else or_, (_all_of(root, part) for part in value))
        return ~joined if name == "NOT" else joined
    if value is None or value == {}:
        raise _refusal(f"{name} has no value. Give one, or leave it out.")
    if name == "metadata":
        if not isinstance(value, dict):
            raise _refusal("metadata takes an object.")
        return matching("metadata", parse_filter(_with_our_operators(value)))
    operators = value if isinstance(value, dict) else {"in" if isinstance(value, list) else "eq": value}
    return reduce(and_, (_comparison(root, name, *each) for each in operators.items()))


def _comparison(root: str, name: str, operator: str, value: Any) -> Q:
    if name in TIMES and operator in ("gt", "gte", "lt", "lte"):
        try:
            moment = (Until() if operator in ("gt", "lte") else Time()).run_validation(value)
        except ValidationError:
            raise _refusal(f"{name} takes a date or an ISO 8601 time.") from None
        return Q(**{f"{TIMES[name]}__{operator}": moment})
    if name in TIMES:
        raise _refusal(f"{name} takes gt, gte, lt or lte.")
    if operator in ("ne", "nin"):
        return ~_comparison(root, name, "eq" if operator == "ne" else "in", value)
    texts = value if operator == "in" else [value]
    if not isinstance(texts, list) or not all(isinstance(each, str) and each for each in texts):
        raise _refusal(f"{name} takes text, or with `in` a list of texts.")
    if name in IDS and operator in ("eq", "in") and len(texts) <= MOST_COMPARISONS:
        return reduce(or_, (having(root, name, each) for each in texts), NOTHING)
    if name == "categories" and operator in ("eq", "in", "contains"):
        return Q(categories__overlap=texts)
    if name == "memory_ids" and operator in ("eq", "in"):
        return Q(public_id__in=texts)
    if name == "keywords" and operator in ("eq", "contains", "icontains"):
        return Q(content__contains=value) if operator == "contains" else Q(content__icontains=value)
    raise _refusal(f"Rollbook cannot compare {name} by {operator}, or not with so many values.")


def _with_our_operators(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Those that we lack are marked too, and so are refused instead of being taken for nested fields."""
    operators = ("eq", "ne", "gt", "gte", "lt", "lte", "in", "nin", "contains", "icontains")
    return {
        name: {f"${key}" if key in operators else key: inner for key, inner in value.items()}
        if isinstance(value, dict)
        else value
        for name, value in fields.items()
    }


def _refusal(message: str) -> Invalid:
    return Invalid.field("filters", message)
