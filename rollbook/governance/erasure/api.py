from rest_framework.response import Response
from rest_framework.views import APIView

from rollbook.governance.erasure.services import ErasureRequest, start_erasure
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Flag, Input, Items, Label, OptionalText, Scope, Text
from rollbook_core.api.jobs import JobOutput


class ErasureInput(Input):
    entity = Label(required=False, help_text="`type/key`. All memories and sessions about it go too.")
    scope = Scope(required=False, help_text="All memories and sessions in and below it.")
    memories = Items(child=Text(), required=False, help_text="Ids.")
    documents = Items(child=Text(), required=False, help_text="Ids.")
    reason = OptionalText(max_length=500, help_text="Such as a ticket's number. It is dropped if it names the erased.")
    dry_run = Flag(default=False)


class ErasureList(APIView):
    @endpoint("erasure.started", body=ErasureInput, answers={202: JobOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Delete for good, with all history and copies. The job's result has `erased` and `mentions`."""
        job = start_erasure(actor=call.actor, request=ErasureRequest(**call.body))
        return Response(JobOutput(job).data, status=202)
