"""Each limit, at every door: at the limit a request succeeds, and one over it is refused before any work."""

import io
import json
from dataclasses import fields, replace
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from rollbook_core.base.limits import KB, MB, Limits
from rollbook_core.base.text import MOST_MARKS
from rollbook_core.providers.local import LocalEmbedder
from rollbook_core.reading.source import clean
from tests.cast import Team
from tests.governance_app.erasure.dump import rows_of

SMALL = {
    "content_characters": 40,
    "batch_items": 3,
    "body_bytes": 2_000,
    "body_levels": 6,
    "metadata_bytes": 50,
    "value_bytes": 60,
    "categories": 2,
    "links": 2,
    "scope_segments": 3,
    "scope_bytes": 30,
    "page_items": 60,
    "upload_bytes": 1_234,
}
TESTED_ELSEWHERE = {"upload_pages", "unpacked_bytes", "requests_per_minute", "body_values", "unknown_keys_per_minute"}
"""The readers' tests hold the first two, which a job enforces, and those of the API the others."""


def text(n):
    return "é" * n


def sized(n):
    return {"a": "x" * (n - len('{"a":""}'))}


def nested(levels):
    return {"a": nested(levels - 1) if levels > 1 else 1}


def names(n):
    return [f"c{number}" for number in range(n)]


def records(n):
    return [f"customer/{name}" for name in names(n)]


def deep(n):
    return "/s" * n


def long(n):
    return "/é" + "x" * (n - 3)


def file(n):
    return SimpleUploadedFile("a.csv", b"name\n".ljust(n, b"x"))


def api(method, path, body):
    return lambda team, n: team.admin.send(method, path, body(n))


def query(path, parameters):
    return lambda team, n: team.admin.send("GET", path, query=parameters(n))


def upload(path, **form):
    return lambda team, n: Client().post(f"/api/v1{path}", form | {"file": file(n)}, HTTP_X_API_KEY=team.admin.key)


def memory(**makers):
    return api("POST", "/memories", lambda n: {"content": "a"} | {name: make(n) for name, make in makers.items()})


def messages(make):
    return api("POST", "/sessions/s/messages", lambda n: {"messages": make(n)})


def message(**makers):
    return messages(lambda n: [{"role": "user", "content": "a"} | {name: make(n) for name, make in makers.items()}])


def item(**makers):
    known = {"namespace": ["n"], "key": "k", "value": {}}
    return api("PUT", "/store/items", lambda n: known | {name: make(n) for name, make in makers.items()})


def search(path, **makers):
    return api("POST", path, lambda n: {"query": "a"} | {name: make(n) for name, make in makers.items()})


def call_body(name, arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


def mcp(body):
    return lambda team, n: Client().post("/mcp", body(n), "application/json", HTTP_X_API_KEY=team.admin.key)


def tool(name, arguments):
    return mcp(lambda n: call_body(name, arguments(n)))


def page(path, form):
    return lambda team, n: team.signed_in("owner").post(f"/t/{team.name}/{path}", form(n))


def memory_page(**makers):
    known = {"content": "a", "scope": "/shared", "importance": 0.5}
    return page("memories/new", lambda n: known | {name: make(n) for name, make in makers.items()})


def pasted(team, n):
    body = urlencode({"title": "a", "text": ""}).ljust(n, "x")
    url = f"/t/{team.name}/knowledge/collections/help/text"
    return team.signed_in("owner").post(url, body, "application/x-www-form-urlencoded")


def padded(body):
    return lambda n: json.dumps(body).encode().ljust(n)


SEARCHES = ("/memories/recall", "/entities/search", "/knowledge/search", "/store/items/search", "/sessions/s/recall")
DOORS = {
    "content_characters": [
        memory(content=text),
        api("POST", "/memories/batch", lambda n: {"memories": [{"content": "b"}, {"content": text(n)}]}),
        message(content=text),
        api("PATCH", "/entities/customer/c0", lambda n: {"attributes": {"tier": text(n)}}),
        *(search(path, query=text) for path in (*SEARCHES, "/context")),
        tool("remember", lambda n: {"content": text(n)}),
        memory_page(content=text),
    ],
    "batch_items": [
        api("POST", "/memories/batch", lambda n: {"memories": [{"content": name} for name in names(n)]}),
        messages(lambda n: [{"role": "user", "content": name} for name in names(n)]),
        api("PATCH", "/entities/customer/c0", lambda n: {"attributes": {"tags": names(n)}}),
        search("/memories/recall", scopes=names),
        search("/memories/recall", filter=lambda n: {"a": {"$in": [1]}, "b": {"$in": names(n - 1)}}),
    ],
    "body_bytes": [
        api("POST", "/memories", padded({"content": "a"})),
        mcp(padded(call_body("recall", {"query": "a"}))),
        pasted,
    ],
    "body_levels": [
        memory(metadata=lambda n: nested(n - 1)),
        item(value=lambda n: nested(n - 1)),
        tool("remember", lambda n: {"content": "a", "metadata": nested(n - 1)}),
        memory_page(metadata=lambda n: json.dumps(nested(n))),
    ],
    "metadata_bytes": [
        memory(metadata=sized),
        message(metadata=sized),
        tool("remember", lambda n: {"content": "a", "metadata": sized(n)}),
        memory_page(metadata=lambda n: json.dumps(sized(n))),
    ],
    "value_bytes": [
        item(value=sized),
        message(item=sized),
        api("PATCH", "/sessions/s", lambda n: {"variables": sized(n)}),
        search("/memories/recall", filter=sized),
    ],
    "categories": [memory(categories=names), memory_page(categories=lambda n: ", ".join(names(n)))],
    "links": [
        memory(entities=records),
        api("PATCH", "/sessions/linked", lambda n: {"variables": {"a": 1}, "entities": records(n)}),
        api("POST", "/keys", lambda n: {"scopes": [], "entities": records(n), "ttl_seconds": 60}),
    ],
    "scope_segments": [
        memory(scope=deep),
        item(namespace=names),
        query("/memories", lambda n: {"scope": deep(n)}),
        tool("remember", lambda n: {"content": "a", "scope": deep(n)}),
        memory_page(scope=deep),
    ],
    "scope_bytes": [memory(scope=long), item(namespace=lambda n: [long(n)[1:]]), memory_page(scope=long)],
    "page_items": [query("/memories", lambda n: {"limit": n}), *(search(path, limit=int) for path in SEARCHES)],
    "upload_bytes": [
        upload("/collections/help/documents"),
        upload("/entities/import", type="customer"),
        page("knowledge/collections/help/upload", lambda n: {"file": file(n)}),
        page("entities/customer/import", lambda n: {"file": file(n)}),
    ],
}


@pytest.fixture(scope="module")
def team(database):
    team = Team()
    for name in names(3):
        team.admin.post("/entities", {"type": "customer", "name": name})
    team.admin.post("/collections", {"name": "help"})
    team.admin.post("/sessions/s/messages", {"messages": [{"role": "user", "content": "a"}]})
    team.admin.remember("a")
    return team


def refused(response):
    return response.status_code in (400, 413) or b'"isError":true' in response.content


def stored(team):
    return [
        row
        for row in rows_of(team.tenant).splitlines()
        if not row.startswith(("audit_event", "audit_unsealed", "tenants_"))
    ]


def test_the_defaults_are_the_published_ones_and_each_limit_is_tested():
    published = Limits(
        content_characters=32_000,
        batch_items=1_000,
        body_bytes=10 * MB,
        body_levels=32,
        metadata_bytes=16 * KB,
        value_bytes=MB,
        scope_segments=16,
        scope_bytes=1_024,
        page_items=500,
        upload_bytes=100 * MB,
        upload_pages=5_000,
        requests_per_minute=12_000,
    )

    assert Limits() == published
    assert {each.name for each in fields(Limits)} == DOORS.keys() | TESTED_ELSEWHERE


@pytest.mark.slow
@pytest.mark.parametrize("limit", DOORS)
def test_at_the_limit_is_taken_and_one_over_is_refused_before_any_work(team, settings, monkeypatch, limit):
    most = SMALL[limit]
    settings.LIMITS = replace(settings.LIMITS, **{limit: most})
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = settings.LIMITS.body_bytes
    before = stored(team)

    with monkeypatch.context() as patched:
        patched.delattr(LocalEmbedder, "embed")
        for place, door in enumerate(DOORS[limit]):
            over = door(team, most + 1)
            assert refused(over), (place, over.content)
            assert f"{most:,}" in over.text, (place, over.content)
    assert stored(team) == before

    for place, door in enumerate(DOORS[limit]):
        at = door(team, most)
        assert at.status_code < 400, (place, at.content)
        assert not refused(at), (place, at.content)


@pytest.mark.parametrize("path", ["/api/v1/memories", "/mcp"])
def test_an_oversized_body_is_refused_unread(team, path):
    body = io.BytesIO(b"{}")
    declared = {"CONTENT_TYPE": "application/json", "CONTENT_LENGTH": str(10 * MB + 1), "wsgi.input": body}

    response = Client().request(REQUEST_METHOD="POST", PATH_INFO=path, HTTP_X_API_KEY=team.admin.key, **declared)

    assert (response.status_code, body.tell()) == (413, 0)


def test_a_text_that_is_only_looked_for_has_a_limit_too_and_no_refusal_repeats_a_long_one(team):
    assert "32,000" in team.admin.post("/undo", {"source": "x" * 32_001}, 400)["detail"]
    assert len(team.admin.send("POST", "/memories/recall", {"x" * MB: 1}).content) < 10 * KB
    assert len(team.admin.post("/memories/batch", {"memories": [{}] * 1_000}, 400)["errors"]) == 100


def test_a_pile_of_combining_marks_is_refused_in_a_request_and_cut_in_a_file(team):
    def piled(n):
        return "q" + "\u0301" * n

    for door in (memory(content=piled), query("/memories", lambda n: {"author": piled(n)}), memory_page(content=piled)):
        assert door(team, MOST_MARKS).status_code < 400
        assert "combining marks" in door(team, MOST_MARKS + 1).text
    assert clean(piled(100_000) + " end") == piled(MOST_MARKS) + " end"


def test_the_largest_entity_type_fits_in_its_form(team):
    inputs = {"type": "text", "choices": "", "owner": "", "target": "", "many": "on", "required": "on"}
    form = {f"{row}-{name}": value for row in names(300) for name, value in (inputs | {"name": row}).items()}

    team.signed_in("owner").post(f"/t/{team.name}/types/new", form | {"name": "wide", "version": 0, "row": names(300)})

    assert len(team.admin.get("/entity-types/wide")["fields"]) == 300


@pytest.mark.parametrize("value", ['"\\ud800"', '"\\u0000"', "NaN", "1e999", "[" * 500 + "]" * 500], ids=range(5))
def test_mcp_refuses_what_the_api_cannot_store(team, value):
    for name, arguments in (("remember", {"content": "a", "metadata": {"a": "?"}}), ("get_entity", {"as_of": "?"})):
        body = json.dumps(
            call_body(name, arguments | ({"type": "customer", "key": "c0"} if "as_of" in arguments else {}))
        )

        assert refused(mcp(lambda _, body=body: body.replace('"?"', value))(team, 0))
