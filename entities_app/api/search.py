from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from entities_app.api.shapes import EntityOutput, entity_facts
from entities_app.selectors.listing import Selection
from entities_app.services.search import Search, search_entities
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Filter, Flag, Input, Label, Limit, NoticeOutput, Number, Output, Text, Time


class EntitySearchInput(Input):
    query = Text(required=False, help_text="A name, an exact value or a description.")
    type = Label(required=False)
    filter = Filter(required=False)
    since = Time(required=False, help_text="Last changed at or after this time.")
    owner = Label(required=False)
    include_archived = Flag(default=False)
    limit = Limit(default=Search.limit)
    min_relevance = Number(default=0, min_value=0, max_value=1)


class EntityHitOutput(EntityOutput):
    matched = serializers.ChoiceField(["name", "alias", "key", "value", "prefix", "text", "filter"])
    score = Number(help_text="Relative to the best hit.")
    relevance = Number(help_text="From 0 to 1, and comparable between searches.")


class EntitySearchOutput(Output):
    results = EntityHitOutput(many=True)
    notices = NoticeOutput(many=True)
    receipt = Text()


class EntitySearch(APIView):
    @endpoint("entity.searched", body=EntitySearchInput, answers={200: EntitySearchOutput}, replay=False)
    def post(self, call: Call) -> Response:
        """Find records by name, alias, value and meaning.

        Exact matches come first. Without a query, the most recently changed records do.
        """
        options = {name: call.body.pop(name) for name in ("query", "limit", "min_relevance") if name in call.body}
        found = search_entities(actor=call.actor, request=Search(selection=Selection(**call.body), **options))
        facts = entity_facts(call.actor, [hit.entity for hit in found.hits])
        results = [each | vars(hit) for each, hit in zip(facts, found.hits, strict=True)]
        return Response(
            EntitySearchOutput({"results": results, "notices": found.notices, "receipt": found.receipt}).data
        )
