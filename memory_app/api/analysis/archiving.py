from typing import cast

from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.selectors.archiving import access_rule, list_rules
from memory_app.services.archiving import RuleFields, create_rule, delete_rule, preview_rule, update_rule
from rollbook_core.api.endpoints import Call, endpoint, versioned
from rollbook_core.api.fields import Flag, Input, Integer, Number, Output, PageQuery, Scope, Text, Time
from rollbook_core.api.schema import page_of


class RuleChangeInput(Input):
    scope = Scope(required=False)
    older_than_days = Integer(required=False)
    max_importance = Number(required=False, help_text="More important memories stay. The default is 1.")
    enabled = Flag(required=False)


class RuleInput(RuleChangeInput):
    scope = Scope(help_text="This scope and all below it.")
    older_than_days = Integer(help_text="By `observed_at`.")


class RuleOutput(Output):
    id = Text(source="public_id")
    scope = Text()
    older_than_days = serializers.IntegerField()
    max_importance = Number()
    enabled = Flag()
    archived = serializers.IntegerField(help_text="How many memories it has archived so far.")
    version = serializers.IntegerField()
    created_at = Time()


class RulePreviewOutput(Output):
    due = serializers.IntegerField(help_text="Others' private memories are archived too, but not counted.")


class RuleList(APIView):
    @endpoint("archive_rule.read", query=PageQuery, answers={200: page_of(RuleOutput)}, admin=True)
    def get(self, call: Call) -> Response:
        """List the rules that archive old memories."""
        return call.page(list_rules(call.actor), ["id"], RuleOutput)

    @endpoint("archive_rule.created", body=RuleInput, answers={201: RuleOutput}, admin=True)
    def post(self, call: Call) -> Response:
        """Add an archiving rule. It applies at once, and from then on."""
        return versioned(RuleOutput(create_rule(actor=call.actor, fields=cast(RuleFields, call.body))).data, 201)


class RulePreview(APIView):
    @endpoint("archive_rule.read", body=RuleInput, answers={200: RulePreviewOutput}, admin=True, replay=False)
    def post(self, call: Call) -> Response:
        """Count what a rule would archive now."""
        return Response({"due": preview_rule(actor=call.actor, fields=cast(RuleFields, call.body))})


class RuleDetail(APIView):
    @endpoint("archive_rule.read", answers={200: RuleOutput}, admin=True)
    def get(self, call: Call, id: str) -> Response:
        """Read an archiving rule."""
        return versioned(RuleOutput(access_rule(call.actor, id)).data)

    @endpoint("archive_rule.updated", body=RuleChangeInput, answers={200: RuleOutput}, admin=True, if_match=True)
    def patch(self, call: Call, id: str) -> Response:
        """Change or pause an archiving rule."""
        rule = update_rule(actor=call.actor, rule_id=id, fields=cast(RuleFields, call.body), if_match=call.if_match)
        return versioned(RuleOutput(rule).data)

    @endpoint("archive_rule.deleted", answers={204: None}, admin=True)
    def delete(self, call: Call, id: str) -> Response:
        """Delete an archiving rule. What it has archived stays archived."""
        delete_rule(actor=call.actor, rule_id=id)
        return Response(status=204)
