import pytest

from entities_app.services.records import update_entity
from entities_app.values.edits import Edit
from rollbook_core.base.errors import Forbidden
from tests.entities_app.records import create, define, limited


@pytest.fixture
def project(team, agent, rival):
    """`agent` owns the record, and `rival` its progress."""
    define(team, "project", goal="text", progress={"owner": "rival"})
    create(agent, "Apollo", "project", goal="Land")
    return "/entities/project/apollo"


def test_every_path_refuses_whoever_is_not_the_owner(team, agent, rival, acme):
    agent.patch(acme, {"attributes": {"tier": "silver"}})
    create(rival, "Own")
    refusals = [
        rival.patch(acme, {"attributes": {"tier": "lead"}}, 403),
        rival.patch(acme, {"append": {"tags": ["x"]}}, 403),
        rival.patch(acme, {"archived": True}, 403),
        rival.patch(acme, {"name": "Mine", "override": "I say so"}, 403),
        rival.post(f"{acme}/revert", {"version": 1}, 403),
        rival.post(f"{acme}/transfer", {"owner": "rival"}, 403),
        rival.post(f"{acme}/merge", {"into": "customer/own"}, 403),
        rival.post("/entities/customer/own/merge", {"into": "customer/acme"}, 403),
    ]
    for refusal in refusals:
        assert (refusal["code"], refusal["owner"]) == ("not_owner", "scout")
        assert "/api/v1/entities/customer/acme/proposals" in refusal["detail"]
    assert agent.get(acme)["version"] == 2
    assert [event["outcome"] for event in team.events(target=agent.get(acme)["id"], actor="rival")] == ["denied"] * 8


def test_an_admin_writes_only_with_a_reason_which_history_keeps(team, acme):
    assert "override" in team.admin.patch(acme, {"name": "Acme AG"}, 403)["detail"]
    assert team.admin.patch(acme, {"name": "Acme AG", "override": "Renamed in the register"})["owner"] == "scout"
    last = team.admin.all(f"{acme}/history")[-1]
    assert (last["actor"], last["override"], last["reason"]) == ("admin", True, "Renamed in the register")
    assert len(team.events(action="entity.overridden")) == 1


def test_a_field_with_its_own_owner_answers_only_to_that_agent(agent, rival, project):
    assert rival.patch(project, {"attributes": {"progress": "half"}})["provenance"]["progress"]["actor"] == "rival"
    assert agent.patch(project, {"attributes": {"progress": "done"}}, 403)["owner"] == "rival"
    assert rival.patch(project, {"attributes": {"progress": "done", "goal": "Fly"}}, 403)["owner"] == "scout"
    assert agent.post(f"{project}/revert", {"version": 1}, 403)["owner"] == "rival"
    assert create(agent, "Gemini", "project", progress="done", expect=403)["owner"] == "rival"


def test_a_merge_cannot_fill_a_field_that_another_owns(agent, rival, project):
    create(agent, "Gemini", "project")
    rival.patch(project, {"attributes": {"progress": "half"}})
    assert agent.post(f"{project}/merge", {"into": "project/gemini"}, 403)["owner"] == "rival"


def test_only_the_default_owner_or_an_admin_creates(team, agent, rival):
    define(team, "deal", default_owner="scout")
    assert create(rival, "One", "deal", expect=403)["owner"] == "scout"
    assert create(agent, "One", "deal")["owner"] == create(team.admin, "Two", "deal")["owner"] == "scout"


def test_a_transfer_moves_the_right_to_write_and_what_waits(team, agent, rival, acme):
    proposal = team.admin.post(f"{acme}/proposals", {"name": "Acme AG"})
    assert agent.post(f"{acme}/transfer", {"owner": "rival"})["owner"] == "rival"
    agent.patch(acme, {"name": "Mine"}, 403)
    agent.post(f"/proposals/{proposal['id']}/accept", expect=403)
    assert [each["id"] for each in rival.all("/proposals", owner="rival", status="pending")] == [proposal["id"]]


def test_a_record_goes_only_to_someone_who_can_write_it(team, agent, rival, acme):
    limited(team, "reader", customer="read")
    team.admin.delete("/agents/rival")
    for owner in ("nobody", "system", "reader", "rival", team.member("viewer").user.email):
        assert "owner" in agent.post(f"{acme}/transfer", {"owner": owner}, 400)["errors"]


def test_an_editor_changes_only_the_records_that_they_own(team, agent, acme):
    editor = team.member_actor("editor")
    with pytest.raises(Forbidden, match="owned by scout"):
        update_entity(actor=editor, reference="customer/acme", edit=Edit(name="Acme AG"))
    agent.post(f"{acme}/transfer", {"owner": editor.name.upper()})
    assert update_entity(actor=editor, reference="customer/acme", edit=Edit(name="Acme AG")).name == "Acme AG"


def test_an_admin_reassigns_all_that_a_disabled_agent_owned(team, agent, rival, project):
    create(rival, "Lan")
    create(rival, "Pricing", "topic")
    team.admin.delete("/agents/rival")
    agent.post("/entities/transfer", {"from": "rival", "to": "scout"}, 403)
    assert team.admin.post("/entities/transfer", {"from": "rival", "to": "scout", "type": "topic"}) == {
        "transferred": 1
    }
    assert team.admin.post("/entities/transfer", {"from": "rival", "to": "scout"}) == {"transferred": 1}
    assert {record["owner"] for record in agent.all("/entities")} == {"scout"}
    assert agent.patch(project, {"attributes": {"progress": "resumed"}})["attributes"]["progress"] == "resumed"


def test_a_proposal_goes_to_the_owner_of_its_fields_and_cannot_span_two(team, agent, rival, project):
    both = team.admin.post(f"{project}/proposals", {"attributes": {"goal": "Fly", "progress": "done"}}, 400)
    assert "goal: scout; progress: rival" in both["detail"]
    proposal = team.admin.post(f"{project}/proposals", {"attributes": {"progress": "done"}})
    assert agent.post(f"/proposals/{proposal['id']}/accept", expect=403)["owner"] == "rival"
    define(team, "project", goal="text", progress="text")
    assert agent.post(f"/proposals/{proposal['id']}/accept")["status"] == "accepted"


def test_a_proposal_whose_fields_have_passed_to_two_owners_is_left_to_an_admin(team, agent, rival, project):
    agent.post(f"{project}/transfer", {"owner": "rival"})
    proposal = agent.post(f"{project}/proposals", {"attributes": {"goal": "Fly", "progress": "done"}})
    rival.post(f"{project}/transfer", {"owner": "scout"})
    for owner in (agent, rival):
        assert owner.post(f"/proposals/{proposal['id']}/accept", expect=403)["owner"] is None
    team.admin.post(f"/proposals/{proposal['id']}/accept")
