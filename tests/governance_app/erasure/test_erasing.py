import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile

from entities_app.services.importing import stage_upload
from rollbook_core.audit.sealing import seal_tenant
from rollbook_core.search.models import Entry, Posting, Vector
from rollbook_core.search.postings import ITEM_SHIFT
from rollbook_core.tenants.jobs.models import Job
from tests.cast import Api
from tests.entities_app.records import create, define
from tests.governance_app.erasure.dump import holders
from tests.governance_app.erasure.subjects import Customer, marker, once, say
from tests.governance_app.jobs import erase, finished, undo

SHARED = {"scope": "/shared"}


def contents(api, **query):
    return sorted(memory["content"] for memory in api.all("/memories", **query))


def mentioned(result):
    return {(each["kind"], each["id"], each["why"]) for each in result["mentions"]}


@pytest.mark.slow
def test_an_erased_customers_marker_word_is_in_no_table_and_no_stored_file(team, agent, rival, scripted):
    lan, secret = Customer(), marker()
    word, attributes = lan.word, {"email": f"{lan.word}@example.com", "company": f"{secret} Ltd"}
    body = {"type": "customer", "name": lan.name, "key": word, "attributes": attributes}
    agent.post("/entities", body, headers=once())
    agent.patch(lan.path, {"attributes": {"tier": secret}, "reason": f"{word} asked"})
    create(agent, f"L. {word}", key="twin", tags=[secret])
    agent.remember(f"The twin record says {secret}", entities=["customer/twin"])
    agent.post("/entities/customer/twin/merge", {"into": lan.reference})
    rival.post(f"{lan.path}/proposals", {"attributes": {"tier": f"{secret} plus"}}, headers=once())
    create(agent, "Minh")
    agent.remember("Minh likes tea", entities=["customer/minh"])
    agent.post("/memories", {"content": f"{secret} is allergic to nuts", **lan.about}, headers=once())
    agent.remember(f"{secret} is allergic to all nuts", **lan.about)
    agent.remember(f"Minh and {secret} are married", entities=[lan.reference, "customer/minh"])
    agent.remember(f"A private note on {secret}", private=True, entities=[lan.reference], scope=f"/shared/{word}")
    agent.delete(f"/memories/{agent.remember(f'A forgotten {secret}', **lan.about)['id']}")
    unlinked = agent.remember(f"Once about {secret}", **lan.about)
    agent.patch(f"/memories/{unlinked['id']}", {"content": "Now about nobody", "entities": []})
    agent.recall(f"what about {secret}", entities=[lan.reference])
    rival.recall(f"is there anything on lan {word.upper()}?", scopes=["/agent/rival"])
    agent.post("/entities/search", {"query": secret})
    file = f"name,email,phone\n{lan.name},{word}@example.com,{secret}\n".encode()
    team.admin.upload("/entities/import", {"file": SimpleUploadedFile(f"{word}.csv", file), "type": "customer"})
    stage_upload(actor=team.admin.actor, file=ContentFile(file, "waiting.csv"))
    undo(team, source=f"call with {lan.name}", dry_run=True)
    scripted.serve(team, "chat")
    scripted.answer(f"They spoke of {secret}.")
    turns = [f"Turn {number} is about {secret}." for number in range(21)]
    say(agent, f"call-{secret}", *turns, entities=[lan.reference], headers=once())
    agent.patch(f"/sessions/call-{secret}", {"variables": {"topic": secret}}, query=SHARED)
    agent.post("/context", {"query": f"{secret}?", "session": f"call-{secret}", "session_scope": "/shared"})
    team.run_jobs()
    seal_tenant(team.tenant.id)
    assert holders(word) | holders(secret) >= {
        *(f"entities_app_{name}" for name in ("entity", "entityversion", "entityvalue", "proposal")),
        *(f"memory_app_{name}" for name in ("memory", "memoryversion", "session", "sessionversion", "message")),
        *("audit_receipt", "api_reply", "jobs_job", "search_partition", "files/imports"),
    }

    preview = erase(team, entity=lan.reference, dry_run=True)
    assert agent.get(lan.path)["name"] == lan.name
    result = erase(team, entity="customer/twin", reason=f"{lan.name} asked for it")

    assert holders(word) | holders(secret) == set()
    assert (result["erased"], result["mentions"]) == (preview["erased"], [])
    counted = {kind: result["erased"][kind] for kind in ("entity", "memory", "session", "message", "summary", "upload")}
    assert counted == {"entity": 2, "memory": 7, "session": 1, "message": 21, "summary": 1, "upload": 1}
    assert (contents(agent), agent.recall("tea")) == (["Minh likes tea"], ["Minh likes tea"])
    with team.transaction():
        assert Entry.objects.count() == Vector.objects.count() == 2
        assert {each.holder >> ITEM_SHIFT for each in Posting.objects.all()} == {e.item for e in Entry.objects.all()}
    assert len(team.events(action="memory.erased")) == 7
    seal_tenant(team.tenant.id)
    verdict = team.admin.get("/audit/verify")
    assert (verdict["ok"], verdict["unsealed"]) == (True, 0)


def test_a_scope_goes_with_what_was_ever_in_it_and_its_neighbours_stay(team, agent):
    word = marker()
    scope = f"/shared/{word}/1"
    team.admin.post("/memories", {"content": "Deep", "scope": f"{scope}/a"}, headers=once())
    moved = agent.remember("Moved out", scope=scope)
    agent.patch(f"/memories/{moved['id']}", SHARED)
    say(agent, "call", "Hello", scope=scope)
    agent.put("/store/items", {"namespace": ["shared", word, "1"], "key": "profile", "value": {}})
    team.admin.post("/archive-rules", {"scope": scope, "older_than_days": 9})
    erase(team, scope=scope, dry_run=True)
    result = erase(team, scope=f"{scope}/")
    assert (holders(word), contents(agent)) == (set(), [])
    assert [result["erased"][kind] for kind in ("memory", "session", "archive_rule", "job")] == [3, 1, 1, 1]
    for number in (1, 10):
        agent.remember(f"Customer {number}", scope=f"/shared/customer/{number}")
    assert (erase(team, scope="/shared/customer/1")["mentions"], contents(agent)) == ([], ["Customer 10"])


@pytest.mark.slow
def test_a_document_goes_with_its_versions_files_and_the_queries_that_found_it(team, library):
    word = marker()
    library.add(f"{word} contract", f"The fee for {word} is ten.")
    document = library.settled(
        library.send_file("f.txt", f"Now {word} pays 12.".encode(), 202, once(), title=f"{word} contract")
    )
    kept = library.add("Handbook", "Bins hold bolts.")
    assert library.find(f"{word} pays")
    erased = erase(team, documents=[document["id"]])["erased"]
    assert (holders(word), erased["file"], erased["document_version"], erased["receipt_query"]) == (set(), 2, 2, 1)
    assert library.contents(kept) == ["Bins hold bolts."]


@pytest.mark.parametrize("side", [0, 1])
def test_both_sides_of_a_merge_go_whichever_is_named(team, agent, judge, side):
    word = marker()
    texts = [f"{word} likes green tea", f"{word} likes green tea with honey"]
    judge.says(texts[1], action="merge", other=texts[0], merged=texts[1])
    ids = [agent.remember(text)["id"] for text in texts]
    team.run_jobs()
    assert (erase(team, memories=[ids[side]])["erased"]["memory"], holders(word)) == (2, set())


def test_a_memory_that_an_erased_one_superseded_stays_without_the_link(team, agent, judge):
    judge.says("Hates tea", action="supersede", other="Likes tea")
    likes, hates = agent.remember("Likes tea"), agent.remember("Hates tea")
    team.run_jobs()
    erase(team, memories=[hates["id"]])
    history = agent.all(f"/memories/{likes['id']}/history")
    assert [(each["status"], each["superseded_by"]) for each in history] == [("active", None), ("superseded", None)]


def test_proposals_read_from_an_erased_memory_go_and_accepted_values_are_listed(team, agent, rival, judge):
    word, acme = marker(), create(agent, "Acme")
    facts = [
        {"entity": "customer/acme", "field": field, "value": value}
        for field, value in (("tier", "gold"), ("company", word))
    ]
    judge.says(f"Gold, at {word}", facts=facts)
    memory = rival.remember(f"Gold, at {word}", entities=["customer/acme"])
    team.run_jobs()
    (gold,) = [each for each in agent.all("/proposals") if word not in str(each)]
    agent.post(f"/proposals/{gold['id']}/accept")
    result = erase(team, memories=[memory["id"]])
    assert (holders(word), mentioned(result)) == (set(), {("entity", acme["id"], "derived")})


def test_the_session_that_an_erased_memory_came_from_is_listed(team, agent):
    say(agent, "call", "My passport number is B1234567.")
    (promoted,) = finished(team, agent.post("/sessions/call/close", query=SHARED))["memories"]
    assert [(each["kind"], each["why"]) for each in erase(team, memories=[promoted])["mentions"]] == [
        ("session", "source")
    ]


def test_other_records_lose_their_references_to_it(team, agent, rival):
    lan = Customer().created_by(agent)
    create(agent, "Minh")
    define(team, "order", buyer={"type": "reference", "required": True}, seen_by={"type": "reference", "many": True})
    create(agent, "5501", "order", buyer=lan.reference, seen_by=[lan.reference, "customer/minh"])
    rival.post("/entities/order/5501/proposals", {"remove": {"seen_by": [lan.reference]}}, headers=once())
    erased = erase(team, entity=lan.reference)["erased"]
    assert (erased["reference"], erased["proposal"], holders(lan.word)) == (1, 1, set())
    assert agent.get("/entities/order/5501")["attributes"] == {"seen_by": ["customer/minh"]}
    assert len(agent.all("/entities/order/5501/history")) == 2


def test_its_values_leave_the_history_of_a_record_that_it_was_once_merged_into(team, agent):
    lan = Customer()
    lan.created_by(agent, company=f"{lan.word} Ltd", tags=[lan.word, "b2b"])
    minh = create(agent, "Minh", tags=["b2b"])
    agent.post(f"{lan.path}/merge", {"into": "customer/minh"})
    agent.post(f"{lan.path}/revert", {"version": 1})
    result = erase(team, entity=lan.reference)
    assert (mentioned(result), holders(lan.word)) == ({("entity", minh["id"], "merged")}, set())
    assert [each["attributes"] for each in agent.all("/entities/customer/minh/history")] == [{"tags": ["b2b"]}] * 3


def test_what_merely_names_it_stays_and_is_listed_by_id(team, agent, library):
    create(agent, "Nguyễn Thị Đào", key="c1", aliases=["阮桃"], phone="+84 90 123 4567")
    naming = ["Call NGUYEN THI DAO back", "客户阮桃要求退款", "A missed call from 090-123-4567"]
    expected = {("memory", agent.remember(text)["id"]) for text in naming}
    edited = agent.remember("Nguyễn Thị Đào is late")
    agent.patch(f"/memories/{edited['id']}", {"content": "Someone is late"})
    agent.remember("Nguyễn Thị Đàon and c1 are others")
    team.agent("concierge", write=["/vip/nguyen-thi-dao"])
    expected |= {
        ("memory", edited["id"]),
        ("entity", create(agent, "Minh", company="Nguyen Thi Dao & Sons")["id"]),
        ("document", library.add("Minutes", "Present: Nguyễn Thị Đào.")["id"]),
        ("agent", team.admin.get("/agents/concierge")["id"]),
    }
    result = erase(team, entity="customer/c1")
    assert {each[:2] for each in mentioned(result)} == expected
    assert (len(contents(agent)), "dao" in str(result).lower().replace("_", " ").split()) == (5, False)


def test_a_request_that_is_sent_again_does_not_bring_it_back(team, agent):
    body, headers = {"content": "Lan is ill"}, once()
    erase(team, memories=[agent.post("/memories", body, headers=headers)["id"]])
    assert (agent.post("/memories", body, 410, headers=headers)["code"], contents(agent)) == ("erased", [])


def test_narrowed_keys_that_name_it_stop_working(team, agent):
    lan = Customer().created_by(agent)
    asked = [
        {"scopes": ["/shared"], "entities": [lan.reference]},
        {"scopes": [f"/shared/{lan.word}"]},
        {"scopes": ["/shared"]},
    ]
    keys = [Api(agent.post("/keys", each | {"ttl_seconds": 600})["api_key"]) for each in asked]
    assert (erase(team, entity=lan.reference)["erased"]["narrowed_key"], holders(lan.word)) == (2, set())
    assert [key.send("GET", "/me").status_code for key in keys] == [401, 401, 200]


def test_a_receipt_keeps_what_it_served_but_not_its_query(team, agent):
    erased, _ = agent.remember("Lan is ill"), agent.remember("Bins hold bolts", scope="/shared")
    served, other = (
        agent.post("/memories/recall", {"query": query, "scopes": [scope]})["receipt"]
        for query, scope in (("who is ill", "/agent/scout"), ("bolts", "/shared"))
    )
    erase(team, memories=[erased["id"]])
    receipt = team.admin.get(f"/receipts/{served}")
    assert (receipt["query"], [item["id"] for item in receipt["items"]]) == ("", [erased["id"]])
    assert team.admin.get(f"/receipts/{other}")["query"] == "bolts"


def test_another_tenant_keeps_its_customer_of_the_same_name(team, other_team):
    lan = Customer().created_by(team.admin).created_by(other_team.admin)
    theirs = other_team.admin.remember("Likes tea", **lan.about)
    team.admin.post("/erasures", {"memories": [theirs["id"]]}, 404)
    erase(team, entity=lan.reference, scope="/")
    assert contents(other_team.admin, entity=lan.reference) == ["Likes tea"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({}, 400),
        ({"dry_run": True}, 400),
        ({"memories": []}, 400),
        ({"scope": ""}, 400),
        ({"scope": "/a/../b"}, 400),
        ({"entity": "customer/nobody"}, 404),
        ({"documents": ["doc_none"]}, 404),
    ],
)
def test_an_unclear_request_is_refused(team, body, status):
    team.admin.post("/erasures", body, status)
    with team.transaction():
        assert not Job.objects.exists()


def test_only_an_admin_erases(team, agent):
    agent.post("/erasures", SHARED, 403)
    assert [event["outcome"] for event in team.events(action="erasure.started")] == ["denied"]
