import pytest

from rollbook_core.base.errors import Forbidden, Problem
from rollbook_core.tenants.actors import member_actor
from rollbook_core.tenants.models import Member, Role
from team_app.services import add_member
from team_app.services.members import change_role, remove_member
from tests.cast import in_parallel
from tests.team_app.people import address, at, gets_into, invite, join, roles


def page_of(team, role):
    return at(team, f"members/{team.member(role).public_id}")


def test_a_new_role_applies_from_the_next_request_and_is_audited(team):
    viewer = team.signed_in("viewer")
    team.signed_in("admin").post(page_of(team, "viewer"), {"role": "admin"})
    assert viewer.get(at(team, "agents")).status_code == 200
    (event,) = team.events(action="member.role_changed")
    assert (event["actor"], event["target"]) == (f"admin@{team.name}.example", team.member("viewer").public_id)


def test_only_owners_manage_owners(team):
    admin = team.signed_in("admin")
    assert admin.post(page_of(team, "editor"), {"role": "owner"}).status_code == 403
    team.signed_in("owner").post(page_of(team, "editor"), {"role": "owner"})
    assert admin.post(page_of(team, "editor"), {"role": "viewer"}).status_code == 403
    assert admin.post(page_of(team, "editor") + "/remove").status_code == 403
    assert team.member("editor").role == "owner"


def test_the_last_owner_stays_until_there_is_another(team):
    owner, own = team.signed_in("owner"), page_of(team, "owner")
    for refused in (
        owner.post(at(team, "settings/leave")),
        owner.post(own, {"role": "admin"}),
        owner.post(f"{own}/remove"),
    ):
        assert refused.status_code == 409
        assert "this is its last" in refused.text
    owner.post(page_of(team, "admin"), {"role": "owner"})
    assert "not a member of any tenant" in owner.post(at(team, "settings/leave"), follow=True).text
    assert not gets_into(owner, team)


@pytest.mark.parametrize("step", [0, 1], ids=["all leave", "each demotes the next"])
def test_owners_who_race_leave_an_owner(team, step):
    owners = [
        team.member("owner"),
        *(add_member(actor=team.system, email=address(), role=Role.OWNER) for _ in range(5)),
    ]

    def act(place):
        actor, target = member_actor(team.tenant, owners[place], "req_test"), owners[(place + step) % 6].public_id
        try:
            change_role(actor=actor, member_id=target, role=Role.VIEWER) if step else remove_member(
                actor=actor, member_id=target
            )
        except Problem as problem:
            return problem.code

    assert set(in_parallel(act, range(6))) - {None}
    assert Member.objects.filter(tenant=team.tenant, role="owner").exists()


def test_an_admin_demoted_during_their_request_changes_nothing(team):
    admin, member_id = team.member_actor("admin"), team.member("admin").public_id
    change_role(actor=team.system, member_id=member_id, role=Role.VIEWER)
    with pytest.raises(Forbidden, match="no longer an admin"):
        change_role(actor=admin, member_id=member_id, role=Role.ADMIN)


def test_a_member_of_another_tenant_is_not_found(team, other_team):
    theirs = other_team.member("viewer").public_id
    assert team.signed_in("owner").post(at(team, f"members/{theirs}/remove")).status_code == 404


def test_a_removed_member_is_out_at_once_and_their_records_are_reassigned(team, agent):
    editor, email, admin = team.signed_in("editor"), team.member("editor").user.email, team.signed_in("admin")
    editor.post(at(team, "entities/customer/new"), {"name": "Acme", "key": "acme"})

    assert admin.post(page_of(team, "editor") + "/remove").url == at(team, "types/owners")

    assert not gets_into(editor, team)
    assert email not in roles(team)
    assert "The owner of 1 record has left" in admin.get(at(team, "members")).text
    admin.post(at(team, f"types/owners/move?owner={email}"), {"to": "scout"})
    assert agent.get("/entities/customer/acme")["owner"] == "scout"
    assert "has left" not in admin.get(at(team, "members")).text


def test_someone_who_comes_back_finds_their_history(team):
    email = address()
    client = join(invite(team, email).url)
    client.post(at(team, "memories/new"), {"content": "Mine", "scope": "/a", "importance": 0.5, "private": "on"})
    client.post(at(team, "settings/leave"))
    client.post(invite(team, email, "viewer").url)
    assert "Mine" in client.get(at(team, "memories")).text
