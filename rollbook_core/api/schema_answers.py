"""The refusals and headers that routes share, added to the OpenAPI schema once it is built."""

from http import HTTPStatus
from typing import Any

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
