"""What an erasure leaves for a person to decide, and what it must leave alone."""

from datetime import timedelta

import pytest
from django.core.files.base import ContentFile

from entities_app.models import Upload
from entities_app.services.importing import stage_upload
from rollbook_core.audit.sealing import seal_tenant
from rollbook_core.tenants.jobs.models import Job
from tests.cast import Api
from tests.entities_app.records import create, define
from tests.governance_app.erasure.dump import holders
from tests.governance_app.erasure.subjects import Customer, marker, once, say
from tests.governance_app.jobs import erase, finished


class Erased:
    def __init__(self, team, **body):
        self.team, job = team, team.admin.post("/erasures", body)
        finished(team, job)
        self.id, self.path = job["id"], f"/erasures/{job['id']}/review"

    def rows(self):
        return {row["id"]: row for row in self.team.admin.all(self.path, limit=3)}

    def decide(self, **decisions):
        finished(self.team, self.team.admin.post(self.path, decisions))
        return self.team.admin.get(f"/jobs/{self.id}")["result"]["review"]


def turn(api, about, session, text):
    return api.post("/turns", {"session": session, "about": about, "messages": [{"role": "user", "content": text}]})


@pytest.mark.slow
def test_striking_every_row_leaves_no_word_of_her_and_every_item(team, agent, rival):
    first, last = marker(), marker()
    email = f"{first}@example.com"
    create(agent, "Minh", company=f"{first} {last} & Sons", email=email, tags=["b2b"])
    agent.patch("/entities/customer/minh", {"attributes": {"email": "m@example.com"}, "reason": f"Was Ms {last}'s"})
    create(agent, f"{first} {last}", key="c1", email=email)
    define(team, "order", note={"type": "text"})
    create(agent, f"{last} renewal", "order")
    proposal = rival.post("/entities/customer/minh/proposals", {"attributes": {"tier": f"like {first}"}})
    memory = agent.post("/memories", {"content": f"Ms {last} has diabetes"}, headers=once())
    say(agent, "call", f"{first} wants a call")
    receipt = rival.post("/memories/recall", {"query": f"{first.lower()} allergies"})["receipt"]
    team.agent("helper", description=f"Serves {first}")

    erased = Erased(team, entity="customer/c1", reason=f"Ms {last} asked")
    rows = erased.rows()
    assert rows[memory["id"]]["words"] == [{"before": "Ms ", "words": last, "after": " has diabetes"}]
    assert (rows[receipt]["why"], len(rows)) == ("partly", 7)
    review = erased.decide(strike=list(rows))

    assert holders(first) | holders(last) == set()
    assert review == {"waiting": 0, "struck": 7, "erased": 0, "kept": 0, "gone": 0, "counts": {"reply": 1}}
    held = {"company": "[erased] & Sons", "email": "m@example.com", "tags": ["b2b"]}
    assert agent.get("/entities/customer/minh")["attributes"] == held
    assert (agent.recall("diabetes"), team.admin.get(f"/receipts/{receipt}")["query"]) == (
        ["Ms [erased] has diabetes"],
        "[erased] allergies",
    )
    agent.post(f"/proposals/{proposal['id']}/accept")
    seal_tenant(team.tenant.id)
    assert team.admin.get("/audit/verify")["ok"]
    team.run_jobs(within=timedelta(minutes=6))
    with team.transaction():
        assert not Job.objects.filter(payload__has_key="sealed").exists()


def test_a_session_is_erased_with_its_memories_and_queries(team, agent):
    lan, secret = Customer().created_by(agent), marker()
    uid = turn(agent, "customer/guest", "web", f"This is {lan.word}.")["session"]["uid"]
    turn(agent, "customer/guest", "web", f"I have {secret}.")
    other = agent.remember(f"{lan.word} is also a town")
    erased = Erased(team, entity=lan.reference)
    review = erased.decide(erase=[uid], keep=[other["id"]])
    assert (holders(secret), [each["id"] for each in agent.all("/memories")]) == (set(), [other["id"]])
    assert [review[name] for name in ("waiting", "erased", "kept", "gone")] == [0, 1, 1, 1]
    assert (review["counts"]["session"], review["counts"]["memory"]) == (1, 2)


@pytest.mark.slow
@pytest.mark.parametrize("by", ["entity", "sessions"])
def test_a_conversation_of_which_only_turns_are_left_goes_with_its_queries(team, agent, by):
    secret = marker()
    session = turn(agent, "customer/mai", "web", secret)["session"]
    place = {"session": "web", "session_scope": session["scope"], "scopes": [], "max_tokens": 1}
    agent.post("/context", {"query": f"and {secret}?", **place})
    turn(agent, "customer/minh", "web", "Hello")
    agent.delete("/sessions/web", query={"scope": session["scope"]})
    erase(team, **{by: "customer/mai" if by == "entity" else [session["uid"]]})
    assert (holders(secret), [each["content"] for each in agent.all("/memories")]) == (set(), ["Hello"])


def test_a_value_read_from_an_erased_memory_is_struck_whole(team, agent, rival, judge):
    word, acme = marker(), create(agent, "Acme")
    judge.says(f"At {word}", facts=[{"entity": "customer/acme", "field": "company", "value": word}])
    memory = rival.remember(f"At {word}", entities=["customer/acme"])
    team.run_jobs()
    agent.post(f"/proposals/{agent.all('/proposals')[0]['id']}/accept")
    Erased(team, memories=[memory["id"]]).decide(strike=[acme["id"]])
    assert holders(word) == set()


def test_words_in_a_scope_keep_their_row_waiting_and_private_words_are_not_shown(team, agent):
    lan = Customer().created_by(agent)
    id = agent.remember(f"{lan.name} is ill", scope=f"/shared/{lan.word}", private=True)["id"]
    erased = Erased(team, entity=lan.reference)
    assert erased.decide(strike=[id])["waiting"] == 1
    assert [(row["stuck"], row["words"]) for row in erased.rows().values()] == [(True, [])]
    assert (erased.decide(erase=[id])["waiting"], holders(lan.word)) == (0, set())
    assert team.admin.post(erased.path, {"keep": [id]}, 409)["code"] == "already_decided"


def test_an_unclear_decision_is_refused(team, agent):
    lan = Customer().created_by(agent)
    id = create(agent, "Minh", company=lan.name)["id"]
    team.admin.post(Erased(team, entity=lan.reference, dry_run=True).path, {"keep": [id]}, 409)
    path = Erased(team, entity=lan.reference).path
    for body in ({}, {"keep": ["mem_none"]}, {"erase": [id]}, {"keep": [id], "strike": [id]}):
        team.admin.post(path, body, 400)
    agent.post(path, {"keep": [id]}, 403)


def test_a_short_unique_value_takes_nothing_else(team, agent):
    define(team, "member", number={"type": "text", "unique": True})
    create(agent, "12", "member", key="12", number="12")
    body, headers = {"content": "12", "observed_at": "2025-12-12T12:12:12Z"}, once()
    agent.post("/memories", body, headers=headers)
    stage_upload(actor=team.admin.actor, file=ContentFile(b"name,seats\nMinh,12\n", "2025-12-01.csv"))
    key = Api(agent.post("/keys", {"scopes": ["/shared/order/12"], "ttl_seconds": 600})["api_key"])
    assert erase(team, entity="member/12")["mentions"] == []
    agent.post("/memories", body, headers=headers)
    key.get("/me")
    with team.transaction():
        assert Upload.objects.count() == 1
