"""Fitting a stored value to a field that has been redefined, where that loses nothing."""

import json
from contextlib import suppress
from typing import Any

from entities_app.values.cleaning import clean_item, field_error
from entities_app.values.comparing import phone_digits
from entities_app.values.fields import Field, FieldType, items_of
from rollbook_core.reading.tables import cell_text


def refit(field: Field, value: Any) -> Any:
    """The same value as the field now holds it: "12" may become 12, but "012" may not. Raises `Invalid`."""
    items = [_refit_item(field, item) for item in items_of(value)]
    items = list({repr(item): item for item in items}.values())
    if len(items) > 1 and not field.many:
        raise field_error(field.name, "This field now holds one value, not several.")
    return (items or None) if field.many else next(iter(items), None)


def _refit_item(field: Field, item: Any) -> Any:
    if isinstance(item, dict) != (field.type == FieldType.REFERENCE):
        raise field_error(field.name, "A reference cannot become another kind of value, nor the reverse.")
    if isinstance(item, dict):
        return item
    text = given = cell_text(item)
    if field.type in (FieldType.NUMBER, FieldType.BOOLEAN):
        with suppress(ValueError, RecursionError):
            given = json.loads(text.lower())
    fitted = clean_item(field, given)
    if field.type == FieldType.PHONE and phone_digits(fitted) != phone_digits(text.replace("(0)", "")):
        raise field_error(field.name, "As a phone number, this value would lose digits.")
    return fitted
