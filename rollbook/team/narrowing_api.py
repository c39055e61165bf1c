from typing import Any, cast

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from rollbook.team.api import ScopeGrantData, TypeGrantData
from rollbook.team.services.narrowing import Narrowing, mint_key, revoke_narrowed_key
from rollbook_core.api.authentication import Caller
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Input, Integer, Items, Label, Output, Scope, Text, Time

GRANT_SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "access": {"enum": ["read", "write"]}},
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
    @endpoint("key.narrowed", body=NarrowingInput, answers={201: NarrowedKeyOutput}, replay=False)
    def post(self, call: Call) -> Response:
        """Mint yourself a short-lived, narrower key, to pin one conversation to one customer."""
        own, narrowing = cast(Caller, call.request.auth).api_key, Narrowing(**call.body)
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
