"""The list of likely duplicates and conflicts, where a person settles them."""

from typing import Any

from django import forms
from django.http import HttpResponse

from memory_app.models.analysis import Pair
from memory_app.selectors.pairs import access_pair, list_pairs
from memory_app.services.pairs import Choice, Settlement, queue_comparing, settle_pair
from memory_app.views.forms import LAST_VERSION, checked
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import StaleVersion
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import LongText, form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.models import Role
from rollbook_core.tenants.scopes import clean_scope

PAIRS_SHOWN = 20
FILTERS = ("scope", "kind")


class SeenForm(forms.Form):
    older_version = forms.IntegerField(min_value=1, max_value=LAST_VERSION, widget=forms.HiddenInput)
    newer_version = forms.IntegerField(min_value=1, max_value=LAST_VERSION, widget=forms.HiddenInput)


class ChoiceForm(SeenForm):
    choice = forms.TypedChoiceField(choices=[(each.value, each.value) for each in Choice], coerce=Choice)


class MergeForm(SeenForm):
    content = LongText(label="Merged text", help_text="The newer memory takes this text, and supersedes the older.")
    reason = forms.CharField(required=False, max_length=500, help_text="Optional. The history shows it.")


@page(Role.VIEWER, "memory.read")
def pair_list(request: PageRequest) -> HttpResponse:
    scope = request.GET.get("scope", "").strip()
    settled = request.GET.get("show") == "settled"
    pairs = list_pairs(
        request.actor, settled=settled, scope=clean_scope(scope) if scope else None, kind=request.GET.get("kind", "")
    )
    context = {
        "table": table_page(request, pairs, {"found": ["id"]}, "-found", limit=PAIRS_SHOWN),
        "count": pairs.count(),
        "settled": settled,
        "kinds": Pair.Kind,
        "filtered": any(map(request.GET.get, FILTERS)),
        "comparing": queue_comparing(actor=request.actor),
    }
    return show(request, "analysis/pairs.html", context)


@page(Role.EDITOR, "pair.settled", methods=POST)
def settle(request: PageRequest, id: str) -> HttpResponse:
    pair = _settle(request, id, Settlement(**checked(ChoiceForm(request.POST))), "")
    toast = "Kept both." if pair.status == Pair.Status.KEPT else "Kept one. The other can be restored from its page."
    return go_to(
        request, "pairs", toast=toast, **{name: request.GET[name] for name in FILTERS if request.GET.get(name)}
    )


@page(Role.EDITOR, "pair.settled", methods=FORM)
def merge_form(request: PageRequest, id: str) -> HttpResponse:
    with request.actor.transaction():
        pair = access_pair(request.actor, id)
    initial: dict[str, Any] = {"older_version": pair.older.version, "newer_version": pair.newer.version}
    initial["content"] = f"{pair.older.content}\n{pair.newer.content}"
    form = MergeForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with form_errors(request, form):
            given = dict(form.cleaned_data)
            reason = given.pop("reason")
            _settle(request, id, Settlement(Choice.MERGE, **given), reason)
            return go_to(request, "pairs", toast="Merged.")
    return show(request, "analysis/merge.html", {"pair": pair, "form": form})


def _settle(request: PageRequest, id: str, settlement: Settlement, reason: str) -> Pair:
    try:
        return settle_pair(actor=request.actor, pair_id=id, settlement=settlement, cause=Cause(reason=reason))
    except StaleVersion as stale:
        detail = "One of these memories has changed since you opened the page, so nothing was done. Open it again."
        raise StaleVersion(detail, target=stale.target) from None
