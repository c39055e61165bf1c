"""Exact values, kept among the postings. Under row-level security no other index can find a value in JSON or an array.

Labels only tell a large search where to look. The filter itself is still applied to what they find.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rollbook_core.base.filters import Comparison
from rollbook_core.search.words import stable_hash

AnyOf = list[int]


def value_labels(value: Mapping[str, Any], path: tuple[str, ...] = ()) -> Iterator[int]:
    """A label for each field that holds one plain value, at any depth."""
    for name, inner in value.items():
        if isinstance(inner, dict):
            yield from value_labels(inner, (*path, name))
        elif not isinstance(inner, list):
            yield _label((*path, name), inner)


def name_labels(names: Iterable[str]) -> AnyOf:
    return [_label((), name) for name in names]


def required_labels(comparisons: Iterable[Comparison]) -> Iterator[AnyOf]:
    """For each comparison that labels can answer, those of which a matching record has at least one."""
    for each in comparisons:
        values = each.value if each.operator == "$in" else [each.value] if each.operator == "$eq" else []
        # A number in a path may be a place in a list, which has no label.
        in_list = any(step.strip().lstrip("+-").isdigit() for step in each.path)
        if values and not in_list and not any(isinstance(value, dict | list) for value in values):
            yield [_label(each.path, value) for value in values]


def _label(path: tuple[str, ...], value: Any) -> int:
    """Numbers that are equal, such as 10 and 10.0, get one label. So may some that are not."""
    number = isinstance(value, int | float) and not isinstance(value, bool)
    return stable_hash(json.dumps([path, float(max(-1e300, min(value, 1e300))) + 0.0 if number else value]))
