"""How a job looks from outside, for every route that starts one."""

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import JsonObject, Output, Time
from rollbook_core.tenants.jobs.models import Job
from rollbook_core.tenants.jobs.selectors import access_job


class FailureOutput(Output):
    code = serializers.CharField()
    detail = serializers.CharField()


class JobOutput(Output):
    id = serializers.CharField(source="public_id")
    kind = serializers.CharField()
    status = serializers.ChoiceField(Job.Status.choices)
    progress = serializers.FloatField(help_text="From 0 to 1.")
    error = FailureOutput(allow_null=True, help_text="Why it failed, or why it waits to be tried again.")
    result = JsonObject(allow_null=True)
    created_at = Time()
    finished_at = Time(allow_null=True)


class JobDetail(APIView):
    @endpoint("job.read", answers={200: JobOutput})
    def get(self, call: Call, id: str) -> Response:
        """Read the state of a job that you started."""
        return Response(JobOutput(access_job(call.actor, id)).data)
