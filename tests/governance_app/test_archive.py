import hashlib
import io
import json
import secrets
import zipfile
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.storage import default_storage

from governance_app.archive import exporting, importing, reading
from governance_app.archive.exporting import export_tenant
from governance_app.archive.importing import import_tenant
from knowledge_app.models import DocumentVersion
from memory_app.models import ArchiveRule
from rollbook_core.base.encryption import encrypt
from rollbook_core.base.errors import Conflict, Forbidden, Invalid
from rollbook_core.providers.admin.services import set_monthly_cap
from rollbook_core.providers.models import Provider
from rollbook_core.tenants.actors import system_actor
from rollbook_core.tenants.jobs.models import Ticket
from rollbook_core.tenants.models import ApiKey, Tenant, User
from tests.cast import Api, Team, in_parallel

ODD = "Khách thích trà 客户要求退款 \u2028 \x85 \\u2028 =1+1"


def fill(team):
    agent, other = team.agent("主编"), team.agent("helper")
    team.member("editor")
    for key, email in (("ltd", "a@acme.example"), ("acme", None), ("globex", "g@globex.example")):
        agent.post("/entities", {"type": "customer", "key": key, "name": key, "attributes": {"email": email}})
    agent.post("/entities/customer/ltd/merge", {"into": "customer/acme"})
    other.post("/entities/customer/acme/proposals", {"attributes": {"tier": "gold"}})
    memory = agent.remember("We ship on Mondays.", entities=["customer/acme"], metadata={"n": 1.0, "big": 1e300})
    agent.patch(f"/memories/{memory['id']}", {"content": "We ship on Tuesdays."})
    agent.remember(ODD, private=True, observed_at="0001-01-02T00:00:00Z")
    agent.delete(f"/memories/{agent.remember('Forgotten.')['id']}")
    turns = [
        {"role": "user", "content": "My parcel is late.", "item": {"a": [None]}},
        {"role": "user", "content": "Hi"},
    ]
    agent.post("/sessions/chat/messages", {"messages": turns, "entities": ["customer/acme"]})
    agent.delete("/sessions/chat/messages/last", 200)
    team.admin.post("/collections", {"name": "help"})
    for title, days in (("Refunds", 10), ("Refunds", 12), ("Copy", 10)):
        team.admin.post("/collections/help/documents", {"title": title, "text": f"Refunds take {days} days."})
        team.run_jobs(within=timedelta(hours=1))
    agent.post("/context", {"query": "refunds", "session": "chat"})
    agent.get("/audit", 403)
    set_monthly_cap(actor=team.system, monthly_tokens=1_000)
    with team.transaction():
        ArchiveRule.objects.create(scope="/old", older_than_days=30)
        Provider.objects.create(
            name="chat", kind="chat", base_url="https://models.example/v1", model="m", encrypted_key=encrypt("sk-1")
        )


def exported(team):
    file = io.BytesIO()
    export_tenant(actor=team.system, file=file)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file


def imported(files):
    team = Team.__new__(Team)
    team.name = f"copy-{secrets.token_hex(4)}"
    team.result = import_tenant(file=zipped(files), name=team.name)
    team.admin, team.tenant = Api(team.result.new.api_key), Tenant.objects.get(name=team.name)
    team.system = system_actor(team.tenant)
    return team


def rows(files, name):
    return [json.loads(line) for line in files[f"{name}.jsonl"].decode().splitlines()]


def rewritten(files, name, new_rows):
    """With the manifest put right, as by someone who edits an export on purpose."""
    content = "".join(json.dumps(row) + "\n" for row in new_rows).encode()
    tables = json.loads(files["manifest.json"])["tables"]
    tables[f"{name}.jsonl"] = {"rows": len(new_rows), "sha256": hashlib.sha256(content).hexdigest()}
    return with_manifest(files, tables=tables) | {f"{name}.jsonl": content}


def edited(files, name, /, **values):
    *others, last = rows(files, name)
    return rewritten(files, name, [*others, {key: v for key, v in (last | values).items() if v is not ...}])


def with_manifest(files, **values):
    return files | {"manifest.json": json.dumps(json.loads(files["manifest.json"]) | values)}


def without(files, start):
    return {name: content for name, content in files.items() if not name.startswith(start)}


@pytest.fixture(scope="module")
def source(database):
    team = Team()
    fill(team)
    return team


@pytest.fixture(scope="module")
def files(source):
    return exported(source)


@pytest.mark.slow
def test_export_import_and_export_again_give_equal_content(files, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_ROWS", 2)

    again = exported(imported(files))

    assert without(again, ("manifest", "events")) == without(files, ("manifest", "events"))
    assert again["events.jsonl"].startswith(files["events.jsonl"])
    added = rows(again, "events")[len(rows(files, "events")) :]
    assert [e["action"] for e in added] == ["tenant.imported", "key.created", "login_link.created", "tenant.exported"]
    assert added[0]["target"] == json.loads(files["manifest.json"])["chain"]["head"] != ""
    assert sum(name.startswith("files/") for name in files) == 2
    assert ODD in [memory["content"] for memory in rows(files, "memories")]


def test_an_imported_tenant_answers_as_its_source_does_without_a_worker(source, files):
    copy = imported(files)

    def answers(team):
        memories = team.admin.all("/memories")
        return [
            memories,
            team.admin.get(f"/memories/{memories[0]['id']}/history"),
            team.admin.all("/memories", entity="customer/ltd"),
            team.admin.recall("When do parcels leave?"),
            team.admin.get("/entities/customer/ltd"),
            team.admin.post("/entities/search", {"type": "customer", "filter": {"email": "a@acme.example"}})["results"],
            team.admin.all("/proposals"),
            [hit["content"] for hit in team.admin.post("/knowledge/search", {"query": "refund"})["results"]],
            team.admin.post("/sessions/chat/recall", {"query": "late"}, query={"scope": "/agent/主编"})["results"][0][
                "id"
            ],
            team.admin.get(f"/receipts/{rows(files, 'receipts')[0]['id']}"),
        ]

    assert copy.result.embedded
    assert not Ticket.objects.filter(tenant=copy.tenant).exists()
    assert all(answers(copy))
    assert answers(copy) == answers(source)
    verdict = copy.admin.get("/audit/verify")
    assert (verdict["ok"], verdict["unsealed"]) == (True, 0)
    repeat = {"content": "we ship on tuesdays.", "scope": "/agent/主编", "entities": ["customer/acme"]}
    copy.admin.post("/memories", repeat | {"metadata": rows(files, "memories")[0]["metadata"]}, 200)
    taken = {"type": "customer", "name": "x", "attributes": {"email": "g@globex.example"}}
    copy.admin.post("/entities", taken, 409)
    refunds, same_text = (document["id"] for document in rows(files, "documents"))
    copy.admin.delete(f"/documents/{refunds}")
    assert (
        b"".join(copy.admin.send("GET", f"/documents/{same_text}/file").streaming_content) == b"Refunds take 10 days."
    )


def test_an_export_holds_no_secret_and_is_not_for_agents(source, files):
    with source.transaction():
        keys = [part for key in ApiKey.objects.filter(tenant=source.tenant) for part in (key.digest, key.lookup)]
        hidden = [*keys, Provider.objects.get().encrypted_key, "sk-1", source.member("owner").user.password]

    assert [secret for secret in [*hidden, *settings.AUDIT_KEYS] if secret in str(files)] == []
    assert json.loads(files["manifest.json"])["providers_with_keys"] == ["chat"]
    with pytest.raises(Forbidden):
        export_tenant(actor=source.admin.actor, file=io.BytesIO())


def test_an_export_is_one_snapshot_of_one_tenant(team, agent, source, monkeypatch):
    write_table = exporting._write_table

    def beside_a_writer(archive, actor, table):
        if table.name == "memory_versions":
            in_parallel(agent.remember, ["too late"])
        return write_table(archive, actor, table)

    agent.remember("in time")
    monkeypatch.setattr(exporting, "_write_table", beside_a_writer)

    files = exported(team)

    assert [len(rows(files, name)) for name in ("memories", "memory_versions", "members")] == [1, 1, 1]


def test_store_items_keep_their_value_their_lifetime_and_their_absence_from_the_index(team):
    for key, index in (("found", None), ("hidden", False)):
        item = {"namespace": ["notes"], "key": key, "value": {"text": "green tea"}, "index": index, "ttl": 1.5}
        team.admin.put("/store/items", item)
    files = exported(team)

    copy = imported(files)

    assert rows(exported(copy), "memories") == rows(files, "memories")
    assert [memory["ttl"] for memory in rows(files, "memories")] == [90, 90]
    assert len(copy.admin.recall("green tea")) == 1


def test_work_under_way_goes_on_after_an_import(team, agent):
    team.admin.post("/collections", {"name": "help"})
    document = team.admin.post("/collections/help/documents", {"title": "Refunds", "text": "Refunds take 10 days."})
    turns = [{"role": "user", "content": "My account number is 5501, and I live in Hanoi."}]
    agent.post("/sessions/chat/messages", {"messages": turns})
    agent.post("/sessions/chat/close")

    copy = imported(exported(team))
    copy.run_jobs()

    assert copy.admin.get(f"/documents/{document['id']}")["status"] == "ready"
    assert [memory["author"] for memory in copy.admin.all("/memories")] == ["scout"]


def test_a_lost_original_and_a_broken_chain_are_reported_and_stop_nothing(team, settings):
    team.admin.post("/collections", {"name": "help"})
    document = team.admin.post("/collections/help/documents", {"title": "Refunds", "text": "Refunds take 10 days."})
    team.run_jobs()
    with team.transaction():
        version = DocumentVersion.objects.get()
    default_storage.delete(version.stored_as)
    settings.AUDIT_KEYS = ["another"]

    copy = imported(exported(team))

    assert copy.result.manifest.missing_files == [version.sha256]
    assert copy.admin.get(f"/documents/{document['id']}/file", 404)["code"] == "file_missing"
    assert copy.events(action="tenant.imported")[0]["changed"] == ["broken_chain"]


def test_an_older_or_repacked_export_without_an_admin_agent_is_taken(files):
    agents = [agent | {"admin": False} for agent in rows(files, "agents")]
    older = edited(rewritten(files, "agents", agents), "memories", compared=...)

    copy = imported({f"export/{name}": content for name, content in older.items()})

    assert copy.admin.get("/me")["name"] == "admin-2"


BAD = {
    "has no manifest.json": lambda files: without(files, "manifest"),
    "not a Rollbook export": lambda files: with_manifest(files, format="other"),
    "format version 2": lambda files: with_manifest(files, version=2),
    "chain.head": lambda files: with_manifest(files, chain={"ok": True, "head": "Lan", "unsealed": 0}),
    "does not know pets.jsonl": lambda files: rewritten(files, "pets", []),
    "does not list identities.jsonl": lambda files: with_manifest(files, tables={}),
    "has no chunks.jsonl": lambda files: without(files, "chunks"),
    "has no files/": lambda files: without(files, "files/"),
    "events.jsonl does not match": lambda files: files | {"events.jsonl": files["events.jsonl"][:-9]},
    "line 1 is not a JSON object": lambda files: rewritten(files, "memories", [[]]),
    "line 3: `importance` must be a finite": lambda files: edited(files, "memories", importance=float("nan")),
    "`content` must be text": lambda files: edited(files, "memories", content="a\0b"),
    "`content` is missing": lambda files: edited(files, "memories", content=...),
    "`status` must be one of": lambda files: edited(files, "memories", status="gone"),
    "`observed_at` must be an RFC": lambda files: edited(files, "memories", observed_at="01/02/2024"),
    "`version` is out of range": lambda files: edited(files, "memories", version=2**40),
    "`colour` is no column": lambda files: edited(files, "memories", colour="red"),
    "names 'nobody'": lambda files: edited(files, "memories", author="nobody"),
    "names 'mem_x'": lambda files: edited(files, "memories", superseded_by="mem_x"),
    "empty segment": lambda files: edited(files, "memories", scope="/a/../b"),
    "memories.jsonl, lines 1 to 3: the database": lambda files: edited(files, "memories", metadata={"a": "\0"}),
    "duplicate key": lambda files: rewritten(files, "events", rows(files, "events") * 2),
    "agents.jsonl, lines": lambda files: edited(files, "agents", scopes=["/a"]),
    "of another document": lambda files: edited(files, "documents", served=rows(files, "documents")[0]["served"]),
    "Indexing: a value does not fit": lambda files: edited(files, "entities", attributes={"unknown": 1}),
    "has no owner": lambda files: rewritten(files, "members", []),
}


def leftovers():
    return Tenant._base_manager.count(), User.objects.count(), sorted(settings.MEDIA_ROOT.rglob("*"))


@pytest.mark.slow
@pytest.mark.parametrize("cause", BAD)
def test_a_bad_export_is_refused_with_its_cause_and_leaves_nothing(files, cause):
    before = leftovers()

    with pytest.raises(Invalid, match=cause):
        imported(BAD[cause](files))

    assert leftovers() == before


def test_a_cut_off_zip_and_a_taken_name_are_refused(files):
    with pytest.raises(Invalid, match="cut short"):
        import_tenant(file=io.BytesIO(zipped(files).getvalue()[:-100]))
    with pytest.raises(Conflict, match="exists already"):
        import_tenant(file=zipped(files))


def test_nobody_sees_a_tenant_while_it_is_imported_and_an_interruption_leaves_nothing(source, files, monkeypatch):
    owner = source.signed_in("owner")
    before, names = leftovers(), set(Tenant.objects.values_list("name"))

    def interrupt(actor):
        assert set(Tenant.objects.values_list("name")) == names
        assert b"importing" not in owner.get(f"/t/{source.name}/memories").content
        raise KeyboardInterrupt

    monkeypatch.setattr(importing, "rebuild_index", interrupt)
    with pytest.raises(KeyboardInterrupt):
        imported(files)

    assert leftovers() == before
