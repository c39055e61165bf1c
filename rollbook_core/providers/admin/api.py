from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import Flag, Input, Integer, OptionalText, Output, PageQuery, Text, Time
from rollbook_core.api.outputs import FailureOutput, JobOutput
from rollbook_core.providers.admin import selectors
from rollbook_core.providers.admin.services import (
    ProviderSettings,
    delete_provider,
    save_provider,
    set_monthly_cap,
    try_provider,
)
from rollbook_core.providers.models import Kind, Purpose


class ProviderInput(Input):
    kind = serializers.ChoiceField(Kind.values)
    base_url = Text(help_text="Of an OpenAI-compatible API, such as `https://api.openai.com/v1`.")
    model = Text()
    api_key = Text(
        required=False,
        allow_null=True,
        allow_blank=True,
        help_text="Left out, the stored key stays, unless `base_url` changes. Null removes it.",
    )
    dimensions = Integer(required=False, allow_null=True, help_text="Left out, the model's own.")
    default = Flag(required=False, help_text="Left out, it stays as it is; a first chat model becomes the default.")

    def validate_api_key(self, key: str | None) -> str:
        return key or ""


class ProviderOutput(Output):
    id = Text(source="public_id")
    name = Text()
    kind = serializers.ChoiceField(Kind.values)
    base_url = Text()
    model = Text()
    has_key = Flag()
    dimensions = Integer(allow_null=True)
    default = Flag()
    failure = FailureOutput(allow_null=True, help_text="Why the latest call failed, if it did.")
    version = Integer()
    created_at = Time()
    updated_at = Time()


class SavedProviderOutput(ProviderOutput):
    embedding_job = JobOutput(allow_null=True, help_text="Set while records wait for their vectors.")


class ModelOutput(Output):
    source = serializers.ChoiceField(["tenant", "server", "local"])  # type: ignore[assignment]
    model = Text()
    provider = Text(allow_null=True)


class ProvidersOutput(Output):
    results = ProviderOutput(many=True)
    next = Text(allow_null=True)
    chat = ModelOutput(allow_null=True, help_text="The chat model in use.")
    embedding = ModelOutput(help_text="The embedder in use, where a collection names no other.")
    embedding_job = JobOutput(allow_null=True, help_text="Set while records wait for their vectors.")


class TrialOutput(Output):
    ok = Flag()
    code = OptionalText(help_text="Why it failed.")
    detail = Text()
    dimensions = Integer(allow_null=True)
    milliseconds = Integer()


class UsageQuery(Input):
    month = Text(required=False, help_text="Such as `2026-03`. The default is this month, in UTC.")


class CapInput(Input):
    monthly_tokens = Integer(allow_null=True, help_text="Chat tokens, in and out. Null lifts the cap.")


class CapOutput(Output):
    monthly_tokens = Integer()
    used = Integer()
    set_by = serializers.ChoiceField(["tenant", "operator"])
    reached = Flag()


class SpentOutput(Output):
    calls = Integer()
    input_tokens = Integer()
    output_tokens = Integer()
    tokens = Integer()


class UsageRowOutput(SpentOutput):
    agent = Text(source="labels.agent", help_text="An agent's name, a member's email address, or `system`.")
    purpose = serializers.ChoiceField(Purpose.values, source="labels.purpose")
    kind = serializers.ChoiceField(Kind.values, source="labels.kind")
    model = Text(source="labels.model")


@extend_schema_field({"type": "string", "example": "2026-03"})
class Month(serializers.DateField):
    def __init__(self) -> None:
        super().__init__(format="%Y-%m")


class UsageOutput(Output):
    month = Month()
    total = SpentOutput()
    results = UsageRowOutput(many=True, source="lines")
    caps = CapOutput(many=True, help_text="Those that bind the tenant this month.")
    analysis_paused = Flag()


def _embedding_job() -> dict[str, Any]:
    job = selectors.embedding_job()
    return {"embedding_job": job and JobOutput(job).data}


class ProviderList(APIView):
    @endpoint("provider.read", query=PageQuery, answers={200: ProvidersOutput}, admin=True)
    def get(self, call: Call) -> Response:
        """List the tenant's providers, and say which models are in use."""
        response = call.page(selectors.providers(call.actor), ["id"], ProviderOutput)
        for kind in Kind:
            model = selectors.model_in_use(call.actor, kind)
            response.data[kind.value] = model and ModelOutput(model).data
        response.data.update(_embedding_job())
        return response


class ProviderDetail(APIView):
    @endpoint("provider.read", answers={200: ProviderOutput}, admin=True)
    def get(self, call: Call, name: str) -> Response:
        """Read a provider. Its key is never returned."""
        return versioned(ProviderOutput(selectors.access_provider(call.actor, name)).data)

    @endpoint("provider.updated", body=ProviderInput, answers={200: SavedProviderOutput}, admin=True, if_match=True)
    def put(self, call: Call, name: str) -> Response:
        """Add or replace a provider. If that changes an embedder in use, a job embeds its records again."""
        provider = save_provider(
            actor=call.actor, name=name, given=ProviderSettings(**call.body), if_match=call.if_match
        )
        with call.actor.transaction():
            return versioned({**ProviderOutput(provider).data, **_embedding_job()})

    @endpoint("provider.deleted", answers={204: None}, admin=True, if_match=True)
    def delete(self, call: Call, name: str) -> Response:
        """Delete a provider and its key. The embedder that is next in line takes over its records."""
        delete_provider(actor=call.actor, name=name, if_match=call.if_match)
        return Response(status=204)


class ProviderTest(APIView):
    @endpoint("provider.tested", answers={200: TrialOutput}, admin=True, replay=False)
    def post(self, call: Call, name: str) -> Response:
        """Make one small call to a provider. If that fails, the answer is still 200, with `ok` false."""
        return Response(TrialOutput(try_provider(actor=call.actor, name=name)).data)


class UsageDetail(APIView):
    @endpoint("usage.read", query=UsageQuery, answers={200: UsageOutput}, admin=True)
    def get(self, call: Call) -> Response:
        """Read a month's tokens by agent, purpose and model."""
        return Response(UsageOutput(selectors.usage_report(call.actor, **call.query)).data)


class UsageCap(APIView):
    @endpoint("usage_cap.updated", body=CapInput, answers={200: UsageOutput}, admin=True)
    def put(self, call: Call) -> Response:
        """Set the monthly cap. Reaching it pauses analysis, and nothing else."""
        set_monthly_cap(actor=call.actor, **call.body)
        with call.actor.transaction():
            return Response(UsageOutput(selectors.usage_report(call.actor)).data)
