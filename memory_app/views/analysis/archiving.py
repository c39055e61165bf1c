"""The rules that archive old memories."""

from typing import cast

from django import forms
from django.http import HttpResponse

from memory_app.selectors.archiving import access_rule, list_rules
from memory_app.services.archiving import RuleFields, create_rule, delete_rule, preview_rule, update_rule
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.tenants.models import Role


class RuleForm(forms.Form):
    scope = forms.CharField(strip=False, help_text="It covers this scope and all below it. / covers everything.")
    older_than_days = forms.IntegerField(label="Older than, in days", initial=180, help_text="Since it was observed.")
    max_importance = forms.FloatField(
        label="Importance up to", initial=0.5, help_text="From 0 to 1. More important memories stay."
    )
    enabled = forms.BooleanField(required=False, initial=True, help_text="A rule that is not enabled archives nothing.")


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
                return go_to(request, "archive-rules", toast="Saved.")
    return show(request, "analysis/rule.html", {"form": form, "rule": rule, "due": due})


@page(Role.ADMIN, "archive_rule.deleted", methods=POST)
def remove_rule(request: PageRequest, id: str) -> HttpResponse:
    delete_rule(actor=request.actor, rule_id=id)
    return go_to(request, "archive-rules", toast="Deleted. What it archived stays archived.")
