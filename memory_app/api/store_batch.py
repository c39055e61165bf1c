"""Many operations on the store in one request, for the adapters of LangGraph."""

from typing import Any, cast

from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.api import store
from memory_app.services.store import get_items
from memory_app.services.store_writes import put_items
from rollbook_core.api.authentication import Caller
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Flag, Input, Items, JsonObject, Output
from rollbook_core.api.idempotency import answer_once

MOST_SEARCHES = 100


class GetInput(store.AddressInput):
    refresh_ttl = Flag(default=True)


class WriteInput(store.PutInput):
    value = JsonObject(allow_null=True, help_text="Null deletes the item.")


class StoreBatchInput(Input):
    gets = Items(child=GetInput(), default=list)
    searches = Items(child=store.SearchInput(), default=list)
    listings = Items(child=store.NamespacesInput(), default=list)
    puts = Items(child=WriteInput(), default=list)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs["searches"]) + len(attrs["listings"]) > MOST_SEARCHES:
            raise ValidationError(f"A batch has at most {MOST_SEARCHES} searches and listings.")
        return attrs


class StoreBatchOutput(Output):
    gets = serializers.ListField(child=store.StoreItemOutput(allow_null=True))
    searches = store.FoundItemsOutput(many=True)
    listings = store.NamespacesOutput(many=True)


class StoreBatch(APIView):
    @endpoint("store.batched", body=StoreBatchInput, answers={200: StoreBatchOutput}, replay=False)
    def post(self, call: Call) -> Response:
        """Read, search, list and write items. The reads come first, and then all of the puts or none.

        The last put of a key wins. Under an `Idempotency-Key` the puts are applied once, and the reads made again.
        """
        actor, body = call.actor, call.body
        puts = [store.put_in(each) for each in body["puts"]]
        wanted = [(store.address_in(each), each["refresh_ttl"]) for each in body["gets"]]
        items = zip(get_items(actor=actor, wanted=wanted) if wanted else [], body["gets"], strict=True)
        answer = {
            "gets": [item and store.item_facts(item, asked["root"]) for item, asked in items],
            "searches": [store.searched(actor, each) for each in body["searches"]],
            "listings": [store.listed(actor, each) for each in body["listings"]],
        }

        def write() -> Response:
            put_items(actor=actor, puts=puts)
            return Response({})

        # Only this is stored for a replay. What was read would be a copy that no erasure could tell by an id.
        if puts:
            answer_once(call.request, cast(Caller, call.request.auth), write)
        return Response(StoreBatchOutput(answer).data)
