"""Undo by field and by list item, and in spite of a later write."""

from tests.entities_app.records import create
from tests.governance_app.jobs import undo
from tests.governance_app.undo.test_pages import preview

SHARED = {"scope": "/shared"}


def test_wrong_text_goes_though_someone_added_a_category(team, agent):
    created = agent.remember("Wrong", **SHARED)["id"]
    path = f"/memories/{team.admin.remember('Right', categories=['a'], metadata={'n': 1}, **SHARED)['id']}"
    agent.patch(path, {"content": "Also wrong", "categories": ["a", "spam"], "metadata": {"n": 2}})
    team.admin.patch(path, {"categories": ["a", "spam", "b"], "metadata": {"n": 2, "by": "hand"}})
    team.admin.patch(f"/memories/{created}", {"categories": ["b"]})

    def held():
        return [(each["content"], each["categories"], each["metadata"]) for each in team.admin.all("/memories")]

    before, result = held(), undo(team, agent="scout")
    assert (held(), result["conflicts"]) == ([("Right", ["a", "b"], {"n": 1, "by": "hand"})], [])
    assert "spam" not in str(result)
    assert undo(team, agent="scout")["reverted"] == 0
    undo(team, request_id=result["request_id"])
    assert held() == before


def test_a_tag_goes_and_a_removed_one_returns_though_someone_appended_another(team, agent):
    path = f"/entities/customer/{create(team.admin, 'Acme', tags=['old', 'b2b'])['key']}"
    team.admin.post(f"{path}/transfer", {"owner": "scout"})
    agent.patch(path, {"append": {"tags": ["spam"]}, "remove": {"tags": ["old"]}})
    team.admin.patch(path, {"append": {"tags": ["vip"]}, "override": "Met them"})
    assert "old" in preview(team, team.signed_in("admin"), "undo", agent="scout")[1]
    assert undo(team, agent="scout")["conflicts"] == []
    assert team.admin.get(path)["attributes"]["tags"] == ["b2b", "vip", "old"]


def test_a_real_conflict_shows_the_later_write_and_can_be_undone_anyway(team, agent):
    path = f"/memories/{(id := team.admin.remember('Tea', **SHARED)['id'])}"
    agent.patch(path, {"content": "Coffee"})
    team.admin.patch(path, {"content": "Espresso", "importance": 1})
    agent.remember("Untouched by this", **SHARED)
    client = team.signed_in("admin")
    url, text = preview(team, client, "undo", agent="scout")
    assert ("Espresso" in text, "Undo anyway" in text) == (True, True)

    request_id = client.post(url, {"anyway": id, "reason": "Both wrong"})["X-Request-Id"]
    team.run_jobs()

    held = {(each["content"], each["importance"]) for each in team.admin.all("/memories")}
    assert held == {("Tea", 1), ("Untouched by this", 0.5)}
    undo(team, request_id=request_id)
    assert team.admin.get(path)["content"] == "Espresso"


def test_force_forgets_a_memory_that_someone_repeated(team, agent):
    for each in (agent, team.admin):
        each.remember("Wrong", **SHARED)
    assert [each["code"] for each in undo(team, agent="scout")["conflicts"]] == ["changed_since"]
    assert (undo(team, agent="scout", force=True)["reverted"], team.admin.all("/memories")) == (1, [])
