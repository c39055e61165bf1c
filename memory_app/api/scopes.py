from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from memory_app.selectors.tree import Branch, scope_tree
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.fields import Input, Output, Scope, Text, Time
from rollbook_core.tenants.scopes import ROOT


class TreeQuery(Input):
    path = Scope(default=ROOT)
    depth = serializers.IntegerField(default=3, min_value=0, help_text="How many levels of children to show.")


class BranchOutput(Output):
    path = Text()
    count = serializers.IntegerField(help_text="Active memories here and below.")
    categories = serializers.ListField(child=Text())
    oldest = Time(allow_null=True)
    newest = Time(allow_null=True)
    children = serializers.SerializerMethodField()

    @extend_schema_field({"type": "array", "items": {"$ref": "#/components/schemas/BranchOutput"}})
    def get_children(self, branch: Branch) -> list[Any]:
        return [self.to_representation(child) for child in branch.children]


class ScopeTree(APIView):
    @endpoint("scope.read", query=TreeQuery, answers={200: BranchOutput})
    def get(self, call: Call) -> Response:
        """Read the tree of scopes, with counts."""
        return Response(BranchOutput(scope_tree(call.actor, **call.query)).data)
