"""The routes below /mem0. They are mem0's, so our own schema leaves them out."""

import ast
import json
from collections.abc import Mapping, Sequence
from typing import Any, cast

from django.db.models import Count, Max, Min, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from memory_app.mem0 import shapes
from memory_app.mem0.filters import Selected, select
from memory_app.mem0.scopes import ANY, IDS, IMPORTED, ids_of, root_of, scope_of
from memory_app.models import Memory, side_of
from memory_app.selectors.memories import NEWEST_FIRST, Criteria, access_memory, history, list_memories, memories_in
from memory_app.services.edit import update_memory
from memory_app.services.extraction import LONGEST_TEXT, Turn, extract_facts
from memory_app.services.fields import Fields, clean_fields
from memory_app.services.forget import Selection, forget_memories, forget_memory
from memory_app.services.recall import Recall, recall
from memory_app.services.remember import Draft, remember_many
from rollbook_core.api.endpoints import Call, endpoint
from rollbook_core.api.problems import problem_response
from rollbook_core.base.errors import Invalid, NotFound, Problem
from rollbook_core.base.text import load_json
from rollbook_core.tenants.actors import Actor
from rollbook_core.tenants.scopes import overlap

PAGE_SIZE = 100
OUR_NAMES = {"text": "content", "metadata": "metadata", "timestamp": "observed_at", "expiration_date": "expires_at"}


def _fields(given: Mapping[str, Any]) -> Fields:
    return cast(Fields, {ours: given[theirs] for theirs, ours in OUR_NAMES.items() if theirs in given})


def _our_id(actor: Actor, given: str) -> str:
    """An imported memory also answers to the id that it had at mem0."""
    if given.startswith(f"{Memory.id_prefix}_"):
        return given
    with actor.transaction():
        imported = memories_in(actor, overlap([root_of(actor)], actor.grants.readable)).filter(source=IMPORTED + given)
        return imported.values_list("public_id", flat=True).first() or given


def _selected(actor: Actor, body: Mapping[str, Any]) -> Selected:
    span = {operator: body[name] for name, operator in (("start_date", "gte"), ("end_date", "lte")) if name in body}
    beside = {"created_at": span, "categories": body.get("categories"), "metadata": body.get("metadata")}
    more = [{name: value} for name, value in beside.items() if value]
    filters = body["filters"]
    return select(root_of(actor), {"AND": [filters, *more]} if more and filters else filters)


def _matching(actor: Actor, selected: Selected) -> QuerySet[Memory]:
    return list_memories(actor, scope=selected.scope).filter(selected.condition)


def _only(item: dict[str, Any], fields: Sequence[str] | None) -> dict[str, Any]:
    if unknown := [name for name in fields or () if name not in item]:
        raise Invalid.field("fields", f"Rollbook has no {unknown[0]}. It has {', '.join(item)}.")
    return {name: item[name] for name in ("id", *fields)} if fields else item


def _page(call: Call, count: int, size: int) -> tuple[slice, dict[str, Any]]:
    page, size = call.query["page"], call.query.get("page_size", size)

    def link(to: int) -> str:
        return replace_query_param(call.request.build_absolute_uri(), "page", to)

    links = {"next": link(page + 1) if page * size < count else None, "previous": link(page - 1) if page > 1 else None}
    return slice((page - 1) * size, page * size), {"count": count, **links}


def _forget_all(actor: Actor, filters: Mapping[str, Any]) -> Response:
    """Superseded and archived ones too, which would otherwise still say what was to be deleted."""
    selected = select(root_of(actor), filters)
    with actor.transaction():
        held = memories_in(actor, actor.grants.readable_within([selected.scope])).filter(selected.condition)
        ids = list(held.exclude(status=Memory.Status.FORGOTTEN).values_list("public_id", flat=True))
        count = forget_memories(actor=actor, selection=Selection(ids=ids)) if ids else 0
    return Response({"message": "Memories deleted successfully!", "count": count})


class Mem0View(APIView):
    schema = None

    def http_method_not_allowed(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return unsupported(request)


class Ping(Mem0View):
    @endpoint("agent.read", answers={}, transaction=False)
    def get(self, call: Call) -> Response:
        """The clients pass `user_email` to their telemetry, so it names nobody."""
        return Response({"status": "ok", "org_id": "rollbook", "project_id": "rollbook", "user_email": "rollbook"})


class Add(Mem0View):
    @endpoint("memory.created", body=shapes.Addition, answers={})
    def post(self, call: Call) -> Response:
        actor, body, root = call.actor, call.body, root_of(call.actor)
        fields = clean_fields({**_fields(body), "scope": scope_of(root, body["ids"])})
        actor.grants.require_write(fields["scope"])
        turns = [Turn(**each) for each in body["messages"] if side_of(each["role"]) and each["content"].strip()]
        texts, notices = [turn.content for turn in turns], []
        if body["infer"]:
            if sum(map(len, texts)) > LONGEST_TEXT:
                raise Invalid.field("messages", f"Send at most {LONGEST_TEXT:,} characters at a time.")
            extracted = extract_facts(actor=actor, source=turns, observed_at=fields.get("observed_at"))
            texts, notices = extracted.facts, extracted.notices
        drafts = [Draft({**fields, "content": text}) for text in texts]
        results = [
            shapes.shown(root, each.memory)
            | {"event": "ADD" if each.created else "NOOP", "data": {"memory": each.memory.content}}
            for each in (remember_many(actor=actor, drafts=drafts) if drafts else [])
        ]
        message = (
            "Stored." if results else "These messages state nothing to remember. infer=False stores them as they are."
        )
        return Response(
            {"status": "SUCCEEDED", "message": message, "results": results, "notices": list(map(vars, notices))}
        )


class Search(Mem0View):
    @endpoint("memory.recalled", body=shapes.Search, answers={}, replay=False)
    def post(self, call: Call) -> Response:
        actor, body = call.actor, call.body
        selected = _selected(actor, body)
        criteria = Criteria(also=selected.condition)
        request = Recall(
            body["query"], [selected.scope], criteria, limit=body["top_k"], min_relevance=body["threshold"]
        )
        found = recall(actor=actor, request=request)
        hits = [shapes.shown(root_of(actor), hit.memory) | {"score": hit.ranked.relevance} for hit in found.hits]
        results = [_only(hit, body.get("fields")) for hit in hits]
        return Response({"results": results, "receipt": found.receipt, "notices": list(map(vars, found.notices))})


class GetAll(Mem0View):
    @endpoint("memory.read", body=shapes.Listing, query=shapes.Page, answers={}, replay=False)
    def post(self, call: Call) -> Response:
        with call.actor.transaction():
            memories = _matching(call.actor, _selected(call.actor, call.body)).order_by(*NEWEST_FIRST)
            window, page = _page(call, memories.count(), PAGE_SIZE)
            results = [shapes.shown(root_of(call.actor), memory) for memory in memories[window]]
        return Response(page | {"results": [_only(each, call.body.get("fields")) for each in results]})


class DeleteAll(Mem0View):
    @endpoint("memory.forgotten", query=shapes.Deletion, answers={})
    def delete(self, call: Call) -> Response:
        given = call.query.pop("filters", None)
        parts = [part for part in (call.query, given and _spelt_filters(given)) if part]
        return _forget_all(call.actor, {"AND": parts} if parts else {})


def _spelt_filters(text: str) -> Any:
    """The Python client puts its dict in the URL as Python prints it."""
    try:
        return load_json(json.dumps(ast.literal_eval(text)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise Invalid.field("filters", "These cannot be read. Pass user_id, agent_id, app_id or run_id.") from None


class One(Mem0View):
    @endpoint("memory.read", answers={})
    def get(self, call: Call, id: str) -> Response:
        return Response(shapes.shown(root_of(call.actor), access_memory(call.actor, _our_id(call.actor, id))))

    @endpoint("memory.updated", body=shapes.Edit, answers={})
    def put(self, call: Call, id: str) -> Response:
        memory = update_memory(actor=call.actor, memory_id=_our_id(call.actor, id), fields=_fields(call.body))
        return Response(shapes.shown(root_of(call.actor), memory) | {"text": memory.content})

    @endpoint("memory.forgotten", query=shapes.Options, answers={})
    def delete(self, call: Call, id: str) -> Response:
        forget_memory(actor=call.actor, memory_id=_our_id(call.actor, id))
        return Response({"message": "Memory deleted successfully!"})


class History(Mem0View):
    @endpoint("memory.read", answers={})
    def get(self, call: Call, id: str) -> Response:
        memory = access_memory(call.actor, _our_id(call.actor, id), forgotten=True)
        versions = history(call.actor, memory).order_by("version")
        return Response(list(shapes.changes(root_of(call.actor), memory, versions)))


class Batch(Mem0View):
    @endpoint("memory.updated", body=shapes.Edits, answers={})
    def put(self, call: Call) -> Response:
        edits = call.body["memories"]
        for done, (id, edit) in enumerate(zip(_writable(call.actor, edits), edits, strict=True)):
            try:
                update_memory(actor=call.actor, memory_id=id, fields=_fields(edit))
            except Problem as problem:
                problem.detail = f"memories.{done}: {problem.detail} The {done} before it were updated."
                raise
        return Response({"message": f"Successfully updated {len(edits)} memories"})

    @endpoint("memory.forgotten", body=shapes.Names, answers={})
    def delete(self, call: Call) -> Response:
        count = forget_memories(actor=call.actor, selection=Selection(ids=_writable(call.actor, call.body["memories"])))
        return Response({"message": f"Successfully deleted {count} memories"})


def _writable(actor: Actor, named: Sequence[Mapping[str, Any]]) -> list[str]:
    """Their ids, once all are known to be there."""
    with actor.transaction():
        ids = [_our_id(actor, each["memory_id"]) for each in named]
        held = memories_in(actor, actor.grants.readable).exclude(status=Memory.Status.FORGOTTEN)
        scopes = dict(held.filter(public_id__in=ids).values_list("public_id", "scope"))
    for id in ids:
        if id not in scopes:
            raise NotFound(f"There is no memory {id} that you may read, so nothing was changed.")
        actor.grants.require_write(scopes[id], target=id)
    return ids


class Users(Mem0View):
    @endpoint("memory.read", query=shapes.Page, answers={})
    def get(self, call: Call) -> Response:
        """All on one page unless asked otherwise, since the clients' `reset` deletes only those that it is shown."""
        root, found = root_of(call.actor), dict[tuple[str, str], dict[str, Any]]()
        scopes = list_memories(call.actor, scope=root).prefetch_related(None).values_list("scope")
        for scope, count, first, last in scopes.annotate(Count("id"), Min("observed_at"), Max("updated_at")):
            for name, value in ids_of(root, scope).items():
                new = {"id": value, "name": value, "type": name.removesuffix("_id"), "total_memories": 0}
                each = found.setdefault((name, value), new | {"created_at": first, "updated_at": last})
                each["total_memories"] += count
                each["created_at"], each["updated_at"] = min(each["created_at"], first), max(each["updated_at"], last)
        window, page = _page(call, len(found), len(found))
        return Response(page | {"results": [found[key] for key in sorted(found)][window]})


class User(Mem0View):
    @endpoint("memory.forgotten", answers={})
    def delete(self, call: Call, kind: str, name: str) -> Response:
        if f"{kind}_id" not in IDS or name == ANY:
            raise Invalid("Name one user, agent, app or run.")
        return _forget_all(call.actor, {f"{kind}_id": name})


@csrf_exempt
def unsupported(request: HttpRequest) -> HttpResponse:
    detail = (
        "Rollbook does not support this call of mem0's. It has add, search, get, get_all, update, delete, delete_all, "
        "history, users, delete_users and the batch calls, as mem0ai 2 for Python and 3 for JavaScript make them."
    )
    return problem_response(Invalid(detail, code="unsupported"))


routes = [
    path("v1/ping/", Ping.as_view()),
    path("v3/memories/add/", Add.as_view()),
    path("v3/memories/search/", Search.as_view()),
    path("v3/memories/", GetAll.as_view()),
    path("v1/memories/", DeleteAll.as_view()),
    path("v1/memories/<id>/", One.as_view()),
    path("v1/memories/<id>/history/", History.as_view()),
    path("v1/batch/", Batch.as_view()),
    path("v1/entities/", Users.as_view()),
    re_path(r"^v[12]/entities/(?P<kind>\w+)/(?P<name>.+)/$", User.as_view()),
    re_path("", unsupported),
]
