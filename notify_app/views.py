"""The pages of webhooks, and a member's choice of mail."""

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from notify_app.models import Delivery, EventType, Subscription
from notify_app.selectors import access_webhook, list_deliveries, list_webhooks
from notify_app.services import mailing, webhooks
from rollbook_core.pages.access import FORM, POST, PageRequest, page
from rollbook_core.pages.forms import form_errors
from rollbook_core.pages.responses import go_to, show
from rollbook_core.pages.tables import table_page
from rollbook_core.tenants.models import Role


class WebhookForm(forms.Form):
    url = forms.CharField(
        label="URL",
        widget=forms.TextInput({"inputmode": "url", "placeholder": "https://crm.example.com/hooks/rollbook"}),
        help_text=gettext_lazy("The server’s operator must first allow a private address."),
    )
    events = forms.MultipleChoiceField(
        label=gettext_lazy("Events"),
        choices=EventType.choices,
        error_messages={"required": gettext_lazy("Choose at least one.")},
    )


class EditForm(WebhookForm):
    enabled = forms.BooleanField(label=gettext_lazy("Send to this webhook"), required=False)


@page(Role.ADMIN, "webhook.read")
def webhook_list(request: PageRequest) -> HttpResponse:
    return show(request, "notify/webhooks.html", {"webhooks": list_webhooks(request.actor).order_by("id")})


@page(Role.ADMIN, "webhook.created", methods=FORM)
def new_webhook(request: PageRequest) -> HttpResponse:
    form = WebhookForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form_errors(request, form):
            return show(
                request, "notify/secret.html", vars(webhooks.create_webhook(actor=request.actor, **form.cleaned_data))
            )
    return show(request, "notify/form.html", {"form": form})


@page(Role.ADMIN, "webhook.read")
def webhook_log(request: PageRequest, id: str) -> HttpResponse:
    webhook = access_webhook(request.actor, id)
    table = table_page(request, list_deliveries(webhook, request.GET.get("status")), {"time": ["id"]}, "-time")
    sending = webhook.enabled and any(row.status == Delivery.Status.PENDING and not row.tries for row in table.rows)
    context = {"webhook": webhook, "table": table, "statuses": Delivery.Status.choices, "sending": sending}
    return show(request, "notify/webhook.html", context)


@page(Role.ADMIN, "webhook.updated", methods=FORM)
def edit_webhook(request: PageRequest, id: str) -> HttpResponse:
    with request.actor.transaction():
        webhook = access_webhook(request.actor, id)
    form = EditForm(request.POST if request.method == "POST" else None, initial=vars(webhook))
    if form.is_valid():
        with form_errors(request, form):
            webhooks.update_webhook(actor=request.actor, webhook_id=id, **form.cleaned_data)
            return go_to(request, "webhook", id, toast=_("Saved."))
    return show(request, "notify/form.html", {"form": form, "webhook": webhook})


@page(Role.ADMIN, "webhook.rotated", methods=POST)
def rotate_secret(request: PageRequest, id: str) -> HttpResponse:
    return show(request, "notify/secret.html", vars(webhooks.rotate_secret(actor=request.actor, webhook_id=id)))


@page(Role.ADMIN, "webhook.tested", methods=POST)
def send_test(request: PageRequest, id: str) -> HttpResponse:
    webhooks.send_test(actor=request.actor, webhook_id=id)
    return go_to(request, "webhook", id, toast=_("A test is on its way."))


@page(Role.ADMIN, "webhook.resent", methods=POST)
def resend(request: PageRequest, id: str, delivery: str) -> HttpResponse:
    webhooks.resend(actor=request.actor, webhook_id=id, delivery_id=delivery)
    return go_to(request, "webhook", id, toast=_("It is on its way again."))


@page(Role.ADMIN, "webhook.deleted", methods=POST)
def remove_webhook(request: PageRequest, id: str) -> HttpResponse:
    webhooks.delete_webhook(actor=request.actor, webhook_id=id)
    return go_to(request, "webhooks", toast=_("Deleted, with its log."))


class MailForm(forms.Form):
    wanted = forms.BooleanField(label=gettext_lazy("Mail me when proposals wait for my decision"), required=False)


@page(Role.EDITOR, "mail.subscribed", methods=FORM)
def notifications(request: PageRequest) -> HttpResponse:
    form = MailForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with form_errors(request, form):
            mailing.choose_mail(actor=request.actor, **form.cleaned_data)
            return go_to(request, "notifications", toast=_("Saved."))
    with request.actor.transaction():
        form.initial["wanted"] = Subscription.objects.filter(identity=request.actor.identity).exists()
    return show(request, "notify/notifications.html", {"form": form, "obstacle": mailing.why_no_mail(request.actor)})
