"""`@endpoint` turns a method of an `APIView` into a documented, validated and audited route."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial, wraps
from typing import Any, cast

from django.db.models import QuerySet
from django.http import HttpResponseBase, QueryDict
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from rollbook_core.api.authentication import Caller
from rollbook_core.api.fields import Input, Output
from rollbook_core.api.idempotency import answer_once, answer_secret_once
from rollbook_core.api.schema import describe
from rollbook_core.base.errors import Invalid
from rollbook_core.base.masking import Masker
from rollbook_core.base.paging import paginate
from rollbook_core.base.text import fault_in
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.shares import tenants_turn

Handler = Callable[..., HttpResponseBase]


@dataclass
class Call:
    """One request, as its handler sees it."""

    request: Request
    actor: Actor
    action: str
    body: dict[str, Any] = field(default_factory=dict)
    query: dict[str, Any] = field(default_factory=dict)
    if_match: int | None = None
    written: Any = None
    """What the handler leaves for its route's `then`. A replay has nothing here."""

    @property
    def filters(self) -> dict[str, Any]:
        """The query string, without what only steers paging."""
        return {name: value for name, value in self.query.items() if name not in ("limit", "cursor")}

    def page(
        self,
        rows: QuerySet[Any],
        order: Sequence[str],
        output: type[Output],
        prepare: Callable[[list[Any]], Sequence[Any]] = list,
    ) -> Response:
        """Answer with one page of a list. `prepare` turns the page's rows into what `output` reads."""
        page = paginate(rows, order, cursor=self.query.get("cursor"), limit=self.query["limit"])
        link = page.cursor and replace_query_param(self.request.build_absolute_uri(), "cursor", page.cursor)
        return Response({"results": output(prepare(page.rows), many=True).data, "next": link})


def versioned(data: Mapping[str, Any], status: int = 200) -> Response:
    return Response(data, status=status, headers={"ETag": f'"{data["version"]}"'})


def endpoint(
    action: str,
    *,
    body: type[Input] | None = None,
    query: type[Input] | None = None,
    answers: Mapping[Any, Any],
    admin: bool = False,
    if_match: bool = False,
    replay: bool = True,
    secret: bool = False,
    transaction: bool = True,
    then: Callable[[Call, dict[str, Any]], dict[str, Any]] | None = None,
) -> Callable[[Handler], Handler]:
    """Declare a route. The handler takes a `Call` and the URL's parts, and its docstring goes into the schema.

    `action` names the attempt in the audit trail if it is refused. `answers` maps each status to its `Output`,
    or a status and media types to a file's schema. The refusals that all routes share need no entry.
    A POST honours `Idempotency-Key`; one that only reads sets `replay=False`, and one that shows a key `secret=True`.
    A GET runs in one tenant transaction, unless it sets `transaction=False`. Other handlers call services, which open
    their own.
    `then` completes a POST's answer after its write has committed. It also gets replays, which may be complete.
    """

    def decorate(handler: Handler) -> Handler:
        replays = replay and handler.__name__ == "post"
        wraps_transaction = transaction and handler.__name__ == "get"

        @wraps(handler)
        def respond(view: APIView, request: Request, **parts: Any) -> HttpResponseBase:
            caller = cast(Caller, request.auth)
            call = Call(request, caller.actor, action)
            with tenants_turn(call.actor.tenant.id, request):
                vars(view)["attempt"] = call
                if not call.actor.tenant.masking or request.method in ("GET", "HEAD"):
                    return answer(view, call, caller, parts)
                masker = _mask(call, only_reason=admin)
                return _telling(answer(view, call, caller, parts), masker)

        def answer(view: APIView, call: Call, caller: Caller, parts: dict[str, Any]) -> HttpResponseBase:
            request = call.request
            if admin:
                call.actor.require_admin()
            parts = {name: _url_part(name, value) for name, value in parts.items()}
            call.query = validated(query or Input, request.query_params)
            call.body = {} if request.method in ("GET", "HEAD") else validated(body or Input, request.data)
            call.if_match = _expected_version(request) if if_match else None
            if secret:
                return answer_secret_once(request, caller, lambda: cast(Response, handler(view, call, **parts)))
            if replays:
                return answer_once(
                    request, caller, lambda: cast(Response, handler(view, call, **parts)), then and partial(then, call)
                )
            if wraps_transaction:
                with call.actor.transaction():
                    return handler(view, call, **parts)
            return handler(view, call, **parts)

        return describe(respond, body=body, query=query, answers=answers, if_match=if_match, replays=replays)

    return decorate


def _mask(call: Call, *, only_reason: bool) -> Masker:
    """Before anything else reads the body. What only admins may send are settings and documents, which stay whole."""
    masker = Masker(call.actor.tenant.masking)
    if type(body := call.request.data) is dict:
        body.update(masker.request({name: body[name] for name in body if name == "reason" or not only_reason}))
    return masker


def _telling(response: HttpResponseBase, masker: Masker) -> HttpResponseBase:
    if masker.report:
        response["X-Masked"] = ", ".join(f"{kind}={count}" for kind, count in masker.totals.items())
        if isinstance(response, Response) and isinstance(response.data, dict):
            response.data = {**response.data, "masked": masker.report}
    return response


def _url_part(name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if fault := fault_in(value):
        raise Invalid.field(name, fault)
    return unicodedata.normalize("NFC", value)


def validated(serializer: type[Input], data: Any) -> dict[str, Any]:
    all_text = isinstance(data, QueryDict)
    if all_text:
        # As a plain dict, a blank value is refused instead of being taken for a missing one.
        data = {name: _single(name, values) for name, values in data.lists()}
    if serializer is Input and not data:
        return {}
    if not isinstance(data, dict):
        raise Invalid("The body must be a JSON object.")
    return dict(_checker(serializer, all_text).run_validation(data))


@cache
def _checker(serializer: type[Input], all_text: bool) -> Input:
    """Making a serializer copies all its fields, which costs more than checking a body. Checking keeps no state."""
    return serializer(context={"all_text": all_text})


def _single(name: str, values: list[Any]) -> Any:
    if len(values) > 1:
        raise Invalid.field(name, "Give this field only once.")
    if isinstance(values[0], str) and (fault := fault_in(values[0])):
        raise Invalid.field(name, fault)
    return values[0]


def _expected_version(request: Request) -> int | None:
    header = request.headers.get("If-Match", "*").strip()
    if header == "*":
        return None
    # A proxy that compresses answers marks their ETags as weak.
    found = re.fullmatch(r'(?:W/)?"?([0-9]{1,9})"?', header)
    if found is None:
        raise Invalid('If-Match takes one version, as the ETag gave it: If-Match: "3".')
    return int(found[1])
