"""What every history says of a version, beside the item's own fields."""

from typing import Any

from rest_framework import serializers

from rollbook_core.api.fields import OptionalText, Output, Text, Time
from rollbook_core.audit.models import Version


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
