"""The routes of the trail, receipts, undo, erasure, masking and one person's export."""

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from governance_app.selectors import served
from governance_app.services.erasure import ErasureRequest, start_erasure
from governance_app.services.masking import set_masking
from governance_app.services.personal import as_download, export_person
from governance_app.services.review import access_erasure, review_rows, start_review
from governance_app.services.undo import UndoRequest, start_undo
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import (
    Flag,
    Input,
    Items,
    Label,
    OptionalText,
    Output,
    PageQuery,
    Scope,
    Text,
    Time,
    Until,
)
from rollbook_core.api.outputs import JobOutput
from rollbook_core.api.schema import page_of
from rollbook_core.audit import selectors
from rollbook_core.audit.models import Event
from rollbook_core.audit.verifying import Tampering, verify
from rollbook_core.base.errors import Invalid
from rollbook_core.base.masking import USUAL
from rollbook_core.base.masking.finding import Secret


class EventQuery(PageQuery):
    actor = Label(required=False, help_text="An agent's name, a member's email address, or `system`.")
    action = Text(required=False, help_text="Such as `memory.created`, or `memory` for all of that kind.")
    target = Text(required=False, help_text="An item's id.")
    outcome = serializers.ChoiceField(Event.Outcome.choices, required=False)
    request_id = Text(required=False)
    since = Time(required=False)
    until = Until(required=False)


class EventOutput(Output):
    id = Text(source="public_id")
    at = Time()
    actor = Text(source="actor.name")
    action = Text()
    target = OptionalText()
    version = serializers.IntegerField(allow_null=True)
    changed = serializers.ListField(source="fields", child=Text(), help_text="The names of the fields that changed.")
    outcome = serializers.ChoiceField(Event.Outcome.choices)
    code = OptionalText(help_text="Why it was refused.")
    request_id = Text()


class VerifyQuery(Input):
    head = Text(required=False, help_text="A `head` that you saved earlier. The chain must still hold it.")


class VerdictOutput(Output):
    ok = serializers.BooleanField()
    sealed = serializers.IntegerField()
    unsealed = serializers.IntegerField(help_text="Events that wait for their seal. Their tags are checked too.")
    head = OptionalText(help_text="Stands for every sealed event. Save it somewhere else.")
    broken_at = Text(source="broken.event", required=False, help_text="The id of the first event that is wrong.")
    problem = serializers.ChoiceField([kind.value for kind in Tampering], source="broken.kind", required=False)
    detail = Text(source="broken.detail", required=False)


class ReceiptQuery(PageQuery):
    item = Text(required=False, help_text="Only the reads that served the item with this id, or a document's chunks.")
    actor = Label(required=False)
    session = Text(required=False, help_text="A session's id, or its `ses_…` uid.")
    since = Time(required=False)
    until = Until(required=False)


class ServedOutput(Output):
    kind = Text()
    id = Text(source="item")
    version = serializers.IntegerField()


class ReceiptOutput(Output):
    id = Text(source="public_id")
    at = Time()
    actor = Text(source="actor.name")
    action = Text()
    query = Text(allow_blank=True)
    session = OptionalText()
    request_id = Text()
    items = ServedOutput(many=True)


class AsServedOutput(Output):
    kind = Text()
    id = Text()
    version = serializers.IntegerField()
    status = serializers.ChoiceField([status.value for status in selectors.ServedStatus])
    content = Text(allow_null=True, help_text="As it was then. Null unless its `status` is `available`.")
    state = serializers.DictField(help_text="Its other fields, as they were then.")
    current_version = serializers.IntegerField(allow_null=True)


class WholeReceiptOutput(ReceiptOutput):
    served = AsServedOutput(many=True, read_only=True, help_text="Each of the `items`, as it was then.")


class EventList(APIView):
    @endpoint("audit.read", query=EventQuery, answers={200: page_of(EventOutput)}, admin=True)
    def get(self, call: Call) -> Response:
        """List changes and refusals, newest first."""
        return call.page(selectors.events(call.actor, **call.filters), selectors.NEWEST_FIRST, EventOutput)


class Verification(APIView):
    @endpoint("audit.verified", query=VerifyQuery, answers={200: VerdictOutput}, admin=True, transaction=False)
    def get(self, call: Call) -> Response:
        """Check that no event was changed, removed or inserted."""
        return Response(VerdictOutput(verify(actor=call.actor, **call.query)).data)


class ReceiptList(APIView):
    @endpoint("receipt.read", query=ReceiptQuery, answers={200: page_of(ReceiptOutput)}, admin=True)
    def get(self, call: Call) -> Response:
        """List reads and what each one served, newest first."""
        return call.page(served.receipts(call.actor, **call.filters), selectors.NEWEST_FIRST, ReceiptOutput)


class ReceiptDetail(APIView):
    @endpoint("receipt.read", answers={200: WholeReceiptOutput}, admin=True)
    def get(self, call: Call, id: str) -> Response:
        """Read what one read served, as it was then."""
        receipt = selectors.access_receipt(call.actor, id)
        shown = AsServedOutput(served.as_served(call.actor, receipt), many=True).data
        return Response({**ReceiptOutput(receipt).data, "served": shown})


class ErasureInput(Input):
    entity = Label(required=False, help_text="`type/key`. All memories and sessions about it go too.")
    scope = Scope(required=False, help_text="All memories and sessions in and below it.")
    memories = Items(child=Text(), required=False, help_text="Ids.")
    documents = Items(child=Text(), required=False, help_text="Ids.")
    sessions = Items(child=Text(), required=False, help_text="`ses_…` uids. What came from them goes too.")
    reason = OptionalText(max_length=500, help_text="Such as a ticket's number. It is dropped if it names the erased.")
    dry_run = Flag(default=False)


class ErasureList(APIView):
    @endpoint("erasure.started", body=ErasureInput, answers={202: JobOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Delete for good, with all history and copies. The job's result has `erased` and `mentions`."""
        job = start_erasure(actor=call.actor, request=ErasureRequest(**call.body))
        return Response(JobOutput(job).data, status=202)


class ExcerptOutput(Output):
    before = Text(allow_blank=True)
    words = Text()
    after = Text(allow_blank=True)


class ReviewRowOutput(Output):
    kind = Text()
    id = Text()
    why = serializers.ChoiceField(["names", "partly", "source", "derived", "merged"])
    outcome = Text(allow_null=True, help_text="`struck`, `erased`, `kept` or `gone`. Null while it waits.")
    words = ExcerptOutput(many=True, help_text="In place. Empty for an item that you may not read.")
    actions = serializers.ListField(child=Text(), help_text="Of `strike`, `erase` and `keep`, those that it takes.")
    stuck = serializers.BooleanField(help_text="Striking has left words in its scope, its id or its grants.")


class ReviewInput(Input):
    strike = Items(child=Text(), required=False, help_text="Ids. The words go, from history too, and the item stays.")
    erase = Items(child=Text(), required=False, help_text="Ids.")
    keep = Items(child=Text(), required=False, help_text="Ids of what is about someone else.")


class ErasureReview(APIView):
    @endpoint("job.read", query=PageQuery, answers={200: page_of(ReviewRowOutput)}, admin=True)
    def get(self, call: Call, id: str) -> Response:
        """List what an erasure or its preview leaves for review, with the words in place."""
        erasure = access_erasure(call.actor, id)
        mentions, cursor = (erasure.result or {}).get("mentions", []), call.query.get("cursor", "0")
        if not (cursor.isascii() and cursor.isdecimal() and len(cursor) < 10):
            raise Invalid.field("cursor", "This cursor is not from this list. Start again without it.")
        end = int(cursor) + call.query["limit"]
        rows = ReviewRowOutput(review_rows(call.actor, erasure, mentions[int(cursor) : end]), many=True).data
        link = replace_query_param(call.request.build_absolute_uri(), "cursor", end) if end < len(mentions) else None
        return Response({"results": rows, "next": link})

    @endpoint("erasure.reviewed", body=ReviewInput, answers={202: JobOutput}, admin=True)
    def post(self, call: Call, id: str) -> Response:
        """Decide on listed items. Once the job is done, the erasure's result counts them in `review`."""
        return Response(JobOutput(start_review(actor=call.actor, erasure_id=id, decisions=call.body)).data, status=202)


class PersonQuery(Input):
    format = serializers.ChoiceField(["zip", "json"], default="zip", help_text="The zip has index.html and data.json.")


class PersonExport(APIView):
    @endpoint(
        "entity.exported",
        query=PersonQuery,
        answers={(200, "application/zip"): OpenApiTypes.BINARY, (200, "application/json"): OpenApiTypes.OBJECT},
        admin=True,
    )
    def get(self, call: Call, type: str, key: str) -> HttpResponseBase:
        """Export one person's record, history, memories, conversations and proposals, without anyone else's data."""
        data = export_person(actor=call.actor, reference=f"{type}/{key}")
        return Response(data) if call.query["format"] == "json" else as_download(data)


class MaskingInput(Input):
    kinds = Items(
        child=serializers.ChoiceField([kind.value for kind in Secret]),
        default=[kind.value for kind in USUAL],
        help_text="An empty list turns masking off.",
    )


class MaskingOutput(Output):
    kinds = serializers.ListField(child=Text())


class MaskingPolicy(APIView):
    @endpoint("tenant.read", answers={200: MaskingOutput})
    def get(self, call: Call) -> Response:
        """Read which kinds of secret the tenant masks."""
        return Response({"kinds": call.actor.tenant.masking})

    @endpoint("tenant.updated", body=MaskingInput, answers={200: MaskingOutput}, admin=True)
    def put(self, call: Call) -> Response:
        """Choose the secrets to mask before anything is stored, embedded or sent to a model.

        If a request held some, its answer has `masked`, a list of `{field, kind, count}`, and the header `X-Masked`.
        """
        set_masking(actor=call.actor, kinds=call.body["kinds"])
        return Response({"kinds": call.actor.tenant.masking})


class UndoInput(Input):
    agent = Label(required=False, help_text="An agent's name, a member's email address, or `system`.")
    source = Text(required=False, help_text="As the writes gave it, such as a file's name.")  # type: ignore[assignment]
    request_id = Text(required=False, help_text="From an answer's `X-Request-Id`, an event, or an earlier undo.")
    since = Time(required=False)
    until = Until(required=False)
    items = Items(child=Text(), required=False, help_text="Ids. Only these, and what was derived from them.")
    force = Flag(default=False, help_text="Undo even where someone wrote later, and their write to that field too.")
    reason = OptionalText(max_length=500, help_text="Kept with each version that the undo writes.")
    dry_run = Flag(default=False)


class UndoView(APIView):
    @endpoint("undo.started", body=UndoInput, answers={202: JobOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Take back what one agent, source or request did. The job's result has `reverted` and `conflicts`."""
        return Response(JobOutput(start_undo(actor=call.actor, request=UndoRequest(**call.body))).data, status=202)
