"""Forms only turn what was typed into values. Services validate those, and their refusals come back as form errors."""

import json
import re
from datetime import UTC, datetime
from types import TracebackType
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from rollbook_core.base.errors import Problem, StaleVersion
from rollbook_core.base.text import load_json
from rollbook_core.pages.access import PageRequest
from rollbook_core.pages.locales import local
from rollbook_core.pages.sentences import said
from rollbook_core.pages.terms import term
from rollbook_core.reading.source import ENCODINGS

# Chinese keyboards type the last two of these commas.
NEEDS_QUOTES = re.compile('[",，、]')
LIST_ITEM = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*(?=[,，、]|$)|([^,，、]+))')


class form_errors:
    """Show a `Problem` raised inside the block on the form, and carry on after it. `@page` audits the refusal.

    A `replaceable` form whose `version` is stale takes the present one, so that saving it again works.
    """

    def __init__(self, request: PageRequest, form: forms.BaseForm, *, replaceable: bool = False) -> None:
        self.request = request
        self.form = form
        self.replaceable = replaceable

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, problem: BaseException | None, traceback: TracebackType | None) -> bool:
        if not isinstance(problem, Problem):
            return False
        self.request.refusal = problem
        if self.replaceable and isinstance(problem, StaleVersion):
            self.form.data = self.request.POST.copy()
            self.form.data["version"] = str(problem.extra["version"])
            self.form.add_error(
                None, _("Someone changed this meanwhile. Reload to see that, or save again to replace it.")
            )
            return True
        fields = self.form.fields
        shown = {name for name in problem.errors if name in fields and not fields[name].widget.is_hidden}
        for name in shown:
            self.form.add_error(name, forms.ValidationError([*map(said, problem.errors[name])]))
        if not shown or shown != set(problem.errors):
            self.form.add_error(None, said(problem.detail))
        return True


class LongText(forms.CharField):
    """Several lines, kept as typed. Browsers send line breaks as CR LF, which nobody typed."""

    def __init__(self, *, rows: int = 4, placeholder: StrOrPromise = "", **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "placeholder": placeholder or False, "dir": "auto"})
        super().__init__(strip=False, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n").replace("\r", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class Moment(forms.DateTimeField):
    """Shown and typed in the person's zone. Services get it in UTC, so that nothing stored depends on who typed it."""

    def __init__(self, label: StrOrPromise, **options: Any) -> None:
        widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")
        super().__init__(label=label, required=False, widget=widget, **options)

    def prepare_value(self, value: Any) -> Any:
        return local(value).replace(tzinfo=None) if isinstance(value, datetime) and value.tzinfo else value

    def to_python(self, value: Any) -> datetime | None:
        moment = super().to_python(value)
        try:
            return moment.astimezone(UTC) if moment else None
        except OverflowError:
            raise forms.ValidationError(self.error_messages["invalid"]) from None


def encoding_choices() -> list[tuple[str, str]]:
    return [("", term("Detect it")), *((name, f"{term(script)} ({name})") for name, script in ENCODINGS.items())]


class ScopeField(forms.CharField):
    """Nobody means a space at either end of a segment. A stored scope with one counts as changed only if edited."""

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, **options)

    def to_python(self, value: Any) -> str:
        return typed_scope(super().to_python(value) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(initial != data and initial != self.to_python(data))


def typed_scope(text: str) -> str:
    return "/".join(segment.strip() for segment in text.split("/"))


class CommaList(forms.CharField):
    """A list of short texts, typed with commas between them. A text that has a comma stands in double quotes."""

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list | tuple):
            return value
        return ", ".join('"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text for text in value)

    def to_python(self, value: Any) -> Any:
        found = LIST_ITEM.findall(super().to_python(value) or "")
        return [text for quoted, bare in found if (text := quoted.replace('""', '"') or bare.strip())]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(list(initial or ()) != self.to_python(data))


class JsonObject(LongText):
    """A JSON object, under the same rules as in the API. Left blank, it is empty."""

    def __init__(self, *, rows: int = 3, **options: Any) -> None:
        super().__init__(rows=rows, **options)
        self.widget.attrs |= {"class": "mono", "spellcheck": "false", "dir": "ltr"}

    def prepare_value(self, value: Any) -> Any:
        return (json.dumps(value, ensure_ascii=False, indent=2) if value else "") if isinstance(value, dict) else value

    def to_python(self, value: Any) -> Any:
        try:
            parsed = load_json(super().to_python(value).strip() or "{}")
        except Problem as problem:
            raise forms.ValidationError(said(problem.detail)) from None
        if not isinstance(parsed, dict):
            raise forms.ValidationError(_('Give a JSON object, such as {"tier": "gold"}.'))
        return parsed

    def has_changed(self, initial: Any, data: Any) -> bool:
        try:
            return json.dumps(initial or {}, sort_keys=True) != json.dumps(self.to_python(data), sort_keys=True)
        except forms.ValidationError:
            return True
