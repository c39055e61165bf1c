"""The routes of agents, their keys, and the keys that they narrow."""

from datetime import timedelta
from typing import Any, cast

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from rollbook_core.api.authentication import Caller
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import Flag, Input, Integer, Items, Label, Output, PageQuery, Scope, Text, Time
from rollbook_core.api.idempotency import replay_rotation
from rollbook_core.api.schema import page_of
from rollbook_core.base.errors import Unauthorized
from rollbook_core.tenants.grants import ACCESSES, ScopeGrant, TypeGrant
from rollbook_core.tenants.models import Agent
from team_app import services
from team_app.selectors import access_agent, idle_reads, list_agents
from team_app.services.agents import DESCRIPTION_CHARACTERS, AgentSettings
from team_app.services.narrowing import NarrowedKeyRequest, mint_key, revoke_narrowed_key

ACCESS_HELP = "Grants add up. `read_only` and `none` are exceptions: wider grants do not count there."


class ScopeGrantData(Input):
    path = Scope()
    access = serializers.ChoiceField(ACCESSES, help_text=ACCESS_HELP)

    def validate(self, attrs: dict[str, Any]) -> ScopeGrant:
        return ScopeGrant(**attrs)


class TypeGrantData(Input):
    type = Text(help_text="An entity type, or `*` for all.")
    access = serializers.ChoiceField(ACCESSES, help_text=ACCESS_HELP)

    def validate(self, attrs: dict[str, Any]) -> TypeGrant:
        return TypeGrant(**attrs)


class AgentFields(Input):
    description = Text(required=False, allow_blank=True, max_length=DESCRIPTION_CHARACTERS)
    admin = Flag(required=False)
    scopes = Items(child=ScopeGrantData(), required=False, help_text="The first writable one is the home scope.")
    entity_types = Items(child=TypeGrantData(), required=False)
    collections = Items(child=Text(), required=False, help_text="Names, beside the shared collections.")


class NewAgentInput(AgentFields):
    name = Text(help_text="Any script, without / or @.")


class AgentChangeInput(AgentFields):
    disabled = Flag(required=False)


class NewKeyInput(Input):
    expires_at = Time(required=False, allow_null=True)


class RotationInput(Input):
    overlap_seconds = Integer(
        default=0, min_value=0, max_value=30 * 86_400, help_text="How long the old key goes on working."
    )


class KeyOutput(Output):
    id = Text(source="public_id")
    prefix = Text(source="lookup", help_text="How the key begins.")
    created_at = Time()
    expires_at = Time(allow_null=True)
    revoked_at = Time(allow_null=True)
    last_used_at = Time(allow_null=True)


class NewKeyOutput(KeyOutput):
    api_key = Text(required=False, help_text="Shown only this once.")


class AgentOutput(Output):
    id = Text(source="public_id")
    name = Text()
    description = Text(allow_blank=True)
    admin = Flag()
    scopes = ScopeGrantData(many=True)
    entity_types = TypeGrantData(many=True)
    collections = Items(child=Text())
    warnings = serializers.SerializerMethodField(help_text="A sentence for each grant that has no effect.")
    disabled = Flag()
    keys = KeyOutput(many=True)
    version = serializers.IntegerField()
    created_at = Time()

    def get_warnings(self, agent: Agent) -> list[str]:
        return [
            f"read on {name} has no effect, since a wider grant gives write. For an exception, use read_only."
            for name in idle_reads(agent)
        ]


class NewAgentOutput(AgentOutput):
    api_key = Text(required=False, help_text="Shown only this once.")


class MeOutput(Output):
    tenant = Text(source="tenant.name")
    name = Text()
    admin = Flag()
    narrowed = Flag(help_text="Whether this is a narrowed key.")
    home_scope = Text(allow_null=True)
    scopes = ScopeGrantData(many=True, source="grants.scopes")
    entity_types = TypeGrantData(many=True, source="grants.entity_types")
    collections = Items(child=Text(), source="grants.collections", allow_null=True, help_text="Null stands for all.")


class Me(APIView):
    @endpoint("agent.read", answers={200: MeOutput}, transaction=False)
    def get(self, call: Call) -> Response:
        """Read who this key is, and what it may do."""
        return Response(MeOutput(call.actor).data)


class AgentList(APIView):
    @endpoint("agent.read", query=PageQuery, answers={200: page_of(AgentOutput)}, admin=True)
    def get(self, call: Call) -> Response:
        """List the tenant's agents, disabled ones too."""
        return call.page(list_agents(call.actor), ["id"], AgentOutput)

    @endpoint("agent.created", body=NewAgentInput, answers={201: NewAgentOutput}, admin=True, secret=True)
    def post(self, call: Call) -> Response:
        """Create an agent and its first key.

        By default it writes in `/agent/<name>` and `/shared`, and on every entity type.
        """
        name = call.body.pop("name")
        new = services.create_agent(actor=call.actor, name=name, settings=AgentSettings(**call.body))
        return versioned({**AgentOutput(new.key.agent).data, "api_key": new.secret}, 201)


class AgentDetail(APIView):
    @endpoint("agent.read", answers={200: AgentOutput}, admin=True)
    def get(self, call: Call, name: str) -> Response:
        """Read an agent, with its grants and keys."""
        return versioned(AgentOutput(access_agent(call.actor, name)).data)

    @endpoint("agent.updated", body=AgentChangeInput, answers={200: AgentOutput}, admin=True, if_match=True)
    def patch(self, call: Call, name: str) -> Response:
        """Change an agent. A list of grants replaces the one before."""
        settings = AgentSettings(**call.body)
        agent = services.update_agent(actor=call.actor, name=name, settings=settings, if_match=call.if_match)
        return versioned(AgentOutput(agent).data)

    @endpoint("agent.disabled", answers={204: None}, admin=True, if_match=True)
    def delete(self, call: Call, name: str) -> Response:
        """Disable an agent. Its keys stop working, and history keeps its name."""
        services.disable_agent(actor=call.actor, name=name, if_match=call.if_match)
        return Response(status=204)


class AgentKeys(APIView):
    @endpoint("key.created", body=NewKeyInput, answers={201: NewKeyOutput}, admin=True, secret=True)
    def post(self, call: Call, name: str) -> Response:
        """Give an agent another key."""
        new = services.create_key(actor=call.actor, name=name, **call.body)
        return Response({**KeyOutput(new.key).data, "api_key": new.secret}, status=201)


class AgentKey(APIView):
    @endpoint("key.revoked", answers={204: None}, admin=True)
    def delete(self, call: Call, name: str, id: str) -> Response:
        """Revoke a key."""
        services.revoke_key(actor=call.actor, name=name, key_id=id)
        return Response(status=204)


class AgentKeyRotation(APIView):
    @endpoint("key.rotated", body=RotationInput, answers={201: NewKeyOutput}, admin=True, secret=True)
    def post(self, call: Call, name: str, id: str) -> Response:
        """Replace a key with one that lives as long."""
        overlap = timedelta(seconds=call.body["overlap_seconds"])
        new = services.rotate_key(actor=call.actor, name=name, key_id=id, overlap=overlap)
        return Response({**KeyOutput(new.key).data, "api_key": new.secret}, status=201)

    def handle_exception(self, exc: Exception) -> Response:
        """A key that rotates itself is dead by the time that it asks again for a lost answer."""
        try:
            replayed = isinstance(exc, Unauthorized) and replay_rotation(self.request, self.kwargs["id"])
        except Exception as second:
            return super().handle_exception(second)
        return replayed or super().handle_exception(exc)


GRANT_SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "access": {"enum": list(ACCESSES)}},
    "required": ["path", "access"],
}


@extend_schema_field({"oneOf": [GRANT_SCHEMA, {"type": "string"}]})
class GrantOrPath(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> Any:
        return (Scope() if isinstance(data, str) else ScopeGrantData()).run_validation(data)


class NarrowingInput(Input):
    scopes = Items(child=GrantOrPath(), help_text="A bare path takes the access that you have there.")
    entities = Items(child=Text(), required=False, help_text="The only records that it reaches, as `type/key`.")
    entity_types = Items(child=TypeGrantData(), required=False, help_text="The default is your own grants.")
    collections = Items(child=Label(), required=False, help_text="Names, beside the shared collections.")
    ttl_seconds = Integer()


class NarrowedKeyOutput(Output):
    id = Text(source="public_id")
    api_key = Text(source="secret", help_text="Shown only this once.")
    expires_at = Time()
    scopes = ScopeGrantData(many=True)
    entities = Items(child=Text())
    entity_types = TypeGrantData(many=True)
    collections = Items(child=Text())


class NarrowedKeys(APIView):
    @endpoint("key.narrowed", body=NarrowingInput, answers={201: NarrowedKeyOutput}, secret=True)
    def post(self, call: Call) -> Response:
        """Mint yourself a short-lived, narrower key, to pin one conversation to one customer."""
        own, narrowing = cast(Caller, call.request.auth).api_key, NarrowedKeyRequest(**call.body)
        minted = mint_key(actor=call.actor, api_key=own, narrowing=narrowing)
        expires_at = min(filter(None, [minted.key.expires_at, own.expires_at]))
        facts = vars(minted.key) | {"secret": minted.secret, "entities": narrowing.entities, "expires_at": expires_at}
        return Response(NarrowedKeyOutput(facts).data, status=201)


class NarrowedKeyDetail(APIView):
    @endpoint("key.revoked", answers={204: None})
    def delete(self, call: Call, id: str) -> Response:
        """End a narrowed key early, with those that were minted with it."""
        revoke_narrowed_key(actor=call.actor, key_id=id)
        return Response(status=204)
