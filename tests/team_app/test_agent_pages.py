from datetime import timedelta

import pytest
from django.utils import timezone

from rollbook_core.tenants.models import ApiKey
from tests.cast import Api
from tests.knowledge_app.library import Library
from tests.team_app.people import at

GRANTS = {
    "path": ["/company", " /customers/ ", ""],
    "path_access": ["read", "write", "read"],
    "type": ["*", "customer", "topic"],
    "type_access": ["", "read", ""],
    "collection": ["legal"],
}


@pytest.fixture
def admin(team):
    return team.signed_in("admin")


def page_of(team, name, rest=""):
    return at(team, f"agents/{team.admin.get(f'/agents/{name}')['id']}{rest}")


def test_a_new_agent_has_the_grants_typed_and_its_key_is_shown_once(team, admin):
    secret = admin.post(at(team, "agents/new"), {"name": "hỗ trợ", **GRANTS}).context_data["secret"]
    me = Api(secret).get("/me")
    assert me["scopes"] == [{"path": "/company", "access": "read"}, {"path": "/customers", "access": "write"}]
    assert (me["entity_types"], me["collections"]) == ([{"type": "customer", "access": "read"}], ["legal"])
    keys = admin.get(page_of(team, "hỗ trợ", "/keys")).text
    assert "last used" in keys
    assert secret not in keys + str(dict(admin.session))


@pytest.mark.parametrize(
    ("bad", "message"),
    [({"name": "admin"}, "is taken"), ({"path": ["/a//b"]}, "empty segment"), ({"path_access": ["own"]}, "Access is")],
)
def test_a_refused_agent_keeps_what_was_typed(team, admin, bad, message):
    response = admin.post(at(team, "agents/new"), {"name": "new", "description": "Keep me", **GRANTS, **bad})
    assert response.status_code in (400, 409)
    assert message in response.text
    assert "Keep me" in response.text


def test_the_preview_counts_what_the_agent_then_reads_and_saves_nothing(team, admin, agent):
    for scope in ("/company/hr", "/customers", "/customers/acme", "/elsewhere"):
        team.admin.remember(f"About {scope}", scope=scope)
    team.admin.remember("Not for others", scope="/company", private=True)
    for kind in ("customer", "topic"):
        team.admin.post("/entities", {"type": kind, "name": "Acme"})
    for name, shared in (("handbook", True), ("legal", False), ("payroll", False)):
        Library(team, name, shared=shared)
    agent_id = team.admin.get("/agents/scout")["id"]

    sight = admin.post(at(team, "agents/preview"), {"agent": agent_id, **GRANTS}).context_data["sight"]

    assert [(each.name, each.count) for each in sight.scopes] == [("/company", 1), ("/customers", 2)]
    assert [(each.name, each.count, each.writable) for each in sight.types] == [("customer", 1, False)]
    assert agent.all("/memories") == []
    admin.post(page_of(team, "scout"), {"version": 1, **GRANTS})
    assert sight.memories == len(agent.all("/memories"))
    assert [each.name for each in sight.collections] == [each["name"] for each in agent.all("/collections")]
    assert sight.home_scope == agent.get("/me")["home_scope"]


def test_saving_over_someone_elses_change_takes_a_second_try(team, admin, agent):
    team.admin.patch("/agents/scout", {"description": "Theirs"})
    stale = admin.post(page_of(team, "scout"), {"version": 1, "description": "Mine"})
    assert (stale.status_code, team.admin.get("/agents/scout")["description"]) == (412, "Theirs")
    assert 'name="version" value="2"' in stale.text


@pytest.mark.parametrize(("hours", "old_status"), [(0, 401), (24, 200)])
def test_rotating_gives_a_key_that_lives_as_long_and_ends_the_old_one(team, admin, agent, hours, old_status):
    old = admin.post(page_of(team, "scout", "/keys/new"), {"hours": 720}).context_data
    key_id = old["keys"][0].public_id
    new = admin.post(page_of(team, "scout", f"/keys/{key_id}/rotate"), {"hours": hours}).context_data

    Api(new["secret"]).get("/me")
    Api(old["secret"]).get("/me", old_status)
    assert timedelta(days=29) < new["keys"][0].expires_at - timezone.now() <= timedelta(days=30)
    ended = ApiKey.objects.get(public_id=key_id)
    assert (ended.revoked_at or ended.expires_at) <= timezone.now() + timedelta(hours=hours)


def test_the_api_rotates_a_working_key_only(team, agent):
    path = f"/agents/scout/keys/{team.admin.get('/agents/scout')['keys'][0]['id']}/rotate"
    Api(team.admin.post(path, {}, 201)["api_key"]).get("/me")
    agent.get("/me", 401)
    team.admin.post(path, {}, 409)


def test_disabling_enabling_and_revoking_apply_at_once(team, admin, agent):
    key_id = team.admin.get("/agents/scout")["keys"][0]["id"]
    for action, status in (("/disable", 401), ("/enable", 200), (f"/keys/{key_id}/revoke", 401)):
        admin.post(page_of(team, "scout", action))
        agent.get("/me", status)


def test_its_pages_show_its_own_changes_refusals_reads_and_records(team, admin, agent):
    agent.remember("Tea at four.")
    agent.post("/memories", {"content": "No", "scope": "/elsewhere"}, 403)
    for api, name in ((agent, "<b>Acme"), (team.admin, "Globex")):
        api.recall(name)
        api.post("/entities", {"type": "customer", "name": name})

    assert "entity.created" in admin.get(page_of(team, "scout", "/activity")).text
    refusals = admin.get(page_of(team, "scout", "/activity?outcome=denied")).context_data["table"].rows
    assert [event.code for event in refusals] == ["forbidden"]
    for tab in ("/reads", "/records"):
        text = admin.get(page_of(team, "scout", tab)).text
        assert "&lt;b&gt;Acme" in text
        assert "Globex" not in text


def test_an_admin_plays_an_agent_and_the_receipt_names_the_admin(team, admin, agent):
    agent.remember("My own tea", private=True)
    team.admin.remember("Someone's private tea", scope="/shared", private=True)
    team.admin.remember("Tea elsewhere", scope="/elsewhere")
    query = {"query": "tea", "agent": "scout"}

    recalled = admin.get(at(team, "playground"), query).context_data["recalled"]

    assert [hit.memory.content for hit in recalled.hits] == agent.recall("tea") == ["My own tea"]
    receipt = team.admin.get(f"/receipts/{recalled.receipt}")
    assert receipt["actor"] == f"admin@{team.name}.example"
    (event,) = team.events(request_id=receipt["request_id"])
    assert (event["action"], event["target"]) == ("agent.played", team.admin.get("/agents/scout")["id"])
    refused = team.signed_in("editor").get(at(team, "playground"), query)
    assert refused.status_code == 403
    assert "scout" not in refused.text
