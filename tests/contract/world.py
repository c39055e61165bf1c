"""A tenant that makes each thing when it is first named: `world["memory"]` is a memory's id."""

import secrets
from itertools import count

from memory_app.models import Memory, Pair
from rollbook_core.audit.sealing import seal_tenant
from tests.cast import Team
from tests.loopback import Reply

SPARE = "spare_"
FIELDS = [
    *({"name": kind, "type": kind} for kind in ("text", "number", "boolean", "date", "datetime", "phone", "url")),
    {"name": "email", "type": "email", "unique": True},
    {"name": "choice", "type": "choice", "choices": ["a", "b"]},
    {"name": "reference", "type": "reference"},
    {"name": "tags", "type": "text", "many": True},
]


class World(dict):
    """No other tenant has its names, and only its contents hold `secret`.

    `spare_memory` is another memory, for a request that uses it up. `provider` is a `ScriptedProvider`.
    """

    def __init__(self, provider):
        self.team = Team()
        self.admin = self.team.admin
        self.secret = f"zq{secrets.token_hex(6)}"
        self._provider = provider
        self._numbers = count()
        self["base_url"] = provider.base_url
        self["url"] = provider.script("/page.txt", Reply("Tea is at four.", headers={"Content-Type": "text/plain"}))

    def __missing__(self, name):
        self[name] = getattr(self, f"_make_{name.removeprefix(SPARE)}")()
        return self[name]

    def drop_spares(self):
        for name in [name for name in self if name.startswith(SPARE)]:
            del self[name]

    def _make_name(self):
        return f"n{self.team.name[-8:]}x{next(self._numbers)}"

    def _text(self):
        return f"Tea number {next(self._numbers)} is called {self.secret}."

    def _make_agent(self):
        return self.admin.post("/agents", {"name": self._make_name(), "description": self.secret})["name"]

    def _make_key(self):
        return self.admin.post(f"/agents/{self['agent']}/keys")["id"]

    def _make_narrowed_key(self):
        return self.admin.post("/keys", {"scopes": [self["scope"]], "ttl_seconds": 3_600})["id"]

    def _make_scope(self):
        scope = f"/{self._make_name()}"
        self.admin.remember(self._text(), scope=scope)
        return scope

    def _make_memory(self):
        fields = {"scope": self["scope"], "entities": [self["entity"]], "metadata": {"seats": 3}}
        return self.admin.remember(self._text(), **fields)["id"]

    def _make_category(self):
        return self.admin.remember(self._text(), scope=self["scope"], categories=[self._make_name()])["categories"][0]

    def _make_source(self):
        return self.admin.remember(self._text(), source=self._make_name())["source"]

    def _make_request(self):
        return self.admin.send("POST", "/memories", {"content": self._text()})["X-Request-Id"]

    def _make_pair(self):
        ids = [self.admin.remember(self._text(), scope=self["scope"])["id"] for _ in range(2)]
        with self.team.transaction():
            first, second = Memory.objects.filter(public_id__in=ids).order_by("id")
            return Pair.objects.create(first=first, second=second, kind="conflict", likeness=0.9).public_id

    def _make_rule(self):
        return self.admin.post("/archive-rules", {"scope": f"/{self._make_name()}", "older_than_days": 30})["id"]

    def _make_label(self, root="/"):
        label = self._make_name()
        self.admin.put(
            "/store/items", {"root": root, "namespace": [label], "key": "a", "value": {"text": self._text()}}
        )
        return label

    def _make_inner_label(self):
        return self._make_label(self["scope"])

    def _make_session(self):
        name, messages = self._make_name(), [{"role": "user", "content": self._text()} for _ in range(2)]
        self.admin.post(f"/sessions/{name}/messages?scope={self['scope']}", {"messages": messages})
        return name

    def _make_session_uid(self):
        self.admin.post(f"/sessions/{self['session']}/recall?scope={self['scope']}", {"query": self.secret})
        return self.admin.get(f"/sessions/{self['session']}", scope=self["scope"])["uid"]

    def _make_type(self):
        return self.admin.put(f"/entity-types/{self._make_name()}", {"fields": FIELDS})["name"]

    def _make_record(self):
        body = {"type": self["type"], "key": self._make_name(), "name": self.secret, "attributes": {"text": "tea"}}
        return self.admin.post("/entities", body)["key"]

    def _make_entity(self):
        return f"{self['type']}/{self._make_record()}"

    def _make_proposal(self):
        return self.admin.post(f"/entities/{self['entity']}/proposals", {"attributes": {"text": self._text()}})["id"]

    def _make_collection(self):
        return self.admin.post("/collections", {"name": self._make_name()})["name"]

    def _make_upload(self):
        """A document that waits to be read."""
        body = {"title": self._text(), "text": self._text()}
        return self.admin.post(f"/collections/{self['collection']}/documents", body)["id"]

    def _make_document(self):
        document = self._make_upload()
        self.team.run_jobs()
        return document

    def _make_library(self):
        """A collection with something to find."""
        assert self["document"]
        return self["collection"]

    def _make_failed_document(self):
        body = {"url": self._provider.url("/missing"), "title": self._text()}
        document = self.admin.post(f"/collections/{self._make_collection()}/documents", body)["id"]
        self.team.run_jobs()
        return document

    def _make_site(self):
        body = {"url": self._provider.url("/missing")}
        site = self.admin.post(f"/collections/{self._make_collection()}/sites", body)["id"]
        self.team.run_jobs()
        return site

    def _make_chat(self):
        return self._provider.serve(self.team, "chat", self._make_name(), model=self.secret, default=False)["name"]

    def _make_default_chat(self):
        return self._provider.serve(self.team, "chat", self._make_name())["name"]

    def _make_embedder(self):
        return self._provider.serve(self.team, "embedding", self._make_name(), model=self.secret, default=False)["name"]

    def _make_webhook(self):
        url = self._provider.script(f"/{self.secret}", Reply())
        # A tenant has room for only a few.
        for old in self.admin.all("/webhooks")[10:]:
            if old["id"] not in self.values():
                self.admin.delete(f"/webhooks/{old['id']}")
        return self.admin.post("/webhooks", {"url": url, "events": ["entity.erased"]})["id"]

    def _make_delivery(self):
        return self.admin.post(f"/webhooks/{self['webhook']}/test")["id"]

    def _make_record_id(self):
        return self.admin.get(f"/entities/{self['entity']}")["id"]

    def _make_job(self):
        return self.admin.post("/erasures", {"memories": [self["memory"]], "dry_run": True})["id"]

    def _make_conversation(self):
        path, query = f"/sessions/{self._make_name()}", {"scope": self["scope"]}
        return self.admin.patch(path, {"variables": {"topic": self.secret}}, query=query)["uid"]

    def _make_mention(self):
        return self.admin.remember(f"{self._text()} It is in /erased/{self.team.name}.", scope=self["scope"])["id"]

    def _make_erasure(self):
        assert self["mention"]
        job = self.admin.post("/erasures", {"scope": f"/erased/{self.team.name}"})
        self.team.run_jobs()
        return job["id"]

    def _make_receipt(self):
        return self.admin.post("/memories/recall", {"query": self.secret, "scopes": [self["scope"]]})["receipt"]

    def _make_head(self):
        seal_tenant(self.team.tenant.id)
        return self.admin.get("/audit/verify")["head"]
