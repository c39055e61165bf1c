"""Every API route that is not a GET leaves an event when it succeeds, or is listed as one that only reads."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client, override_settings
from django.urls import resolve

from memory_app.models import Memory
from memory_app.services.pairs import queue_comparing
from rollbook.urls import api_routes
from rollbook_core.audit.models import Event
from rollbook_core.audit.verifying import verify
from tests.cast import checked
from tests.loopback import LoopbackServer

ONLY_READ = {
    ("POST", "memories/recall"),
    ("POST", "sessions/<id>/recall"),
    ("POST", "entities/search"),
    ("POST", "knowledge/search"),
    ("POST", "context"),
    ("POST", "store/items/search"),
    ("POST", "store/namespaces"),
    ("POST", "archive-rules/preview"),
}
WRITING = {
    (method.upper(), str(route.pattern))
    for route in api_routes
    for method in ("post", "put", "patch", "delete")
    if hasattr(route.callback.view_class, method)
} - ONLY_READ


class Writer:
    """Makes requests that must succeed and leave an event of their own, and notes their routes."""

    def __init__(self, team):
        self.team = team
        self.tried = set()

    def __call__(self, method, path, body=None, *, by=None, form=None):
        api = by or self.team.admin
        if form:
            response = Client().post(f"/api/v1{path}", form, headers={"X-Api-Key": api.key})
        else:
            response = api.send(method, path, body)
        answer = checked(response, (200, 201, 202, 204))
        with self.team.transaction():
            events = Event.objects.filter(request_id=response["X-Request-Id"], outcome="ok", actor=api.actor.identity)
            assert events.exists(), f"{method} {path} left no event."
        self.tried.add((method, resolve(f"/api/v1{path}").route.removeprefix("api/v1/")))
        return answer


def agents(write):
    write("POST", "/agents", {"name": "brief"})
    write("PATCH", "/agents/brief", {"scopes": []})
    key = write("POST", "/agents/brief/keys", {})
    key = write("POST", f"/agents/brief/keys/{key['id']}/rotate", {})
    write("DELETE", f"/agents/brief/keys/{key['id']}")
    write("DELETE", "/agents/brief")
    narrow = write("POST", "/keys", {"scopes": [{"path": "/shared", "access": "read"}], "ttl_seconds": 60})
    write("DELETE", f"/keys/{narrow['id']}")


def memories(write):
    path = f"/memories/{write('POST', '/memories', {'content': 'A note.'})['id']}"
    write("PATCH", path, {"importance": 1})
    write("DELETE", path)
    write("POST", f"{path}/restore", {})
    write("POST", f"{path}/outdated", {"by": write.team.admin.remember("A later note.")["id"]})
    write("POST", "/memories/extract", {"text": "The office is in Hanoi.", "store": True})
    write("POST", "/memories/batch", {"memories": [{"content": f"Lan {verb} tea"} for verb in ("likes", "hates")]})
    queue_comparing(actor=write.team.system)
    write.team.run_jobs()
    write("POST", f"/pairs/{write.team.admin.all('/pairs')[0]['id']}/settle", {"choice": "keep_both"})
    write("POST", "/memories/forget", {"scope": "/agent/admin"})
    rule = write("POST", "/archive-rules", {"scope": "/old", "older_than_days": 30})
    write("PATCH", f"/archive-rules/{rule['id']}", {"older_than_days": 60})
    write("DELETE", f"/archive-rules/{rule['id']}")
    write("PUT", "/store/items", {"namespace": ["notes"], "key": "a", "value": {"n": 1}})
    write("POST", "/store/batch", {"puts": [{"namespace": ["notes"], "key": "b", "value": {}}]})
    write("DELETE", "/store/items", {"namespace": ["notes"], "key": "a"})


def sessions(write):
    write("POST", "/sessions/chat/messages", {"messages": [{"role": "user", "content": "Hello"}]})
    write("PATCH", "/sessions/chat", {"variables": {"a": 1}})
    write("DELETE", "/sessions/chat/messages/last")
    write("POST", "/sessions/chat/close")
    write("DELETE", "/sessions/chat")
    write("POST", "/turns", {"session": "a", "about": "customer/mai", "messages": [{"role": "user", "content": "Hi"}]})
    write("PUT", "/context/settings", {"tokenizer": "gpt2"})


def entities(write, agent):
    write("PUT", "/entity-types/order", {"fields": []})
    write("DELETE", "/entity-types/order")
    for key in "abc":
        write("POST", "/entities", {"type": "customer", "key": key, "name": key})
    path = "/entities/customer/a"
    write("PUT", "/entities/customer/put", {"name": "Put"})
    write("PATCH", path, {"name": "Acme"})
    write("POST", f"{path}/revert", {"version": 1})
    for step, by in (("accept", None), ("reject", None), ("withdraw", agent)):
        proposal = write("POST", f"{path}/proposals", {"attributes": {"tier": step}}, by=agent)
        write("POST", f"/proposals/{proposal['id']}/{step}", {}, by=by)
    write("POST", f"{path}/distinct", {"other": "customer/b"})
    write("POST", "/entities/customer/c/merge", {"into": "customer/b"})
    write("POST", f"{path}/transfer", {"owner": "scout"})
    write("POST", "/entities/transfer", {"from": "scout", "to": "admin"})
    write("POST", "/entities/import", form={"type": "customer", "file": SimpleUploadedFile("a.csv", b"name\nGlobex\n")})


def knowledge(write):
    write("POST", "/collections", {"name": "help"})
    write("PATCH", "/collections/help", {"shared": False})
    document = write("POST", "/collections/help/documents", form={"file": SimpleUploadedFile("a.pdf", b"%PDF-1.7 cut")})
    write.team.run_jobs()
    write("POST", f"/documents/{document['id']}/retry")
    write.team.run_jobs()
    write("POST", f"/documents/{document['id']}/reread")
    write("PATCH", f"/documents/{document['id']}", {"title": "Terms"})
    write("POST", f"/documents/{document['id']}/replace", form={"file": SimpleUploadedFile("b.txt", b"Tea")})
    write("POST", "/knowledge/reread", {})
    write("DELETE", f"/documents/{document['id']}")
    with LoopbackServer() as web, override_settings(ALLOWED_PRIVATE_HOSTS=[web.host]):
        site = write("POST", "/collections/help/sites", {"url": web.url()})
        write.team.run_jobs()
        write("POST", f"/sites/{site['id']}/refresh")
        write("DELETE", f"/sites/{site['id']}")
    write("DELETE", "/collections/help")


def governance(write):
    write("PUT", "/masking", {})
    write("POST", "/undo", {"agent": "scout"})
    named = write.team.admin.remember("Acme called.")
    erasure = write("POST", "/erasures", {"entity": "customer/a"})
    write.team.run_jobs()
    write("POST", f"/erasures/{erasure['id']}/review", {"keep": [named["id"]]})


def providers(write, scripted):
    scripted.answer("Hello.")
    write("PUT", "/providers/chat", {"kind": "chat", "base_url": scripted.base_url, "model": "scripted"})
    write("POST", "/providers/chat/test")
    with write.team.transaction():
        Memory.objects.update(analysis=Memory.Analysis.FAILED, status=Memory.Status.ACTIVE)
    write("POST", "/analysis/retry")
    write("PUT", "/usage/cap", {"monthly_tokens": 1_000})
    write("DELETE", "/providers/chat")


def webhooks(write, scripted):
    path = f"/webhooks/{write('POST', '/webhooks', {'url': scripted.url(), 'events': ['job.failed']})['id']}"
    delivery = write("POST", f"{path}/test")
    write("POST", f"{path}/deliveries/{delivery['id']}/resend")
    write("POST", f"{path}/rotate")
    write("PATCH", path, {"enabled": False})
    write("DELETE", path)


@pytest.mark.slow
def test_every_writing_route_leaves_an_event(team, agent, scripted):
    write = Writer(team)

    for area in (agents, memories, sessions, knowledge):
        area(write)
    entities(write, agent)
    governance(write)
    providers(write, scripted)
    webhooks(write, scripted)

    assert sorted(WRITING - write.tried) == [], "Call each of these above, or list it as one that only reads."
    assert verify(actor=team.system).ok


def test_every_route_leaves_an_event_when_it_refuses(team, agent):
    for method, route in sorted(WRITING | ONLY_READ):
        response = agent.send(method, "/" + route.replace("<", "").replace(">", ""), {"no such field": 1})

        assert response.status_code in (400, 403, 415), (method, route)
        [event] = team.events(request_id=response["X-Request-Id"])
        assert (event["actor"], event["outcome"], event["code"]) == ("scout", "denied", response.json()["code"])


def test_a_route_that_leaves_no_event_is_caught(team, monkeypatch):
    monkeypatch.setattr("memory_app.services.saving.record", lambda *_: None)

    with pytest.raises(AssertionError, match="left no event"):
        memories(Writer(team))
