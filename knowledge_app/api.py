"""The routes of collections, their documents, and search."""

from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response
from rest_framework.views import APIView

from knowledge_app.files import download
from knowledge_app.models import Collection, DocumentVersion
from knowledge_app.selectors import (
    BY_NAME,
    BY_TITLE,
    READING_ORDER,
    access_collection,
    access_document,
    access_version,
    chunks_of,
    history,
    list_collections,
    list_documents,
)
from knowledge_app.services.collections import create_collection, delete_collection, update_collection
from knowledge_app.services.removal import delete_document
from knowledge_app.services.search import DEFAULT_LIMIT, DEFAULT_MIN_RELEVANCE, Passage, search_knowledge
from knowledge_app.services.uploads import add_file, add_text, add_url, retry_document
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import (
    Flag,
    Input,
    Items,
    JsonParser,
    Label,
    Limit,
    LongText,
    NoticeOutput,
    Number,
    OptionalText,
    Output,
    PageQuery,
    Text,
    Time,
)
from rollbook_core.api.outputs import FailureOutput, VersionOutput, version_facts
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


STATUSES = [status.value for status in DocumentVersion.OF_LATEST]


class DocumentInput(Input):
    file = serializers.FileField(required=False, allow_empty_file=True, help_text="In a multipart form.")
    text = LongText(required=False, help_text="Plain text or Markdown. It needs a `title`.")
    url = Text(required=False, help_text="A web page, of which the main text is kept, or a file.")
    title = Text(required=False, help_text="The same title again makes a new version. The default is the file's name.")
    encoding = Text(required=False, help_text="Of a text file, such as `windows-1258`. The default is to detect it.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs.keys() - {"title", "encoding"}) != 1:
            raise ValidationError("Give exactly one of `file` (in a multipart form), `text` and `url`.")
        if "text" in attrs and "title" not in attrs:
            raise ValidationError({"title": ["A text needs a title."]})
        if "text" in attrs and "encoding" in attrs:
            raise ValidationError({"encoding": ["Only a file or a URL has an encoding."]})
        return attrs


class DocumentQuery(PageQuery):
    status = serializers.ChoiceField(STATUSES, required=False)


class VersionQuery(Input):
    version = serializers.IntegerField(
        required=False, min_value=1, help_text="For admins. The default is the version that is served."
    )


class ChunkQuery(PageQuery, VersionQuery):
    pass


class DocumentOutput(Output):
    id = Text(source="public_id")
    collection = Text(source="collection.name")
    title = Text()
    version = serializers.IntegerField(source="latest.version", help_text="The last upload, which `status` is about.")
    served_version = serializers.IntegerField(
        source="served.version", allow_null=True, help_text="The version that searches find."
    )
    status = serializers.ChoiceField(STATUSES, source="latest.status")
    progress = serializers.FloatField(source="latest.progress", help_text="From 0 to 1.")
    warnings = serializers.ListField(source="latest.warnings", child=Text())
    error = FailureOutput(source="latest.error", allow_null=True)
    chunks = serializers.IntegerField(source="served.chunk_count", default=0)
    size = serializers.IntegerField(source="latest.size", help_text="In bytes.")
    url = OptionalText(source="latest.source")
    created_at = Time()
    updated_at = Time(source="latest.at")


class DocumentVersionOutput(VersionOutput):
    status = serializers.ChoiceField(DocumentVersion.Status.choices)
    file_name = OptionalText()
    url = OptionalText(source="source")
    size = serializers.IntegerField()
    sha256 = OptionalText()
    chunks = serializers.IntegerField(source="chunk_count")
    warnings = serializers.ListField(child=Text())
    error = FailureOutput(allow_null=True)


class ChunkOutput(Output):
    id = Text(source="public_id")
    content = Text()
    page = serializers.IntegerField(allow_null=True, help_text="From 1.")
    locator = OptionalText(help_text="A heading, a slide, or a sheet and row.")


class DocumentList(APIView):
    parser_classes = [JsonParser, MultiPartParser]

    @endpoint("document.read", query=DocumentQuery, answers={200: page_of(DocumentOutput)})
    def get(self, call: Call, name: str) -> Response:
        """List a collection's documents, by title."""
        documents = list_documents(call.actor, access_collection(call.actor, name), **call.filters)
        return call.page(documents, BY_TITLE, DocumentOutput)

    @endpoint("document.created", body=DocumentInput, answers={202: DocumentOutput}, admin=True)
    def post(self, call: Call, name: str) -> Response:
        """Add a file, a text or a URL, or a new version of one.

        Read the document until its `status` is `ready` or `failed`. The same content again changes nothing.
        """
        if "file" in call.body:
            document = add_file(actor=call.actor, collection=name, **call.body)
        elif "text" in call.body:
            document = add_text(actor=call.actor, collection=name, **call.body)
        else:
            document = add_url(actor=call.actor, collection=name, **call.body)
        return versioned(DocumentOutput(document).data, 202)


class DocumentDetail(APIView):
    @endpoint("document.read", answers={200: DocumentOutput})
    def get(self, call: Call, id: str) -> Response:
        """Read a document's state."""
        return versioned(DocumentOutput(access_document(call.actor, id)).data)

    @endpoint("document.deleted", answers={204: None}, admin=True, if_match=True)
    def delete(self, call: Call, id: str) -> Response:
        """Delete a document for good, with all its versions and originals."""
        delete_document(actor=call.actor, document_id=id, if_match=call.if_match)
        return Response(status=204)


class DocumentRetry(APIView):
    @endpoint("document.updated", answers={202: DocumentOutput}, admin=True)
    def post(self, call: Call, id: str) -> Response:
        """Read a failed document again, or fetch a URL again, as a new version."""
        return versioned(DocumentOutput(retry_document(actor=call.actor, document_id=id)).data, 202)


class DocumentHistory(APIView):
    @endpoint("document.read", query=PageQuery, answers={200: page_of(DocumentVersionOutput)}, admin=True)
    def get(self, call: Call, id: str) -> Response:
        """List a document's versions, oldest first."""
        return call.page(
            history(access_document(call.actor, id)),
            ("version",),
            DocumentVersionOutput,
            lambda versions: [vars(version) | version_facts(version) for version in versions],
        )


class DocumentChunks(APIView):
    @endpoint("document.read", query=ChunkQuery, answers={200: page_of(ChunkOutput)})
    def get(self, call: Call, id: str) -> Response:
        """List a document's chunks in reading order."""
        version = access_version(call.actor, access_document(call.actor, id), call.query.get("version"))
        return call.page(chunks_of(version), READING_ORDER, ChunkOutput)


class DocumentFile(APIView):
    @endpoint("document.read", query=VersionQuery, answers={(200, "*/*"): OpenApiTypes.BINARY}, transaction=False)
    def get(self, call: Call, id: str) -> FileResponse:
        """Download the original, as an attachment."""
        return download(call.actor, id, call.query.get("version"))


class KnowledgeSearchInput(Input):
    query = Text()
    collections = Items(
        child=Label(), required=False, allow_empty=False, help_text="The default is all that you may read."
    )
    limit = Limit(default=DEFAULT_LIMIT)
    min_relevance = Number(default=DEFAULT_MIN_RELEVANCE, min_value=0, max_value=1)
    explain = Flag(default=False)


class CitedDocumentOutput(Output):
    id = Text()
    title = Text()
    version = serializers.IntegerField()


class PassageOutput(ChunkOutput):
    document = CitedDocumentOutput()
    collection = Text()
    citation = Text(help_text="Title, page and locator in one line.")
    score = Number(help_text="Orders the results. It is relative to the best hit, so do not threshold it.")
    relevance = Number(help_text="From 0 to 1.")
    explain = serializers.DictField(child=Number(allow_null=True), required=False)


class KnowledgeSearchOutput(Output):
    results = PassageOutput(many=True)
    receipt = Text()
    notices = NoticeOutput(many=True)


class KnowledgeSearch(APIView):
    @endpoint("knowledge.searched", body=KnowledgeSearchInput, answers={200: KnowledgeSearchOutput}, replay=False)
    def post(self, call: Call) -> Response:
        """Find the passages that answer a question, with their citations."""
        explain = call.body.pop("explain")
        answer = search_knowledge(actor=call.actor, **call.body)
        results = [_facts(passage, explain) for passage in answer.passages]
        return Response(KnowledgeSearchOutput({**vars(answer), "results": results}).data)


def _facts(passage: Passage, explain: bool) -> dict[str, Any]:
    chunk, ranked = passage.chunk, passage.ranked
    document = chunk.version.document
    return {
        **vars(chunk),
        "document": {"id": document.public_id, "title": document.title, "version": chunk.version.version},
        "collection": document.collection.name,
        "citation": chunk.citation,
        "score": ranked.score,
        "relevance": ranked.relevance,
        **({"explain": ranked.explain()} if explain else {}),
    }
