"""The filters of the trail and of receipts."""

from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet

from rollbook_core.audit.models import Event
from rollbook_core.base.errors import Invalid
from rollbook_core.pages.access import PageRequest
from rollbook_core.tenants.models import Identity

BY_TIME = {"at": ["at", "id"]}


class Filters(forms.Form):
    actor = forms.CharField(required=False)
    since = forms.DateTimeField(required=False)
    until = forms.DateTimeField(required=False)

    @classmethod
    def given(cls, request: PageRequest) -> dict[str, Any]:
        form = cls(request.GET)
        for name, messages in form.errors.items():
            raise Invalid.field(name, str(messages[0]))
        found = {name: value for name, value in form.cleaned_data.items() if value}
        if "until" in found and len(request.GET["until"].strip()) <= len("2025-03-01"):
            # A day includes its last moment.
            found["until"] += timedelta(days=1) - timedelta.resolution
        return found


class EventFilters(Filters):
    action = forms.CharField(required=False)
    target = forms.CharField(required=False)
    outcome = forms.ChoiceField(choices=Event.Outcome.choices, required=False)
    request_id = forms.CharField(required=False)


class ReceiptFilters(Filters):
    item = forms.CharField(required=False)
    session = forms.CharField(required=False)


def actor_names() -> QuerySet[Identity, str]:
    return Identity.objects.order_by("name").values_list("name", flat=True)
