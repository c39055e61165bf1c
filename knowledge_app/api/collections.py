"""The routes of collections."""

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from knowledge_app.models import Collection
from knowledge_app.selectors import (
    BY_NAME,
    access_collection,
    list_collections,
)
from knowledge_app.services.collections import create_collection, delete_collection, update_collection
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import (
    Flag,
    Input,
    OptionalText,
    Output,
    PageQuery,
    Text,
    Time,
)
from rollbook_core.api.schema import page_of


class CollectionInput(Input):
    name = Text()
    shared = Flag(required=False, help_text="Whether every agent reads it, as by default, or only those granted it.")
    embedder = OptionalText(help_text="The name of an embedding provider. The default is the tenant's embedder.")


class CollectionChangeInput(CollectionInput):
    name = Text(required=False, help_text="Agents' grants follow a rename.")


class CollectionOutput(Output):
    id = Text(source="public_id")
    name = Text()
    shared = Flag()
    embedder = OptionalText()
    documents = serializers.IntegerField(source="document_count")
    version = serializers.IntegerField()
    created_at = Time()


class CollectionList(APIView):
    @endpoint("collection.read", query=PageQuery, answers={200: page_of(CollectionOutput)})
    def get(self, call: Call) -> Response:
        """List the collections that you may read."""
        return call.page(list_collections(call.actor), BY_NAME, CollectionOutput)

    @endpoint("collection.created", body=CollectionInput, answers={201: CollectionOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Create a collection."""
        return _answer(call, create_collection(actor=call.actor, **call.body), 201)


class CollectionDetail(APIView):
    @endpoint("collection.read", answers={200: CollectionOutput})
    def get(self, call: Call, name: str) -> Response:
        """Read a collection."""
        return _answer(call, access_collection(call.actor, name))

    @endpoint(
        "collection.updated", body=CollectionChangeInput, answers={200: CollectionOutput}, admin=True, if_match=True
    )
    def patch(self, call: Call, name: str) -> Response:
        """Rename a collection, change who reads it, or give it another embedder."""
        new_name = call.body.pop("name", None)
        changed = update_collection(actor=call.actor, name=name, new_name=new_name, if_match=call.if_match, **call.body)
        return _answer(call, changed)

    @endpoint("collection.deleted", answers={204: None}, admin=True, if_match=True)
    def delete(self, call: Call, name: str) -> Response:
        """Delete a collection for good, with its documents and the grants on it."""
        delete_collection(actor=call.actor, name=name, if_match=call.if_match)
        return Response(status=204)


def _answer(call: Call, collection: Collection, status: int = 200) -> Response:
    with call.actor.transaction():
        counted = {**vars(collection), "document_count": collection.documents.count()}
    return versioned(CollectionOutput(counted).data, status)
