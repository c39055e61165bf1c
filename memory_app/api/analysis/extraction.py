from typing import cast

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.api.shapes import MemoryOutput
from memory_app.selectors.about import with_entities
from memory_app.services.extraction import LONGEST_TEXT, extract_memories
from memory_app.services.fields import Fields
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Flag, Input, Items, NoticeOutput, OptionalText, Output, Scope, Text, Time


class ExtractInput(Input):
    text = Text(max_length=LONGEST_TEXT)
    scope = Scope(required=False, help_text="Where stored facts go. The default is your home scope.")
    entities = Items(child=Text(), required=False, help_text="The records that the facts are about, as `type/key`.")
    observed_at = Time(required=False, help_text="When it was said. Relative dates count from this.")
    source = OptionalText()
    store = Flag(default=False)


class ExtractOutput(Output):
    facts = serializers.ListField(child=Text())
    method = serializers.ChoiceField(["model", "sentences"])
    notices = NoticeOutput(many=True)
    results = MemoryOutput(
        many=True, required=False, help_text="With `store`: for each fact, the memory that holds it."
    )


class MemoryExtract(APIView):
    @endpoint("memory.extracted", body=ExtractInput, answers={200: ExtractOutput})
    def post(self, call: Call) -> Response:
        """Split a text into standalone facts, and store them if asked to."""
        text, store = call.body.pop("text"), call.body.pop("store")
        extracted = extract_memories(actor=call.actor, text=text, fields=cast(Fields, call.body), store=store)
        stored = {"results": with_entities(call.actor, extracted.stored)} if store else {}
        return Response(ExtractOutput(vars(extracted) | stored).data)
