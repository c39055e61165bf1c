"""How jobs and versions look from outside, for every route that gives one."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import JsonObject, OptionalText, Output, Text, Time
from rollbook_core.audit.models import Version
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


class VersionOutput(Output):
    version = serializers.IntegerField()
    action = Text()
    at = Time()
    actor = Text(help_text="Who wrote this version.")
    proposer = Text(allow_null=True, help_text="Whose proposal it was written for.")
    changed = serializers.ListField(child=Text())
    reason = OptionalText()
    derived_from = serializers.ListField(child=Text())
    request_id = Text()


def version_facts(version: Version) -> dict[str, Any]:
    """What `VersionOutput` reads. Load the version with its `actor` and `proposer`."""
    return {
        "version": version.version,
        "action": version.action,
        "at": version.at,
        "actor": version.actor.name,
        "proposer": version.proposer and version.proposer.name,
        "changed": version.fields,
        "reason": version.reason,
        "derived_from": version.derived_from,
        "request_id": version.request_id,
    }
