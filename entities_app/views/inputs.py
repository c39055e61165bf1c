"""The input that fits each type of field."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from entities_app.values.cleaning import clean_value
from entities_app.values.fields import Field, FieldType, items_of
from entities_app.views.wording import label_of
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import PageRequest
from rollbook_core.pages.forms import Moment
from rollbook_core.pages.locales import in_zone, local
from rollbook_core.pages.responses import page_url
from rollbook_core.pages.sentences import said

INPUT_TYPES: Mapping[str, str] = {
    FieldType.NUMBER: "number",
    FieldType.DATE: "date",
    FieldType.DATETIME: "datetime-local",
    FieldType.PHONE: "tel",
}
PLACEHOLDERS: Mapping[str, StrOrPromise] = {
    FieldType.EMAIL: "name@example.com",
    FieldType.PHONE: "+84 90 123 4567",
    FieldType.MONEY: "1234.50 USD",
    FieldType.URL: "example.com",
    FieldType.REFERENCE: gettext_lazy("Search by name"),
}
BOOLEANS = {"yes": True, "no": False}
_TO_THE_SECOND = len("2025-03-31T09:30:00")


class ValueInput(forms.Widget):
    """One input for a field that holds one value; a row of them, or checkboxes, for one that holds many."""

    def __init__(self, field: Field, options_url: str) -> None:
        super().__init__()
        self.field, self.options_url = field, options_url

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return [text.replace("\r\n", "\n") for text in data.getlist(name) if text.strip()]

    def render(self, name: str, value: Any, attrs: dict[str, Any] | None = None, renderer: Any = None) -> SafeString:
        field = self.field
        context = {
            "field": field,
            "name": name,
            "texts": value or [""],
            "attrs": self.attrs | (attrs or {}),
            "choices": list(BOOLEANS) if field.type == FieldType.BOOLEAN else field.choices,
            "input_type": INPUT_TYPES.get(field.type, "text"),
            "placeholder": PLACEHOLDERS.get(field.type, ""),
            "options_url": self.options_url,
        }
        return render_to_string("entities/value_input.html", context)


class ValueField(forms.Field):
    """`held` is the value as callers see it, with references as `type/key`."""

    def __init__(self, request: PageRequest, field: Field, held: Any = None, *, label: str = "") -> None:
        self.field = field
        # An input may show less than is stored, such as a time without its fractions. Left alone, it loses nothing.
        self.held = {_as_typed(field, item): item for item in items_of(held)}
        super().__init__(
            required=False,
            label=label or label_of(field.name),
            initial=list(self.held),
            help_text=in_zone(_("In %(zone)s.")) if field.type == FieldType.DATETIME else "",
            widget=ValueInput(field, page_url(request, "entity-options", type=field.target or "")),
        )

    def to_python(self, value: Any) -> Any:
        items = [self.held[text] if text in self.held else self._read(text) for text in value or ()]
        if not items and self.field.required:
            raise forms.ValidationError(_("This field is required."))
        return (items if self.field.many else items[0]) if items else None

    def _read(self, text: str) -> Any:
        if self.field.type == FieldType.DATETIME:
            return Moment("").clean(text).isoformat().replace("+00:00", "Z")
        return read_typed(self.field, text)

    def validate(self, value: Any) -> None:
        """The service would refuse it too, but only once the rest of the form is right."""
        try:
            clean_value(self.field, value)
        except Invalid as problem:
            raise forms.ValidationError([*map(said, problem.errors[self.field.path])]) from None


def read_typed(field: Field, text: str) -> Any:
    if field.type == FieldType.BOOLEAN:
        return BOOLEANS.get(text, text)
    if field.type == FieldType.NUMBER:
        for parse in (int, float):
            with suppress(ValueError):
                return parse(text)
    return text.strip()


def _as_typed(field: Field, item: Any) -> str:
    if isinstance(item, bool):
        return "yes" if item else "no"
    if field.type == FieldType.DATETIME:
        # Browsers leave out seconds that are zero.
        return local(datetime.fromisoformat(item)).isoformat()[:_TO_THE_SECOND].removesuffix(":00")
    return str(item).replace("\r\n", "\n")
