"""The routes of documents."""

from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response
from rest_framework.views import APIView

from knowledge_app.files import download
from knowledge_app.models import DocumentVersion
from knowledge_app.selectors import (
    BY_TITLE,
    READING_ORDER,
    access_collection,
    access_document,
    access_version,
    chunks_of,
    history,
    list_documents,
)
from knowledge_app.services.removal import delete_document
from knowledge_app.services.revising import rename_document, reread_document, reread_documents, retry_document
from knowledge_app.services.uploads import add_file, add_text, add_url, replace_file
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import (
    Flag,
    Input,
    JsonParser,
    Label,
    LongText,
    OptionalText,
    Output,
    PageQuery,
    Text,
    Time,
)
from rollbook_core.api.outputs import FailureOutput, JobOutput, VersionOutput, version_facts
from rollbook_core.api.schema import page_of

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


class DocumentChangeInput(Input):
    title = Text()


class ReplacementInput(Input):
    file = serializers.FileField(allow_empty_file=True)
    encoding = Text(required=False, help_text="Of a text file. The default is to detect it.")


class RereadInput(Input):
    collection = Label(required=False, help_text="The default is every collection.")


class OcrProgressOutput(Output):
    page = serializers.IntegerField()
    pages = serializers.IntegerField()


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
    ocr_progress = OcrProgressOutput(source="latest.ocr_progress", allow_null=True, help_text="While a scan is read.")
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
    ocr = Flag(help_text="Whether it was read from a picture, and so may hold misread letters.")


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

    @endpoint("document.updated", body=DocumentChangeInput, answers={200: DocumentOutput}, admin=True, if_match=True)
    def patch(self, call: Call, id: str) -> Response:
        """Give a document another title."""
        renamed = rename_document(actor=call.actor, document_id=id, if_match=call.if_match, **call.body)
        return versioned(DocumentOutput(renamed).data)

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


class DocumentReplace(APIView):
    parser_classes = [MultiPartParser]

    @endpoint("document.updated", body=ReplacementInput, answers={202: DocumentOutput}, admin=True)
    def post(self, call: Call, id: str) -> Response:
        """Upload a new version of a document. A title that came from a file's name follows the new name."""
        return versioned(DocumentOutput(replace_file(actor=call.actor, document_id=id, **call.body)).data, 202)


class DocumentReread(APIView):
    @endpoint("document.updated", answers={202: DocumentOutput}, admin=True)
    def post(self, call: Call, id: str) -> Response:
        """Read a document's stored original again, as a new version."""
        return versioned(DocumentOutput(reread_document(actor=call.actor, document_id=id)).data, 202)


class KnowledgeReread(APIView):
    @endpoint("knowledge.reread", body=RereadInput, answers={202: JobOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Read every stored original again, or those of one collection. The job ends once they are all queued."""
        return Response(JobOutput(reread_documents(actor=call.actor, **call.body)).data, status=202)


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
