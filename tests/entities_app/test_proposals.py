from entities_app.services.proposals import suggest_change
from entities_app.values.edits import Edit
from rollbook_core.audit.trail import Cause
from tests.cast import in_parallel
from tests.entities_app.records import create, define, limited

SILVER = {"attributes": {"tier": "silver"}}


def decide(api, proposal, verb, body=None, expect=200):
    return api.post(f"/proposals/{proposal['id']}/{verb}", body, expect)


def test_an_accepted_proposal_is_written_for_its_proposer(agent, rival, acme):
    proposal = rival.post(f"{acme}/proposals", SILVER | {"source": "call 9", "reason": "Downgraded"}, 201)
    assert (proposal["status"], proposal["owner"], proposal["change"]) == ("pending", "scout", SILVER)
    assert proposal["differences"] == [{"path": "attributes.tier", "before": "gold", "after": "silver"}]
    assert agent.get(acme)["attributes"]["tier"] == "gold"
    assert decide(rival, proposal, "accept", expect=403)["code"] == "not_owner"

    accepted = decide(agent, proposal, "accept")
    assert (accepted["status"], accepted["decided_by"]) == ("accepted", "scout")
    assert accepted["differences"] == proposal["differences"]
    fact = agent.get(acme)["provenance"]["tier"]
    assert (fact["actor"], fact["proposer"], fact["source"]) == ("scout", "rival", "call 9")


def test_a_rejected_or_withdrawn_proposal_changes_nothing_and_is_final(agent, rival, acme):
    first, second = rival.post(f"{acme}/proposals", SILVER), rival.post(f"{acme}/proposals", {"archived": True})
    assert decide(agent, first, "reject", {"reason": "Not so"})["decision_reason"] == "Not so"
    decide(agent, second, "withdraw", expect=403)
    assert decide(rival, second, "withdraw")["status"] == "withdrawn"
    for proposal in (first, second):
        assert decide(agent, proposal, "accept", expect=409)["code"] == "already_decided"
    assert (agent.get(acme)["version"], agent.all("/proposals", status="pending")) == (1, [])


def test_a_proposal_is_stale_once_a_field_that_it_sets_has_changed(agent, rival, acme):
    proposal = rival.post(f"{acme}/proposals", SILVER)
    appending = rival.post(f"{acme}/proposals", {"append": {"tags": ["vip"]}})
    agent.patch(acme, {"attributes": {"language": "vi", "tags": ["eu"]}})
    assert rival.get(f"/proposals/{proposal['id']}")["stale"] == []
    agent.patch(acme, {"attributes": {"tier": None}})
    assert decide(agent, proposal, "accept", expect=409)["code"] == "stale_proposal"
    decide(agent, proposal, "accept", {"force": True})
    decide(agent, appending, "accept")
    assert agent.get(acme)["attributes"].items() >= {"tier": "silver", "tags": ["eu", "vip"]}.items()


def test_a_proposal_is_checked_when_it_is_made(rival, acme):
    rival.post(f"{acme}/proposals", {"attributes": {"email": "nonsense"}}, 400)
    rival.post(f"{acme}/proposals", {"reason": "Nothing"}, 400)


def test_repeating_a_waiting_proposal_gives_it_back(rival, acme):
    assert rival.post(f"{acme}/proposals", SILVER, 201) == rival.post(f"{acme}/proposals", SILVER, 200)


def test_parallel_decisions_on_one_proposal_settle_it_once(agent, rival, acme):
    proposal = rival.post(f"{acme}/proposals", SILVER)
    statuses = in_parallel(
        lambda verb: agent.send("POST", f"/proposals/{proposal['id']}/{verb}").status_code, ["accept", "reject"] * 3
    )
    assert sorted(statuses) == [200] + [409] * 5


def test_a_proposal_that_cannot_be_written_keeps_waiting(team, agent, rival, acme):
    taken = rival.post(f"{acme}/proposals", {"attributes": {"email": "lan@example.com"}})
    create(agent, "Lan", email="lan@example.com")
    assert decide(agent, taken, "accept", expect=409)["code"] == "value_taken"
    define(team, "deal", size="text")
    create(agent, "Big", "deal")
    unfit = rival.post("/entities/deal/big/proposals", {"attributes": {"size": "huge"}})
    define(team, "deal", size="number")
    decide(agent, unfit, "accept", expect=400)
    assert len(agent.all("/proposals", status="pending")) == 2


def test_a_proposal_follows_its_record_into_a_merge(team, agent, rival, acme):
    create(rival, "Acme Ltd")
    proposal = team.admin.post("/entities/customer/acme-ltd/proposals", {"attributes": {"language": "vi"}})
    team.admin.post("/entities/customer/acme-ltd/merge", {"into": "customer/acme", "override": "Same firm"})
    assert [each["owner"] for each in agent.all("/proposals", entity="customer/acme")] == ["scout"]
    decide(agent, proposal, "accept")
    assert agent.get(acme)["attributes"]["language"] == "vi"


def test_proposals_on_unreadable_records_are_hidden(team, rival, acme):
    proposal = rival.post(f"{acme}/proposals", SILVER)
    stranger = limited(team, "stranger", topic="write")
    assert stranger.all("/proposals") == []
    decide(stranger, proposal, "reject", expect=404)


def test_a_suggestion_holds_only_news_and_is_not_made_again(agent, rival, acme):
    def suggest():
        edit = Edit(attributes={"tier": "gold", "language": "vi"})
        return suggest_change(actor=rival.actor, reference="customer/acme", edit=edit, cause=Cause(derived_from=("m",)))

    assert len(suggest()) == 1
    (proposal,) = agent.all("/proposals")
    assert (proposal["change"], proposal["derived_from"]) == ({"attributes": {"language": "vi"}}, ["m"])
    assert suggest() == []
    decide(agent, proposal, "reject")
    assert suggest() == []


def test_a_unique_value_that_is_taken_cannot_be_proposed(agent, rival, acme):
    agent.post("/entities", {"type": "customer", "name": "Globex"}, 201)
    change = {"attributes": {"email": "Hello@acme.example"}}
    assert rival.post("/entities/customer/globex/proposals", change, 409)["existing"] == "customer/acme"
    assert agent.all("/proposals") == []
