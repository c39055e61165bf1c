"""The store routes, in the shapes that LangGraph's own SDKs send and expect."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.items import namespace_of, scope_of
from memory_app.models import Memory
from memory_app.selectors.memories import list_namespaces
from memory_app.services.store import ItemPath, ItemSearch, get_items, search_items
from memory_app.services.store_writes import Put, put_items
from rollbook_core.api import fields
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Flag, Input, Integer, Items, JsonObject, Number, Output, Text, Time
from rollbook_core.base.errors import NotFound
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import ROOT

MOST_OFFSET = 10**9


class StoreInput(Input):
    # The SDKs send null for what was left out.
    null_is_missing = True

    root = fields.Scope(default=ROOT, help_text="The scope that namespaces start from.")


class Labels(Items):
    child = Text(allow_blank=True)


@extend_schema_field({"oneOf": [{"type": "array", "items": {"type": "string"}}, {"type": "boolean", "enum": [False]}]})
class IndexField(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> Any:
        if data is False or (isinstance(data, list) and all(isinstance(each, str) for each in data)):
            return data
        raise ValidationError("Give a list of paths, or false to keep the item out of search.")


class AddressInput(StoreInput):
    namespace = Labels()
    key = Text(allow_blank=True)


class PutInput(AddressInput):
    value = JsonObject()
    index = IndexField(required=False, help_text="The paths to search by, or false. The default is the whole value.")
    ttl = Number(required=False, help_text="Minutes to live after the last read or write.")


class ItemQuery(StoreInput):
    namespace = Text(allow_blank=True, help_text="The labels, joined by dots.")
    key = Text(allow_blank=True)
    refresh_ttl = serializers.BooleanField(default=True)


class SearchInput(StoreInput):
    namespace_prefix = Labels(default=list)
    filter = fields.Filter(required=False)
    query = Text(default="", allow_blank=True)
    limit = fields.Limit(default=10)
    offset = Integer(default=0, min_value=0, max_value=MOST_OFFSET)
    refresh_ttl = Flag(default=True)


class NamespacesInput(StoreInput):
    prefix = Labels(default=list, help_text="`*` stands for any one label.")
    suffix = Labels(default=list)
    max_depth = Integer(required=False, min_value=1)
    limit = fields.Limit(default=100)
    offset = Integer(default=0, min_value=0, max_value=MOST_OFFSET)


class StoreItemOutput(Output):
    namespace = Labels()
    key = Text()
    value = JsonObject()
    created_at = Time()
    updated_at = Time()


class FoundItemOutput(StoreItemOutput):
    score = Number(allow_null=True)
    passage = Text(required=False, help_text="Of an item with a long text, the part that matched.")


class FoundItemsOutput(Output):
    items = FoundItemOutput(many=True)
    notices = fields.NoticeOutput(many=True)
    receipt = Text()


class NamespacesOutput(Output):
    namespaces = serializers.ListField(child=Labels())


def item_facts(item: Memory, root: str) -> dict[str, Any]:
    kept = {name: getattr(item, name) for name in ("key", "value", "created_at", "updated_at")}
    return {"namespace": namespace_of(item.scope, root), **kept}


def address_in(body: dict[str, Any]) -> ItemPath:
    return ItemPath.of(body["namespace"], body["key"], body["root"])


def searched(actor: Actor, body: dict[str, Any]) -> dict[str, Any]:
    scope = scope_of(body["namespace_prefix"], body["root"], field="namespace_prefix")
    options = {name: body[name] for name in ("filter", "query", "limit", "offset") if name in body}
    request = ItemSearch(scope, renew=body["refresh_ttl"], **options)
    found = search_items(actor=actor, request=request)
    items = [item_facts(item, body["root"]) | {"score": found.scores.get(item.id)} for item in found.items]
    for shown, item in zip(items, found.items, strict=True):
        shown |= {"passage": found.passages[item.id]} if item.id in found.passages else {}
    return {"items": items, "notices": found.notices, "receipt": found.receipt}


def listed(actor: Actor, body: dict[str, Any]) -> dict[str, Any]:
    offset, limit = body.pop("offset"), body.pop("limit")
    with actor.transaction():
        return {"namespaces": list_namespaces(actor, **body)[offset : offset + limit]}


def put_in(body: dict[str, Any]) -> Put:
    return Put(address_in(body), body.get("value"), body.get("index"), body.get("ttl"))


class StoreItems(APIView):
    @endpoint("store.put", body=PutInput, answers={204: None})
    def put(self, call: Call) -> Response:
        """Store a JSON value under a namespace and a key."""
        put_items(actor=call.actor, puts=[put_in(call.body)])
        return Response(status=204)

    @endpoint("store.read", query=ItemQuery, answers={200: StoreItemOutput}, transaction=False)
    def get(self, call: Call) -> Response:
        """Read an item."""
        address = address_in(call.query | {"namespace": call.query["namespace"].split(".")})
        [item] = get_items(actor=call.actor, wanted=[(address, call.query["refresh_ttl"])])
        if item is None:
            raise NotFound("There is no item with this namespace and key that you may read.")
        return Response(StoreItemOutput(item_facts(item, call.query["root"])).data)

    @endpoint("store.deleted", body=AddressInput, answers={204: None})
    def delete(self, call: Call) -> Response:
        """Forget an item, if it is there. The body is JSON with its `namespace` and `key`."""
        put_items(actor=call.actor, puts=[put_in(call.body)])
        return Response(status=204)


class StoreSearch(APIView):
    @endpoint("store.searched", body=SearchInput, answers={200: FoundItemsOutput}, replay=False)
    def post(self, call: Call) -> Response:
        """Find items below a namespace: the best matches of a query, or without one the latest written."""
        return Response(FoundItemsOutput(searched(call.actor, call.body)).data)


class StoreNamespaces(APIView):
    @endpoint("store.read", body=NamespacesInput, answers={200: NamespacesOutput}, replay=False)
    def post(self, call: Call) -> Response:
        """List the namespaces that hold items, sorted."""
        return Response(listed(call.actor, call.body))
