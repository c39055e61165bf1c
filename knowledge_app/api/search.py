"""Searching the knowledge."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from knowledge_app.api.documents import ChunkOutput
from knowledge_app.services.search import DEFAULT_LIMIT, DEFAULT_MIN_RELEVANCE, Passage, search_knowledge
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import (
    Flag,
    Input,
    Items,
    Label,
    Limit,
    NoticeOutput,
    Number,
    Output,
    Text,
)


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
