"""What the OpenAPI schema says of each route, and the refusals and headers that all routes share."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import cache
from http import HTTPStatus
from typing import Any, TypeVar

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers

from rollbook_core.api.fields import Input, Items, Limit, Output
from rollbook_core.base.limits import limits

Function = TypeVar("Function", bound=Callable[..., Any])

IF_MATCH = OpenApiParameter(
    "If-Match", str, "header", description="The ETag that you last read. If it is stale, the answer is 412."
)
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", str, "header", description="Repeating a request with the same key replays its first answer."
)


class ProblemOutput(Output):
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField(help_text="Stable, for programs.")
    detail = serializers.CharField(help_text="The cause and the fix, for people and models.")
    errors = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))  # type: ignore[assignment]


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = "rollbook_core.api.authentication.KeyAuthentication"
    name = "ApiKey"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer", "description": "An agent's key, rb_…. `X-Api-Key` works too."}


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        return f"{self.method.lower()}{type(self.view).__name__}"

    def get_override_parameters(self) -> list[Any]:
        return [OpenApiParameter(name, str, "path") for name in re.findall(r"{(\w+)}", self.path)]

    def _is_list_view(self, serializer: Any = None) -> bool:
        """A list is an object with `results`, never a bare array."""
        return False

    def _get_request_body(self, direction: str = "request") -> Any:
        """The library describes no body for a DELETE, and LangGraph's SDK sends one."""
        method = self.method
        self.method = "POST" if method == "DELETE" else method
        try:
            return super()._get_request_body(direction)  # type: ignore[no-untyped-call]
        finally:
            self.method = method

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> Any:
        schema = super()._map_basic_serializer(serializer, direction)  # type: ignore[no-untyped-call]
        if direction != "request":
            return schema
        if getattr(serializer, "null_is_missing", False):
            for name in schema["properties"].keys() - schema.get("required", []):
                schema["properties"][name]["nullable"] = True
        return schema | {"additionalProperties": False}

    def _map_serializer_field(self, field: Any, direction: Any, bypass_extensions: bool = False) -> Any:
        schema = super()._map_serializer_field(field, direction, bypass_extensions)  # type: ignore[no-untyped-call]
        if direction == "request" and isinstance(field, Items):
            schema |= {"maxItems": field.most} | ({} if field.allow_empty else {"minItems": 1})
        if isinstance(field, Limit):
            schema |= {"minimum": 1, "maximum": limits().page_items}
        return schema


@cache
def page_of(output: type[Output]) -> type[Output]:
    fields = {"results": output(many=True), "next": serializers.URLField(allow_null=True)}
    return type(output.__name__.removesuffix("Output") + "Page", (Output,), fields)


def describe(
    respond: Function,
    *,
    body: type[Input] | None,
    query: type[Input] | None,
    answers: Mapping[Any, Any],
    if_match: bool,
    replays: bool,
) -> Function:
    summary, _, description = (inspect.getdoc(respond) or "").partition("\n\n")
    parameters: list[Any] = [query] if query else []
    parameters += [header for header, used in ((IF_MATCH, if_match), (IDEMPOTENCY_KEY, replays)) if used]
    return extend_schema(
        summary=summary.removesuffix("."),
        description=description or summary,
        request=body,
        parameters=parameters,
        responses={**answers, 500: ProblemOutput},
    )(respond)


Json = dict[str, Any]

PROBLEM = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/ProblemOutput"}}}
REFUSALS = {
    400: "A bad value, a value over a limit, or an unknown field.",
    401: "The key is missing, unknown, revoked or expired.",
    403: "The key's grants, an owner or a quota rule this out.",
    404: "The item is missing, or you may not read it.",
    409: "The request collides with what is stored.",
    410: "The first answer under this Idempotency-Key has been erased.",
    412: "The item has changed since the version named.",
    413: "The body or the file is too large.",
    415: "The route does not take this Content-Type.",
    429: "The key is over its rate limit. Nothing was carried out.",
    500: "A fault in the server. Its log names it under the request's id.",
    503: "The database or the file store is away.",
}
HEADERS = {
    "X-Request-Id": ("string", "The request's id, which its audit events and versions carry too."),
    "ETag": ("string", "The item's version, for If-Match."),
    "Retry-After": ("integer", "The seconds to wait."),
    "WWW-Authenticate": ("string", "Always `Bearer`."),
}
REFUSAL_HEADERS = {401: ["WWW-Authenticate"], 429: ["Retry-After"], 503: ["Retry-After"]}


def add_shared_answers(result: Json, **_: Any) -> Json:
    components = result["components"]
    components["headers"] = {
        name: {"description": description, "required": True, "schema": {"type": kind}}
        for name, (kind, description) in HEADERS.items()
    }
    components["responses"] = {
        _name(status): {"description": why, "headers": _headers(*REFUSAL_HEADERS.get(status, [])), "content": PROBLEM}
        for status, why in REFUSALS.items()
    }
    for operations in result["paths"].values():
        for method, operation in operations.items():
            _complete(method, operation, components["schemas"])
    return result


def _complete(method: str, operation: Json, schemas: Json) -> None:
    given = {int(status): answer for status, answer in operation["responses"].items()}
    answers = {status: answer for status, answer in given.items() if status not in REFUSALS}
    for status, answer in answers.items():
        shape = answer.get("content", {}).get("application/json", {}).get("schema", {}).get("$ref", "")
        fields = schemas.get(shape.rpartition("/")[2], {}).get("properties", {})
        answer["description"] = HTTPStatus(status).phrase
        answer["headers"] = _headers("ETag") if "version" in fields and method != "delete" else _headers()
    for status in sorted(_refusals(method, operation) | (given.keys() & REFUSALS.keys())):
        answers[status] = {"$ref": f"#/components/responses/{_name(status)}"}
    operation["responses"] = {str(status): answer for status, answer in answers.items()}


def _refusals(method: str, operation: Json) -> set[int]:
    parameters = {parameter["name"] for parameter in operation.get("parameters", [])}
    return {
        *(400, 401, 403, 429, 500, 503),
        *([404] if parameters or "requestBody" in operation else []),
        *([409, 413, 415] if method != "get" else []),
        *([410] if "Idempotency-Key" in parameters else []),
        *([412] if "If-Match" in parameters else []),
    }


def _name(status: int) -> str:
    return f"Problem{status}"


def _headers(*names: str) -> Json:
    return {name: {"$ref": f"#/components/headers/{name}"} for name in ("X-Request-Id", *names)}
