"""Grants add up, and an exception takes away."""

from hypothesis import given
from hypothesis import strategies as st

from rollbook_core.tenants.grants import ACCESSES, Grants, ScopeGrant
from tests.cast import Api
from tests.team_app.people import at

PATHS = ["/", "/a", "/a/b", "/a/b/c", "/a/b/c/d", "/a-b"]
GRANTS = st.lists(st.builds(ScopeGrant, st.sampled_from(PATHS), st.sampled_from(ACCESSES)), max_size=5)


def scopes(**accesses):
    return [{"path": "/" + path.replace("_", "/"), "access": access} for path, access in accesses.items()]


def clerk(team, **grants):
    return Api(team.admin.post("/agents", {"name": "clerk", **grants})["api_key"])


@given(GRANTS, GRANTS)
def test_a_narrowed_key_has_exactly_what_both_it_and_its_agent_have(mine, held):
    mine, held = Grants(tuple(mine)), Grants(tuple(held))
    left = mine.within(held)
    for path in PATHS:
        assert left.can_read(path) == (mine.can_read(path) and held.can_read(path))
        assert left.can_write(path) == (mine.can_write(path) and held.can_write(path))


def test_a_closed_scope_shows_nowhere_also_not_to_a_narrowed_key(team):
    stored = {
        scope: team.admin.remember(f"The salary list of {scope}", scope=scope)
        for scope in ("/co", "/co/hr", "/co/hr/pay", "/co/hr/days", "/co/hr-old")
    }
    team.admin.post("/sessions/s/messages?scope=/co/hr", {"messages": [{"role": "user", "content": "salary"}]})
    team.admin.post(
        "/memories", {"content": "Salaries rose", "scope": "/co/hr", "supersedes": [stored["/co/hr"]["id"]]}
    )
    agent = clerk(team, scopes=scopes(co="write", co_hr="none", co_hr_days="read"))
    narrowed = Api(agent.post("/keys", {"scopes": ["/co"], "ttl_seconds": 60})["api_key"])

    for each in (agent, narrowed):
        seen = ["/co", "/co/hr-old", "/co/hr/days"]
        assert sorted(memory["scope"] for memory in each.all("/memories")) == seen
        assert each.all("/memories", status="superseded") == each.all("/sessions") == []
        for more in ({}, {"as_of": stored["/co/hr-old"]["observed_at"]}):
            found = each.post("/memories/recall", {"query": "salary", "limit": 3, **more})["results"]
            assert sorted(hit["scope"] for hit in found) == seen
        assert "pay" not in str(each.get("/scopes", depth=5)) + each.post("/context", {"query": "salary"})["text"]
        each.get(f"/memories/{stored['/co/hr/pay']['id']}", 404)
        refusal = each.post("/memories/recall", {"query": "salary", "scopes": ["/co/hr/pay"]}, expect=403)
        assert "an exception closes it" in refusal["detail"]
        each.post("/memories", {"content": "x", "scope": "/co/hr/days"}, expect=403)


def test_a_read_only_scope_survives_forgetting_the_scope_above_it(team):
    team.admin.remember("Refunds take five days", scope="/co/policy")
    agent = clerk(team, scopes=scopes(co="write", co_policy="read_only"))
    agent.remember("A note")
    agent.post("/memories", {"content": "x", "scope": "/co/policy/new"}, expect=403)
    agent.post("/memories/forget", {"scope": "/co"})
    assert [memory["scope"] for memory in agent.all("/memories")] == ["/co/policy"]


def test_a_type_can_be_closed_or_read_only(team):
    for kind in ("customer", "topic"):
        team.admin.post("/entities", {"type": kind, "key": "acme", "name": "Acme"})
    types = [
        {"type": name, "access": access}
        for name, access in (("*", "write"), ("customer", "none"), ("topic", "read_only"))
    ]
    agent = clerk(team, entity_types=types)
    assert [each["name"] for each in agent.all("/entity-types")] == ["topic"]
    assert [each["type"] for each in agent.all("/entities")] == ["topic"]
    assert [each["type"] for each in agent.post("/entities/search", {"query": "Acme"})["results"]] == ["topic"]
    agent.post("/entities", {"type": "topic", "name": "Other"}, expect=403)


def test_a_released_read_under_write_still_adds_up_and_is_reported_until_the_form_saves_it(team):
    agent = clerk(team, scopes=scopes(co="write", co_policy="read"))
    agent.remember("Allowed", scope="/co/policy")
    saved = team.admin.get("/agents/clerk")
    assert "read on /co/policy has no effect" in saved["warnings"][0]
    admin, path = team.signed_in("admin"), at(team, f"agents/{saved['id']}")
    assert "can still write where" in admin.get(path).text

    form = {"path": ["/co", "/co/policy/"], "path_access": ["write", "read"], "type": ["*", "topic"]}
    admin.post(path, form | {"type_access": ["write", "read"], "version": saved["version"]})

    agent.post("/memories", {"content": "x", "scope": "/co/policy"}, expect=403)
    agent.post("/entities", {"type": "topic", "name": "Other"}, expect=403)
    assert team.admin.get("/agents/clerk")["warnings"] == []


def test_an_exception_that_takes_nothing_away_is_refused(team):
    refusal = team.admin.post("/agents", {"name": "clerk", "scopes": scopes(co="write", hr="none")}, expect=400)
    assert "/hr would take nothing away" in refusal["errors"]["scopes"][0]


def test_a_key_rotated_again_during_its_overlap_gives_one_of_its_first_lifetime(team, agent):
    for expires_at in (None, "2099-01-01T00:00:00Z"):
        key = team.admin.post("/agents/scout/keys", {"expires_at": expires_at})
        for _ in range(2):
            new = team.admin.post(f"/agents/scout/keys/{key['id']}/rotate", {"overlap_seconds": 3600})
            assert (new["expires_at"] or "")[:10] == (expires_at or "")[:10]
