from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.selectors.analysis import backlog
from memory_app.services.analysis.states import retry_failed
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Flag, Output


class BacklogOutput(Output):
    pending = serializers.IntegerField()
    failed = serializers.IntegerField()
    has_model = Flag()
    paused = Flag(help_text="The monthly cap on tokens is reached.")


class RetryOutput(Output):
    pending = serializers.IntegerField(help_text="How many failed memories now wait for another try.")


class AnalysisBacklog(APIView):
    @endpoint("memory.read", answers={200: BacklogOutput})
    def get(self, call: Call) -> Response:
        """Count the memories that you may read whose analysis waits or has failed."""
        return Response(BacklogOutput(backlog(call.actor)).data)


class AnalysisRetry(APIView):
    @endpoint("analysis.retried", answers={200: RetryOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Try the failed analyses again."""
        return Response({"pending": retry_failed(actor=call.actor)})
