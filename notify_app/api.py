"""The routes of webhooks."""

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from notify_app.models import Delivery, EventType
from notify_app.selectors import access_webhook, list_deliveries, list_webhooks
from notify_app.services import webhooks
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Flag, Input, Items, JsonObject, OptionalText, Output, PageQuery, Text, Time
from rollbook_core.api.schema import page_of


class NewWebhookInput(Input):
    url = Text()
    events = Items(child=serializers.ChoiceField(EventType.values), allow_empty=False)


class WebhookChangeInput(Input):
    url = Text(required=False)
    events = Items(child=serializers.ChoiceField(EventType.values), allow_empty=False, required=False)
    enabled = Flag(required=False)


class WebhookOutput(Output):
    id = Text(source="public_id")
    url = Text()
    events = Items(child=Text())
    enabled = Flag()
    failures = serializers.IntegerField(help_text="How many tries in a row have failed.")
    created_at = Time()


class WebhookSecretOutput(WebhookOutput):
    secret = Text(help_text="Shown only this once.")


class DeliveryQuery(PageQuery):
    status = serializers.ChoiceField(Delivery.Status.values, required=False)


class DeliveryOutput(Output):
    id = Text(source="public_id", help_text="Also its `webhook-id` header.")
    payload = JsonObject()
    status = serializers.ChoiceField(Delivery.Status.values)
    tries = serializers.IntegerField()
    queued_at = Time()
    tried_at = Time(allow_null=True)
    next_try_at = Time(allow_null=True)
    http_status = serializers.IntegerField(allow_null=True)
    error = OptionalText()


def _with_secret(made: webhooks.WithSecret, status: int) -> Response:
    return Response({**WebhookOutput(made.webhook).data, "secret": made.secret}, status=status)


class WebhookList(APIView):
    @endpoint("webhook.read", query=PageQuery, answers={200: page_of(WebhookOutput)}, admin=True)
    def get(self, call: Call) -> Response:
        """List the tenant's webhooks."""
        return call.page(list_webhooks(call.actor), ["id"], WebhookOutput)

    @endpoint("webhook.created", body=NewWebhookInput, answers={201: WebhookSecretOutput}, admin=True, secret=True)
    def post(self, call: Call) -> Response:
        """Have events from now on sent to a URL."""
        return _with_secret(webhooks.create_webhook(actor=call.actor, **call.body), 201)


class WebhookDetail(APIView):
    @endpoint("webhook.read", answers={200: WebhookOutput}, admin=True)
    def get(self, call: Call, id: str) -> Response:
        """Read a webhook."""
        return Response(WebhookOutput(access_webhook(call.actor, id)).data)

    @endpoint("webhook.updated", body=WebhookChangeInput, answers={200: WebhookOutput}, admin=True)
    def patch(self, call: Call, id: str) -> Response:
        """Change a webhook, or switch it off or on."""
        return Response(WebhookOutput(webhooks.update_webhook(actor=call.actor, webhook_id=id, **call.body)).data)

    @endpoint("webhook.deleted", answers={204: None}, admin=True)
    def delete(self, call: Call, id: str) -> Response:
        """Delete a webhook, with its log."""
        webhooks.delete_webhook(actor=call.actor, webhook_id=id)
        return Response(status=204)


class WebhookRotation(APIView):
    @endpoint("webhook.rotated", answers={200: WebhookSecretOutput}, admin=True, secret=True)
    def post(self, call: Call, id: str) -> Response:
        """Sign with a new secret from now on."""
        return _with_secret(webhooks.rotate_secret(actor=call.actor, webhook_id=id), 200)


class WebhookTest(APIView):
    @endpoint("webhook.tested", answers={202: DeliveryOutput}, admin=True)
    def post(self, call: Call, id: str) -> Response:
        """Send a message of the type `webhook.test`."""
        return Response(DeliveryOutput(webhooks.send_test(actor=call.actor, webhook_id=id)).data, status=202)


class DeliveryList(APIView):
    @endpoint("webhook.read", query=DeliveryQuery, answers={200: page_of(DeliveryOutput)}, admin=True)
    def get(self, call: Call, id: str) -> Response:
        """List a webhook's deliveries, newest first."""
        return call.page(list_deliveries(access_webhook(call.actor, id), **call.filters), ["-id"], DeliveryOutput)


class DeliveryResend(APIView):
    @endpoint("webhook.resent", answers={202: DeliveryOutput}, admin=True)
    def post(self, call: Call, id: str, delivery: str) -> Response:
        """Send a delivery again, under the same id."""
        resent = webhooks.resend(actor=call.actor, webhook_id=id, delivery_id=delivery)
        return Response(DeliveryOutput(resent).data, status=202)
