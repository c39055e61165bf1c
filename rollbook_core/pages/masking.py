"""Masking secrets in what people type into the dashboard."""

import json
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext as _

from rollbook_core.base.masking import ADDRESSES, GAPS, Masker

_SEARCHES = ("q", "query")


def mask_form(request: HttpRequest, kinds: Collection[str], *, only_reason: bool) -> None:
    """The forms that only admins may send are settings and documents, which stay whole."""
    masker = Masker(kinds)
    request.GET = _masked(masker, request.GET, _SEARCHES)
    request.POST = _masked(masker, request.POST, ["reason"] if only_reason else request.POST.keys() - ADDRESSES)
    if masker.totals:
        gaps = ", ".join(GAPS[kind] for kind in masker.totals)
        messages.info(request, _("Masked as the tenant's policy asks: %(gaps)s.") % {"gaps": gaps})


def _masked(masker: Masker, given: QueryDict, names: Collection[str]) -> Any:
    masked = given.copy()
    for name in given.keys() & set(names):
        masked.setlist(name, [_typed(masker, name, text) for text in given.getlist(name)])
    return masked


def _typed(masker: Masker, name: str, text: str) -> str:
    """Metadata is typed as JSON, and must stay that."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            masked = masker.value(value, name)
            return text if masked == value else json.dumps(masked, ensure_ascii=False)
    return str(masker.value(text, name))
