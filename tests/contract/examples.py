"""A request that succeeds, for every API route. Each `{name}` is a thing of a `World`.

Name a thing in every field that can refer to one: the tests put another tenant's things there, one at a time.
"""

import re
from dataclasses import dataclass, field

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import resolve

NAME = re.compile(r"{(\w+)}")
TABLE = b"who,code,text\nLan,lan,tea\n"


@dataclass(frozen=True)
class Example:
    method: str
    path: str
    query: dict = field(default_factory=dict)
    body: dict | None = None
    needs: str = ""
    """A thing that must exist, though the request does not name it."""

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def route(self):
        """As the schema spells it."""
        return re.sub("<(.*?)>", r"{\1}", "/" + resolve(f"/api/v1{self.path}").route)

    @property
    def is_form(self):
        return "file" in (self.body or {})

    @property
    def names(self):
        """One for each place where a thing is named, in the order in which `filled` asks."""
        names = []
        self.filled(lambda name: names.append(name) or name)
        return names

    def filled(self, thing):
        if self.needs:
            thing(self.needs)
        return Example(self.method, *(_filled(part, thing) for part in (self.path, self.query, self.body)))

    def send(self, api):
        if not self.is_form:
            return api.send(self.method, self.path, self.body, query=self.query)
        form = self.body | {"file": SimpleUploadedFile("people.csv", self.body["file"])}
        return Client().post(f"/api/v1{self.path}", form, headers={"X-Api-Key": api.key})


def _filled(value, thing):
    if isinstance(value, dict):
        return {key: _filled(inner, thing) for key, inner in value.items()}
    if isinstance(value, list):
        return [_filled(inner, thing) for inner in value]
    return NAME.sub(lambda found: thing(found[1]), value) if isinstance(value, str) else value


def inputs_of(operation, schema):
    """The part of an `Example`, the name and the shape of each field that an operation of the schema takes."""
    for each in operation.get("parameters", []):
        if each["in"] == "query":
            yield "query", each["name"], each["schema"]
    if "requestBody" in operation:
        reference = next(iter(operation["requestBody"]["content"].values()))["schema"]["$ref"]
        for name, shape in schema["components"]["schemas"][reference.rpartition("/")[2]]["properties"].items():
            yield "body", name, shape


def get(path, /, **query):
    return Example("GET", path, query)


def _writing(method):
    return lambda path, query=None, /, **body: Example(method, path, query or {}, body or None)


post, put, patch, delete = map(_writing, ("POST", "PUT", "PATCH", "DELETE"))

THEN = "2020-01-01T00:00:00Z"
GRANTS = {
    "scopes": [{"path": "{scope}", "access": "write"}],
    "entity_types": [{"type": "{type}", "access": "write"}],
    "collections": ["{collection}"],
}
FILTER = {"seats": {"$gte": 1, "$in": [3]}, "tier": {"$ne": "gold"}}
MEMORY = {"scope": "{scope}", "entities": ["{entity}"], "categories": ["{category}"], "metadata": {"seats": 3}}
RULE = {"scope": "{scope}", "older_than_days": 900, "max_importance": 0.1}
HERE = {"scope": "{scope}"}
ITEM = {"root": "/", "namespace": ["{spare_label}"], "key": "a"}
RECORD, SPARE_RECORD = "/entities/{type}/{record}", "/entities/{type}/{spare_record}"
VALUES = {"text": "a", "number": 1, "boolean": True, "date": "2020-01-01", "datetime": THEN, "choice": "a"}
VALUES |= {"phone": "+84901234567", "url": "tea.example", "reference": "{entity}"}
EDIT = {"attributes": VALUES, "append": {"tags": ["a"], "aliases": ["b"]}, "remove": {"tags": ["c"]}}
SELECTION = {"type": "{type}", "owner": "{agent}", "filter": '{"number": {"$gt": 0}}', "since": THEN}
FIELD = {"name": "boss", "type": "reference", "target": "{type}", "owner": "{agent}"}

EXAMPLES = [
    get("/me"),
    get("/agents"),
    post("/agents", name="{spare_name}", **GRANTS),
    get("/agents/{agent}"),
    patch("/agents/{agent}", **GRANTS),
    delete("/agents/{spare_agent}"),
    post("/agents/{agent}/keys", expires_at="2999-01-01T00:00:00Z"),
    post("/agents/{agent}/keys/{spare_key}/rotate", overlap_seconds=1),
    delete("/agents/{agent}/keys/{spare_key}"),
    post("/keys", entities=["{entity}"], ttl_seconds=60, **GRANTS),
    delete("/keys/{spare_narrowed_key}"),
    # Memories
    post("/memories", content="Tea.", root="{scope}", observed_at=THEN, **MEMORY),
    post("/memories/batch", memories=[{"content": "Coffee.", "thread": "a", "speaker": "Lan", **MEMORY}]),
    post("/memories", content="Cocoa.", scope="{scope}", fact="drink", supersedes=["{spare_memory}"]),
    get("/memories", scope="{scope}", entity="{entity}", author="{agent}", category="{category}"),
    get("/memories", scope="{scope}", limit=1),
    get("/memories/{memory}"),
    patch("/memories/{memory}", importance=0.7, **MEMORY),
    get("/memories/{memory}/history"),
    post("/memories/{memory}/restore", version=1),
    post("/memories/{spare_memory}/outdated", by="{memory}", outdated=False),
    delete("/memories/{spare_memory}"),
    post("/memories/recall", query="tea", scopes=["{scope}"], weights={"recency": 1}, explain=True),
    post("/memories/recall", query="tea", entities=["{entity}"], categories=["{category}"], filter=FILTER),
    post("/memories/forget", ids=["{spare_memory}"], scope="{scope}", filter=FILTER),
    post("/memories/forget", categories=["{category}"], older_than=THEN),
    post("/memories/extract", text="Lan lives in Huế.", scope="{scope}", entities=["{entity}"], store=True),
    get("/scopes", path="{scope}", depth=2),
    get("/analysis"),
    post("/pairs/{spare_pair}/settle", choice="merge", content="Both teas.", older_version=1),
    get("/pairs", scope="{scope}", settled="true"),
    post("/archive-rules", **RULE | {"scope": "{spare_scope}"}),
    post("/archive-rules/preview", **RULE),
    get("/archive-rules/{rule}"),
    get("/archive-rules"),
    patch("/archive-rules/{rule}", **RULE),
    delete("/archive-rules/{spare_rule}"),
    # The store
    put("/store/items", **ITEM | {"root": "{scope}"}, value={"a": {"b": [1]}}, index=["a.b[0]"], ttl=5),
    get("/store/items", namespace="{label}", key="a"),
    get("/store/items", namespace="{inner_label}", key="a", root="{scope}"),
    post("/store/items/search", namespace_prefix=["{label}"], query="tea", filter={"text": {"$gt": "a"}}),
    post("/store/items/search", root="{scope}"),
    post("/store/namespaces", prefix=["{label}"], suffix=["{label}"], max_depth=2),
    post("/store/namespaces", root="{scope}"),
    delete("/store/items", **ITEM),
    delete("/store/items", **ITEM | {"root": "{scope}"}),
    # Sessions
    post("/sessions/{session}/messages", HERE, messages=[{"role": "user", "content": "Hi", "item": [1]}]),
    post("/sessions/{spare_name}/messages", HERE, messages=[{"role": "user", "content": "Hi"}], entities=["{entity}"]),
    patch("/sessions/{session}", HERE, variables={"a": 1}, ttl_seconds=600),
    patch("/sessions/{spare_name}", HERE, variables={"a": 1}, entities=["{entity}"]),
    get("/sessions", **HERE),
    *(get(f"/sessions/{{session}}{part}", **HERE) for part in ("", "/history", "/messages")),
    post("/sessions/{session}/recall", HERE, query="tea"),
    delete("/sessions/{spare_session}/messages/last", HERE),
    post("/sessions/{spare_session}/close", HERE),
    delete("/sessions/{spare_session}", HERE),
    # Entities
    get("/entity-types"),
    get("/entity-types/{type}"),
    put("/entity-types/{spare_type}", fields=[FIELD], default_owner="{agent}", archive_after_days=9),
    delete("/entity-types/{spare_type}"),
    post("/entities", type="{type}", key="{spare_name}", name="Lan", aliases=["L"], attributes=VALUES),
    get(RECORD, as_of="2999-01-01T00:00:00Z"),
    patch(RECORD, **EDIT),
    put(RECORD, **EDIT),
    put("/entities/{type}/{spare_name}", name="Lan"),
    post(f"{SPARE_RECORD}/proposals", **EDIT),
    *(get(f"{RECORD}/{part}") for part in ("history", "related", "duplicates")),
    post(f"{RECORD}/revert", version=1),
    post(f"{SPARE_RECORD}/distinct", other="{entity}"),
    post(f"{SPARE_RECORD}/merge", into="{entity}"),
    post(f"{SPARE_RECORD}/transfer", owner="{agent}"),
    get("/entities", sort="number", **SELECTION),
    get("/entities", limit=1),
    get("/entities/export", **SELECTION),
    get("/entities/duplicates", type="{type}"),
    post("/entities/search", query="tea", type="{type}", owner="{agent}", filter={"number": {"$in": [1]}}),
    post("/entities/search", query="tea"),
    post("/entities/transfer", **{"from": "{agent}"}, to="{spare_agent}", type="{type}"),
    post("/entities/import", file=TABLE, type="{type}", owner="{agent}", name_column="who", mapping='{"code": null}'),
    post("/entities/import", file=TABLE, type="{type}", name_column="who", decisions='{"2": "{entity}"}'),
    get("/proposals/{proposal}"),
    get("/proposals", entity="{entity}"),
    get("/proposals", owner="{agent}", proposer="{agent}"),
    post("/proposals/{spare_proposal}/accept", force=True),
    *(post(f"/proposals/{{spare_proposal}}/{step}", reason="No") for step in ("reject", "withdraw")),
    # Knowledge
    get("/collections"),
    post("/collections", name="{spare_name}", embedder="{embedder}"),
    get("/collections/{collection}"),
    patch("/collections/{spare_collection}", name="{spare_name}", embedder="{embedder}"),
    delete("/collections/{spare_collection}"),
    get("/collections/{library}/documents"),
    *(get(f"/documents/{{document}}{part}") for part in ("", "/chunks", "/file", "/history")),
    post("/knowledge/search", query="tea", collections=["{library}"], min_relevance=0, explain=True),
    post("/documents/{spare_failed_document}/retry"),
    post("/documents/{spare_document}/reread"),
    post("/documents/{spare_upload}/replace", file=TABLE),
    patch("/documents/{spare_upload}", title="{spare_name}"),
    post("/knowledge/reread", collection="{spare_collection}"),
    get("/collections/{collection}/sites"),
    post("/collections/{spare_collection}/sites", url="{url}"),
    get("/sites/{site}"),
    post("/sites/{spare_site}/refresh"),
    delete("/sites/{spare_site}"),
    post(
        "/context",
        query="tea",
        session="{session}",
        session_scope="{scope}",
        entities=["{entity}"],
        scopes=["{scope}"],
        collections=["{library}"],
    ),
    post(
        "/turns",
        session="{spare_name}",
        about="{entity}",
        messages=[{"role": "user", "content": "Hi"}],
        scope="{scope}",
        scopes=["{scope}"],
        collections=["{library}"],
    ),
    get("/context/settings"),
    put("/context/settings", tokenizer="safe"),
    post("/collections/{collection}/documents", title="Tea", text="Tea is at four."),
    post("/collections/{collection}/documents", url="{url}"),
    post("/collections/{collection}/documents", file=TABLE),
    delete("/documents/{spare_upload}"),
    # Providers
    put("/providers/{spare_chat}", kind="chat", base_url="{base_url}", model="other", api_key="sk-1", default=False),
    get("/providers/{chat}"),
    get("/providers"),
    post("/providers/{chat}/test"),
    delete("/providers/{spare_chat}"),
    Example("POST", "/analysis/retry", needs="default_chat"),
    get("/usage", month="2020-01"),
    put("/usage/cap", monthly_tokens=1_000_000),
    post(
        "/store/batch",
        gets=[{"namespace": ["{label}"], "key": "a"}],
        searches=[{"namespace_prefix": ["{label}"]}],
        listings=[{"root": "{scope}"}],
        puts=[{"namespace": ["{spare_label}"], "key": "a", "value": {"text": "Tea"}}],
    ),
    # Webhooks
    post("/webhooks", url="{url}", events=["job.failed"]),
    get("/webhooks"),
    get("/webhooks/{webhook}"),
    Example("PATCH", "/webhooks/{webhook}", body={"url": "{url}"}),
    post("/webhooks/{webhook}/rotate"),
    post("/webhooks/{webhook}/test"),
    get("/webhooks/{webhook}/deliveries"),
    post("/webhooks/{webhook}/deliveries/{delivery}/resend"),
    delete("/webhooks/{spare_webhook}"),
    get("/entities/{record_id}"),
    # Governance
    get("/audit", target="{memory}"),
    get("/audit", request_id="{request}"),
    get("/audit", actor="{agent}", action="memory", since=THEN),
    get("/audit/verify", head="{head}"),
    get("/receipts/{receipt}"),
    get("/receipts", item="{memory}"),
    get("/receipts", session="{session_uid}"),
    get("/receipts", actor="{agent}"),
    get("/jobs/{job}"),
    post("/undo", agent="{spare_agent}", since=THEN),
    post("/undo", source="{source}"),
    post("/undo", agent="{spare_agent}", items=["{spare_memory}"], force=True),
    post("/undo", request_id="{request}"),
    get("/masking"),
    put("/masking", kinds=["iban"]),
    post("/erasures", entity="{spare_entity}"),
    post("/erasures", sessions=["{spare_conversation}"]),
    get("/erasures/{erasure}/review"),
    post("/erasures/{erasure}/review", keep=["{mention}"]),
    post("/erasures/{erasure}/review", strike=["{mention}"]),
    post("/erasures/{erasure}/review", erase=["{mention}"]),
    get(f"{RECORD}/export", format="json"),
    post("/erasures", scope="{spare_scope}"),
    post("/erasures", memories=["{spare_memory}"], documents=["{spare_upload}"]),
]
