"""The cast of every test: a fresh tenant, and agents and members who use it as callers do."""

import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connection
from django.test import Client
from django.utils import timezone

from rollbook_core.api.authentication import identify
from rollbook_core.tenants.actors import member_actor, system_actor
from rollbook_core.tenants.jobs.models import Ticket
from rollbook_core.tenants.jobs.runner import run_job
from rollbook_core.tenants.models import Member, Role, Tenant
from team_app.services import add_member, create_tenant


class Api:
    """An agent's view of the REST API. Each method checks the status that it expects, and returns the JSON."""

    def __init__(self, key):
        self.key = key

    @property
    def actor(self):
        return identify(self.key, "req_test").actor

    def send(self, method, path, body=None, *, query=None, headers=None):
        """The whole response, whatever its status. Bytes are sent as they are."""
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.key}", **(headers or {})}
        url = path if path.startswith("http") else f"/api/v1{path}"
        return Client().generic(method, url, data, "application/json", headers=headers, query_params=query)

    def get(self, path, expect=200, /, **query):
        return checked(self.send("GET", path, query=query), expect)

    def post(self, path, body=None, expect=(200, 201, 202), **options):
        return checked(self.send("POST", path, body, **options), expect)

    def put(self, path, body, expect=(200, 201, 204), **options):
        return checked(self.send("PUT", path, body, **options), expect)

    def patch(self, path, body, expect=200, **options):
        return checked(self.send("PATCH", path, body, **options), expect)

    def delete(self, path, expect=204, **options):
        return checked(self.send("DELETE", path, **options), expect)

    def upload(self, path, form, expect=202, headers=None):
        response = Client().post(f"/api/v1{path}", form, headers={"X-Api-Key": self.key, **(headers or {})})
        return checked(response, expect)

    def all(self, path, /, **query):
        """Every result of a list, following `next`."""
        page = self.get(path, **query)
        return page["results"] + (self.all(page["next"]) if page["next"] else [])

    def remember(self, content, **fields):
        return self.post("/memories", {"content": content, **fields})

    def recall(self, query, **options):
        """The contents that a recall serves, best first."""
        return [hit["content"] for hit in self.post("/memories/recall", {"query": query, **options})["results"]]


def checked(response, expect):
    assert response.status_code in (expect if isinstance(expect, tuple) else (expect,)), response.content
    return json.loads(response.content) if response.content else None


class Team:
    """A tenant of one test's own. Tests share a database and really commit; only tenancy keeps them apart."""

    def __init__(self):
        self.name = f"team-{secrets.token_hex(4)}"
        created = create_tenant(name=self.name, email=f"owner@{self.name}.example")
        self.login_url = created.login_url
        self.admin = Api(created.api_key)
        self.tenant = Tenant.objects.get(name=self.name)
        self.system = system_actor(self.tenant)

    def transaction(self):
        return self.system.transaction()

    def agent(self, name, *, write=None, read=None, **settings):
        """A new agent. With neither `write` nor `read` (lists of scopes), it has the default grants."""
        if write is not None or read is not None:
            settings["scopes"] = [{"path": path, "access": "write"} for path in write or []]
            settings["scopes"] += [{"path": path, "access": "read"} for path in read or []]
        return Api(self.admin.post("/agents", {"name": name, **settings}, 201)["api_key"])

    def member(self, role):
        """The member `<role>@<tenant>.example`, added if need be."""
        email = f"{role}@{self.name}.example"
        with self.transaction():
            found = Member.objects.filter(tenant=self.tenant, user__email=email).select_related("user", "identity")
            return found.first() or add_member(actor=self.system, email=email, role=Role(role))

    def member_actor(self, role):
        return member_actor(self.tenant, self.member(role), "req_test")

    def signed_in(self, role):
        """A Django test client with that member's session."""
        client = Client()
        client.force_login(self.member(role).user)
        return client

    def events(self, **query):
        return self.admin.all("/audit", **query)

    def run_jobs(self, *, within=timedelta()):
        """Do a worker's job until nothing is due. `within` first brings forward what is due that soon."""
        tickets = Ticket.objects.filter(tenant=self.tenant).order_by("due_at", "id")
        tickets.filter(due_at__lte=timezone.now() + within).update(due_at=timezone.now())
        while ticket := tickets.filter(due_at__lte=timezone.now()).first():
            run_job(ticket.tenant_id, ticket.job_id)


def in_parallel(function, items):
    """Call `function` on each item from a thread, and so a database connection, of its own."""

    def call(item):
        try:
            return function(item)
        finally:
            connection.close()

    items = list(items)
    with ThreadPoolExecutor(min(len(items), 20)) as pool:
        return list(pool.map(call, items))
