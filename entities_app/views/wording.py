"""The words that the pages of records use for fields and for refusals."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.forms import BaseForm
from django.utils.translation import gettext_lazy as _

from entities_app.values.fields import ATTRIBUTE
from rollbook_core.base.errors import Problem
from rollbook_core.pages.access import PageRequest
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.terms import term

_HUMP = re.compile(r"(?<=[a-z]{2})[A-Z](?=[a-z])")


def label_of(name: str) -> str:
    """A type's or a field's name, or a path, as a heading: `attributes.preferred_style` gives `Preferred style`."""
    if name in ("name", "aliases", "archived", "owner"):
        return term(name.capitalize())
    words = name.removeprefix(ATTRIBUTE).replace("_", " ").strip() or name
    words = _HUMP.sub(lambda letter: f" {letter[0].lower()}", words)
    return words[:1].upper() + words[1:]


# Services word their refusals for programs. On a page, some need other words and other names for fields.


WORDING = {
    "not_owner": _("Only {owner} may do this, as the owner. Nothing was changed."),
    "stale_version": _("This changed while you were looking at it, so nothing was saved. Check it, then try again."),
    "stale_proposal": _("The record has just changed in what this proposal sets. Look again before you decide."),
    "key_taken": _("{existing} exists already. Open that record, or give this one another key."),
}


@contextmanager
def refusals_on(request: PageRequest, form: BaseForm, names: Mapping[str, str] | None = None) -> Iterator[None]:
    """`form_errors`, in a page's words. `names` maps what a service calls a field to what the form does."""
    with form_errors(request, form), worded(names):
        yield


@contextmanager
def worded(names: Mapping[str, str] | None = None) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        if problem.code in WORDING:
            facts = problem.extra | {"owner": problem.extra.get("owner") or _("an admin")}
            problem.detail = WORDING[problem.code].format_map(facts)
        problem.errors = {(names or {}).get(name, name): errors for name, errors in problem.errors.items()}
        raise
