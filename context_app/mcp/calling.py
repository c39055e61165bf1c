"""A tool call is a call of the API's own route, so it is validated, checked and audited in the same way."""

import json
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from urllib.parse import urlencode

from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest
from rest_framework.response import Response

from context_app.mcp.tools import AS_JSON, Tool
from rollbook_core.audit.trail import record_refusal
from rollbook_core.base.errors import Invalid, Problem
from rollbook_core.base.text import load_json
from rollbook_core.tenants.actors import Actor

UNSAID = {"analysis", "created_at", "provenance", "status", "value"}
"""What an answer leaves out, with all that is empty: it would only fill the model's context."""
CONDITIONAL_HEADERS = ("HTTP_IDEMPOTENCY_KEY", "HTTP_IF_MATCH")

INSTEAD = {
    "invalid": "Correct the arguments, and call the tool again.",
    "forbidden": "Calling again will not help. Keep to what you may use, or tell the user that an admin must allow it.",
    "stale_version": "Read the record with get_entity, check that the change still fits, and send the new version.",
    "not_owner": "Call propose_change with the same arguments. The owner then accepts or rejects it.",
}
IF_NO_RECORD = "Find the record's type and key with search_entities. Do not guess them."
IF_FAULT = "This is not your mistake. Try once more, and then go on without it."


@dataclass(frozen=True)
class Outcome:
    data: dict[str, Any]
    text: str = ""
    """What the model reads, if not the data itself."""
    refused: bool = False


def call_tool(request: HttpRequest, actor: Actor, tool: Tool, given: dict[str, Any]) -> Outcome:
    try:
        arguments = _meant(given, tool.schema, keep_empty=tool.keeps_empty)
        parts = {name: _url_part(name, arguments.pop(name, None)) for name in tool.url_parts}
        version = _version(arguments.pop("version", None)) if "version" in tool.arguments else None
    except Invalid as problem:
        record_refusal(actor, "tool.called", problem)
        return _refusal(tool, {"status": problem.status, "code": problem.code, "detail": problem.detail})
    response = tool.view.as_view()(_inner_request(request, tool.method, arguments, version), **parts)
    answer = json.loads((response.render() if isinstance(response, Response) else response).content)
    if response.status_code >= 400:
        return _refusal(tool, answer)
    results = {"results": [_brief(each) for each in answer["results"]]} if "results" in answer else {}
    data = _brief(answer, keep=tool.keeps) | results
    return Outcome(data, data.get("context", data).pop("text", ""))


def _meant(given: dict[str, Any], schema: dict[str, Any], *, keep_empty: bool = False) -> dict[str, Any]:
    """Models fill what they would leave out with null or with something empty, and write free-form objects as text."""
    meant = {}
    for name, value in given.items():
        described = schema["properties"].get(name, {})
        if AS_JSON in described.get("description", "") and isinstance(value, str) and value.strip():
            value = _object_in(name, value)
        elif "properties" in described.get("items", ()) and isinstance(value, list):
            value = [_meant(each, described["items"]) if isinstance(each, dict) else each for each in value]
        empty = value in ([], {}) or (isinstance(value, str) and not value.strip())
        if value is not None and (not empty or keep_empty or name in schema["required"]):
            meant[name] = value
    return meant


def _object_in(name: str, text: str) -> Any:
    try:
        return load_json(text)
    except Problem:
        raise Invalid.field(name, 'Write a JSON object, such as {"tier": "gold"}.') from None


def _url_part(name: str, value: Any) -> str:
    if name == "id" and not isinstance(value, str):
        raise Invalid.field(name, "Give the id of a memory, from recall or remember.")
    if type(value) not in (str, int):
        raise Invalid.field(name, "Name a record by its `type` and `key`: customer and acme for customer/acme.")
    return str(value)


def _version(value: Any) -> int | None:
    if value is not None and (type(value) is not int or not 0 < value < 10**9):
        raise Invalid.field("version", "Give the whole number that get_entity showed, or leave it out.")
    return value


def _inner_request(request: HttpRequest, method: str, arguments: dict[str, Any], version: int | None) -> WSGIRequest:
    """It keeps the caller's key and the request's id."""
    body = b"" if method == "GET" else json.dumps(arguments).encode()
    environ = {name: value for name, value in request.META.items() if name not in CONDITIONAL_HEADERS} | {
        "REQUEST_METHOD": method,
        "QUERY_STRING": urlencode(arguments) if method == "GET" else "",
        "CONTENT_TYPE": "application/json",
        "CONTENT_LENGTH": str(len(body)),
        "wsgi.input": BytesIO(body),
    }
    return WSGIRequest(environ | ({"HTTP_IF_MATCH": f'"{version}"'} if version else {}))


def _brief(item: dict[str, Any], keep: tuple[str, ...] = ()) -> dict[str, Any]:
    said = {name: value for name, value in item.items() if name not in UNSAID and value not in (None, [], {})}
    return said | {name: item[name] for name in keep}


def _refusal(tool: Tool, problem: dict[str, Any]) -> Outcome:
    code, detail = problem["code"], problem["detail"]
    if code == "not_owner":
        # The API's own words name a route, which a model cannot call.
        detail = f"Only its owner, {problem['owner']}, may change this."
    instead = IF_FAULT if problem["status"] >= 500 else INSTEAD.get(code, "")
    if code == "not_found" and "key" in tool.url_parts:
        instead = IF_NO_RECORD
    return Outcome({"code": code, "detail": detail, "instead": instead}, f"{code}: {detail} {instead}".strip(), True)
