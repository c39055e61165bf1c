import pytest
from django.utils import timezone

from rollbook_core.base.errors import Conflict, Invalid
from rollbook_core.tenants.models import ApiKey, Tenant
from team_app.services import create_tenant
from tests.cast import Api


def test_a_new_agent_has_the_default_grants(team, agent):
    assert agent.get("/me") == {
        "tenant": team.name,
        "name": "scout",
        "admin": False,
        "narrowed": False,
        "home_scope": "/agent/scout",
        "scopes": [{"path": "/agent/scout", "access": "write"}, {"path": "/shared", "access": "write"}],
        "entity_types": [{"type": "*", "access": "write"}],
        "collections": [],
    }
    assert team.admin.get("/me")["home_scope"] == "/agent/admin"


def test_a_key_is_shown_once_and_stored_as_a_hash(team, agent):
    assert agent.key.startswith("rb_")
    assert agent.key[15:] not in str([team.admin.all("/agents"), list(ApiKey.objects.values())])


@pytest.mark.parametrize("name", ["", " ", "a/b", "a@b", "..", "a\nb", "x" * 201])
def test_a_bad_name_is_refused(team, name):
    assert list(team.admin.post("/agents", {"name": name}, 400)["errors"]) == ["name"]


def test_a_change_of_grants_applies_to_the_next_request(team, agent):
    scopes = [{"path": "/shared", "access": "read"}, {"path": "project/x/", "access": "write"}]

    team.admin.patch("/agents/scout", {"scopes": scopes}, headers={"If-Match": '"1"'})

    assert agent.remember("x")["scope"] == "/project/x"
    agent.post("/memories", {"content": "x", "scope": "/shared"}, 403)
    assert team.events(action="agent.updated")[0]["changed"] == ["scopes"]
    team.admin.patch("/agents/scout", {"admin": True}, 412, headers={"If-Match": '"1"'})


def test_a_disabled_agent_is_locked_out_and_keeps_its_name(team, agent):
    memory = agent.remember("x")

    team.admin.delete("/agents/scout")

    assert "disabled" in agent.get("/me", 401)["detail"]
    assert team.admin.get(f"/memories/{memory['id']}")["author"] == "scout"
    for name in ("scout", "system"):
        assert team.admin.post("/agents", {"name": name}, 409)["code"] == "name_taken"
    team.admin.patch("/agents/scout", {"disabled": False})
    agent.get("/me")


def test_a_revoked_or_expired_key_stops_working_alone_and_its_use_is_audited(team, agent):
    revoked, expired = (team.admin.post("/agents/scout/keys", {"expires_at": "2999-01-01T00:00:00Z"}) for _ in range(2))
    Api(revoked["api_key"]).get("/me")

    team.admin.delete(f"/agents/scout/keys/{revoked['id']}")
    ApiKey.objects.filter(public_id=expired["id"]).update(expires_at=timezone.now())

    assert "revoked" in Api(revoked["api_key"]).get("/me", 401)["detail"]
    assert "expired" in Api(expired["api_key"]).get("/me", 401)["detail"]
    agent.get("/me")
    assert [event["target"] for event in team.events(action="key.used")] == [expired["id"], revoked["id"]]
    team.admin.delete(f"/agents/admin/keys/{revoked['id']}", 404)


def test_only_admins_manage_agents(agent):
    routes = ["GET /agents", "POST /agents", "GET /agents/scout", "PATCH /agents/scout", "DELETE /agents/admin"]
    for route in [*routes, "POST /agents/admin/keys", "DELETE /agents/admin/keys/key_1"]:
        assert agent.send(*route.split()).status_code == 403


def test_an_admin_cannot_lock_itself_out(team):
    team.admin.delete("/agents/admin", 409)
    team.admin.patch("/agents/admin", {"admin": False}, 409)

    assert team.admin.get("/me")["admin"] is True


def test_a_tenant_is_made_whole_or_not_at_all(team):
    with pytest.raises(Conflict, match="exists already"):
        create_tenant(name=team.name)
    with pytest.raises(Invalid, match="email"):
        create_tenant(name="half made", email="not an address")

    assert not Tenant.objects.filter(name="half made").exists()
