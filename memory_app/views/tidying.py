"""The tidying pages: likely duplicates and conflicts, what waits for the chat model, and archiving rules."""

from typing import Any, cast

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from memory_app.models import Memory, Pair
from memory_app.selectors.tidying import access_pair, access_rule, backlog, in_state, list_pairs, list_rules
from memory_app.services.analysis.states import retry_failed
from memory_app.services.archiving import RuleFields, create_rule, delete_rule, preview_rule, update_rule
from memory_app.services.pairs import Choice, Settlement, queue_comparing, settle_pair
from memory_app.views.forms import LAST_VERSION, checked
from rollbook_core.audit.trail import Cause
from rollbook_core.base.errors import StaleVersion
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import LongText, ScopeField, form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.models import Role
from rollbook_core.tenants.scopes import clean_scope


class RuleForm(forms.Form):
    scope = ScopeField(
        label=gettext_lazy("Scope"),
        help_text=gettext_lazy("It covers this scope and all below it. / covers everything."),
    )
    older_than_days = forms.IntegerField(
        label=gettext_lazy("Older than, in days"), initial=180, help_text=gettext_lazy("Since it was observed.")
    )
    max_importance = forms.FloatField(
        label=gettext_lazy("Importance up to"),
        initial=0.5,
        help_text=gettext_lazy("From 0 to 1. More important memories stay."),
    )
    enabled = forms.BooleanField(
        label=gettext_lazy("Enabled"),
        required=False,
        initial=True,
        help_text=gettext_lazy("A rule that is not enabled archives nothing."),
    )


@page(Role.ADMIN, "archive_rule.read")
def rule_list(request: PageRequest) -> HttpResponse:
    return show(request, "analysis/rules.html", {"rules": list_rules(request.actor)})


@page(Role.ADMIN, "archive_rule.updated", methods=FORM)
def rule_form(request: PageRequest, id: str | None = None) -> HttpResponse:
    """A rule that would archive something at once is saved only by someone who has seen how much."""
    with request.actor.transaction():
        rule = access_rule(request.actor, id) if id else None
    form = RuleForm(request.POST if request.method == "POST" else None, initial=vars(rule) if rule else None)
    due = 0
    if form.is_valid():
        with form_errors(request, form):
            fields = cast(RuleFields, form.cleaned_data)
            due = preview_rule(actor=request.actor, fields=fields) if fields["enabled"] else 0
            if not due or request.POST.get("seen") == str(due):
                if id:
                    update_rule(actor=request.actor, rule_id=id, fields=fields)
                else:
                    create_rule(actor=request.actor, fields=fields)
                return go_to(request, "archive-rules", toast=_("Saved."))
    return show(request, "analysis/rule.html", {"form": form, "rule": rule, "due": due})


@page(Role.ADMIN, "archive_rule.deleted", methods=POST)
def remove_rule(request: PageRequest, id: str) -> HttpResponse:
    delete_rule(actor=request.actor, rule_id=id)
    return go_to(request, "archive-rules", toast=_("Deleted. What it archived stays archived."))


@page(Role.VIEWER, "memory.read")
def failures(request: PageRequest) -> HttpResponse:
    table = table_page(request, in_state(request.actor, Memory.Analysis.FAILED), {"added": ["id"]}, "-added")
    return show(request, "analysis/backlog.html", {"backlog": backlog(request.actor), "table": table})


@page(Role.ADMIN, "analysis.retried", methods=POST)
def retry(request: PageRequest) -> HttpResponse:
    count = retry_failed(actor=request.actor)
    toast = ngettext("Trying %(number)s memory again.", "Trying %(number)s memories again.", count)
    return go_to(request, "analysis", toast=toast % {"number": f"{count:,}"})


PAIRS_SHOWN = 20
FILTERS = ("scope", "kind")


class SeenForm(forms.Form):
    older_version = forms.IntegerField(min_value=1, max_value=LAST_VERSION, widget=forms.HiddenInput)
    newer_version = forms.IntegerField(min_value=1, max_value=LAST_VERSION, widget=forms.HiddenInput)


class ChoiceForm(SeenForm):
    choice = forms.TypedChoiceField(
        label=gettext_lazy("Choice"), choices=[(each.value, each.value) for each in Choice], coerce=Choice
    )


class MergeForm(SeenForm):
    content = LongText(
        label=gettext_lazy("Merged text"),
        help_text=gettext_lazy("The newer memory takes this text, and supersedes the older."),
    )
    reason = forms.CharField(
        label=gettext_lazy("Reason"),
        required=False,
        max_length=500,
        help_text=gettext_lazy("Optional. The history shows it."),
    )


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
    toast = (
        _("Kept both.") if pair.status == Pair.Status.KEPT else _("Kept one. The other can be restored from its page.")
    )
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
            return go_to(request, "pairs", toast=_("Merged."))
    return show(request, "analysis/merge.html", {"pair": pair, "form": form})


def _settle(request: PageRequest, id: str, settlement: Settlement, reason: str) -> Pair:
    try:
        return settle_pair(actor=request.actor, pair_id=id, settlement=settlement, cause=Cause(reason=reason))
    except StaleVersion as stale:
        detail = _("One of these memories has changed since you opened the page, so nothing was done. Open it again.")
        raise StaleVersion(detail, target=stale.target) from None
