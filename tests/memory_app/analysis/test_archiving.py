import pytest

from memory_app.tasks import archive_old_memories

OLD = "2020-01-01T00:00:00Z"
RULE = {"scope": "/shared/a", "older_than_days": 30, "max_importance": 0.5}


def sweep(team):
    archive_old_memories(team.system)
    team.run_jobs()


def test_a_rule_archives_by_scope_age_and_importance(team, agent):
    old = agent.remember("old", scope="/shared/a/b", observed_at=OLD)
    agent.remember("vital", scope="/shared/a", observed_at=OLD, importance=0.9)
    agent.remember("new", scope="/shared/a")
    agent.remember("beside", scope="/shared/ab", observed_at=OLD)
    assert team.admin.post("/archive-rules/preview", RULE) == {"due": 1}
    rule = team.admin.post("/archive-rules", RULE, 201)
    team.run_jobs()
    assert sorted(agent.recall("old vital new beside")) == ["beside", "new", "vital"]
    last = agent.all(f"/memories/{old['id']}/history")[-1]
    assert (last["status"], last["actor"], last["derived_from"]) == ("archived", "system", [rule["id"]])
    assert team.admin.get(f"/archive-rules/{rule['id']}")["archived"] == 1


def test_a_restored_memory_is_not_archived_again_at_once(team, agent):
    team.admin.post("/archive-rules", RULE)
    team.run_jobs()
    memory = agent.remember("old", scope="/shared/a", observed_at=OLD)
    sweep(team)
    assert agent.recall("old") == []
    agent.post(f"/memories/{memory['id']}/restore")
    sweep(team)
    assert agent.recall("old") == ["old"]


def test_a_paused_or_deleted_rule_and_another_tenants_archive_nothing(team, other_team, agent):
    other_team.admin.post("/archive-rules", RULE)
    paused, deleted = (team.admin.post("/archive-rules", RULE)["id"] for _ in range(2))
    team.admin.patch(f"/archive-rules/{paused}", {"enabled": False}, 412, headers={"If-Match": '"7"'})
    assert team.admin.patch(f"/archive-rules/{paused}", {"enabled": False})["version"] == 2
    team.admin.delete(f"/archive-rules/{deleted}")
    agent.remember("old", scope="/shared/a", observed_at=OLD)
    sweep(team)
    sweep(other_team)
    assert agent.recall("old") == ["old"]
    other_team.admin.get(f"/archive-rules/{paused}", 404)


def test_only_admins_see_or_set_rules(agent):
    agent.get("/archive-rules", 403)
    agent.post("/archive-rules", RULE, 403)


@pytest.mark.parametrize(
    "bad", [{"older_than_days": 0}, {"older_than_days": 10**12}, {"max_importance": 2}, {"scope": ".."}]
)
def test_a_bad_rule_is_refused_by_field(team, bad):
    assert list(team.admin.post("/archive-rules", RULE | bad, 400)["errors"]) == list(bad)
