from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from tests.entities_app.records import create, define, found, names
from tests.governance_app.jobs import finished, undo
from tests.governance_app.undo.test_memories import codes


def now():
    return timezone.now().isoformat()


def propose(api, path, **attributes):
    return "/proposals/" + api.post(f"{path}/proposals", {"attributes": attributes})["id"]


def statuses(team):
    return [proposal["status"] for proposal in team.admin.all("/proposals")]


def test_a_record_that_it_created_is_archived(team, agent, acme):
    result = undo(team, agent="scout")
    assert (agent.get(acme)["archived"], result["changes"][0]["outcome"]) == (True, "removed")
    undo(team, request_id=result["request_id"])
    assert not agent.get(acme)["archived"]


def test_fields_go_back_one_by_one_and_a_later_change_stays(team, agent, rival, acme):
    since = now()
    agent.patch(acme, {"name": "Evil", "attributes": {"tier": "free", "company": "X"}, "append": {"tags": ["spam"]}})
    agent.post(f"{propose(rival, acme, tier='silver')}/accept")
    result = undo(team, agent="scout", since=since)
    record = agent.get(acme)
    assert record["attributes"] == {"email": "hello@acme.example", "tier": "silver", "tags": ["b2b"]}
    assert (record["name"], found(agent, "Acme")) == ("Acme", ["Acme"])
    assert [(each["fields"], each["by"]) for each in result["conflicts"]] == [(["attributes.tier"], "rival")]


def test_a_record_that_others_have_built_on_is_not_archived(team, agent, rival, acme):
    agent.post(f"{propose(rival, acme, company='Acme Ltd')}/accept")
    assert (codes(undo(team, agent="scout")), agent.get(acme)["archived"]) == ([("changed_since", "rival")], False)


def test_an_accepted_proposal_counts_as_its_proposers(team, agent, rival, acme):
    made = rival.send("POST", f"{acme}/proposals", {"attributes": {"tier": "free"}})
    since = now()
    agent.post(f"/proposals/{made.json()['id']}/accept")
    assert undo(team, agent="scout", since=since)["reverted"] == 0
    for target in ({"agent": "rival"}, {"request_id": made["X-Request-Id"]}):
        result = undo(team, **target)
        assert agent.get(acme)["attributes"]["tier"] == "gold"
        undo(team, request_id=result["request_id"])
        assert agent.get(acme)["attributes"]["tier"] == "free"


def test_its_pending_proposals_are_withdrawn_and_can_be_reopened(team, rival, acme):
    propose(rival, acme, tier="free")
    assert (undo(team, agent="rival", dry_run=True)["counts"], statuses(team)) == ({"proposal": 1}, ["pending"])
    result = undo(team, agent="rival")
    assert statuses(team) == ["withdrawn"]
    undo(team, request_id=result["request_id"])
    assert statuses(team) == ["pending"]


def test_a_proposal_that_it_rejected_waits_again(team, agent, rival, acme):
    proposal, since = propose(rival, acme, tier="free"), now()
    agent.post(f"{proposal}/reject")
    undo(team, agent="scout", since=since)
    assert agent.post(f"{proposal}/accept")["status"] == "accepted"


def test_a_transfer_goes_back(team, agent, rival, acme):
    since = now()
    agent.post(f"{acme}/transfer", {"owner": "rival"})
    undo(team, agent="scout", since=since)
    assert agent.get(acme)["owner"] == "scout"


def test_a_chain_of_merges_is_parted_and_joined_again(team, agent):
    create(agent, "One", email="one@example.com")
    create(agent, "Two")
    create(agent, "Three")
    since = now()
    agent.post("/entities/customer/one/merge", {"into": "customer/two"})
    agent.post("/entities/customer/two/merge", {"into": "customer/three"})
    result = undo(team, agent="scout", since=since)
    records = {each["name"]: (each["aliases"], each["attributes"]) for each in agent.all("/entities")}
    assert records == {"One": ([], {"email": "one@example.com"}), "Two": ([], {}), "Three": ([], {})}
    assert undo(team, request_id=result["request_id"])["conflicts"] == []
    survivor = agent.get("/entities/customer/one")
    assert (names(agent), survivor["name"], survivor["attributes"]) == (["Three"], "Three", records["One"][1])


def test_a_unique_value_that_is_taken_meanwhile_is_a_conflict_and_holds_up_no_other(team, agent, rival, acme):
    since = now()
    agent.patch(acme, {"attributes": {"email": "new@acme.example"}})
    create(agent, "Spam")
    create(rival, "Globex", email="hello@acme.example")
    preview, result = (undo(team, agent="scout", since=since, dry_run=dry) for dry in (True, False))
    assert codes(preview) == codes(result) == [("value_taken", None)]
    assert sorted(names(agent)) == ["Acme", "Globex"]


def test_an_earlier_value_is_fitted_to_the_type_as_it_is_now(team, agent):
    define(team, "order", size="text")
    for key, size in (("fits", "12"), ("unfit", "large")):
        create(agent, key, "order", size=size)
    since = now()
    for key in ("fits", "unfit"):
        agent.patch(f"/entities/order/{key}", {"attributes": {"size": "99"}})
    define(team, "order", size="number")
    assert codes(undo(team, agent="scout", since=since)) == [("no_longer_fits", None)]
    assert [agent.get(f"/entities/order/{key}")["attributes"]["size"] for key in ("fits", "unfit")] == [12, 99]


def test_an_import_is_undone_by_its_files_name(team):
    create(team.admin, "Acme", tier="gold")
    file = SimpleUploadedFile("wrong.csv", b"name,tier\nAcme,free\nGlobex,free\n")
    finished(team, team.admin.upload("/entities/import", {"file": file, "type": "customer"}))
    assert undo(team, source="wrong.csv")["reverted"] == 2
    assert [(each["name"], each["attributes"]) for each in team.admin.all("/entities")] == [("Acme", {"tier": "gold"})]
