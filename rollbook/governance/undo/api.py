from rest_framework.response import Response
from rest_framework.views import APIView

from rollbook.governance.undo.services import UndoRequest, start_undo
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Flag, Input, Label, OptionalText, Text, Time
from rollbook_core.api.jobs import JobOutput


class UndoInput(Input):
    agent = Label(required=False, help_text="An agent's name, a member's email address, or `system`.")
    source = Text(required=False, help_text="As the writes gave it, such as a file's name.")  # type: ignore[assignment]
    request_id = Text(required=False, help_text="From an answer's `X-Request-Id`, an event, or an earlier undo.")
    since = Time(required=False)
    until = Time(required=False)
    reason = OptionalText(max_length=500, help_text="Kept with each version that the undo writes.")
    dry_run = Flag(default=False)


class UndoView(APIView):
    @endpoint("undo.started", body=UndoInput, answers={202: JobOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Take back what one agent, source or request did. The job's result has `reverted` and `conflicts`."""
        return Response(JobOutput(start_undo(actor=call.actor, request=UndoRequest(**call.body))).data, status=202)
