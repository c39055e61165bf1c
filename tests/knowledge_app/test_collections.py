import pytest

from tests.cast import in_parallel
from tests.knowledge_app.library import Library, found


def names(api):
    return [collection["name"] for collection in api.all("/collections")]


def grants(team, agent):
    return team.admin.get(f"/agents/{agent}")["collections"]


def test_a_collection_is_shared_unless_said_otherwise(team, agent):
    created = team.admin.post("/collections", {"name": "Sổ tay 手册"}, 201)
    team.admin.post("/collections", {"name": "payroll", "shared": False}, 201)

    assert (created["shared"], created["embedder"], created["documents"], created["version"]) == (True, None, 0, 1)
    assert names(agent) == ["Sổ tay 手册"]
    assert agent.get("/collections/Sổ tay 手册")["id"] == created["id"]
    assert names(team.admin) == ["Sổ tay 手册", "payroll"]


@pytest.mark.parametrize("name", ["", " ", "a/b", "line\nbreak", "..", "x" * 201, 7])
def test_a_name_that_cannot_stand_in_a_url_is_refused(team, name):
    assert "name" in team.admin.post("/collections", {"name": name}, 400)["errors"]


def test_of_many_who_create_one_name_at_once_one_succeeds(team):
    answers = in_parallel(lambda _: team.admin.send("POST", "/collections", {"name": "faq"}).status_code, range(6))

    assert sorted(answers) == [201, 409, 409, 409, 409, 409]


def test_only_admins_write_and_each_refusal_is_audited(team, agent, library):
    document = library.send("Hours", "We open at nine.")

    agent.post("/collections", {"name": "mine"}, 403)
    agent.patch(library.path, {"shared": False}, 403)
    agent.delete(library.path, 403)
    agent.post(f"{library.path}/documents", {"title": "Hours", "text": "Never open."}, 403)
    agent.post(f"/documents/{document['id']}/retry", None, 403)
    agent.delete(f"/documents/{document['id']}", 403)

    assert [event["outcome"] for event in team.events(actor="scout")] == ["denied"] * 6


def test_an_agent_without_a_grant_finds_no_trace_of_a_collection(team, agent, other_team):
    payroll = Library(team, "payroll", shared=False)
    document = payroll.add("Salaries", "The director earns 90,000 a year.")
    clerk = team.agent("clerk", collections=["payroll"])
    query = "What does the director earn?"

    assert found(clerk, query) == ["The director earns 90,000 a year."]
    for outsider in (agent, other_team.admin):
        assert names(outsider) == found(outsider, query, min_relevance=0) == []
        for route in ("", "/chunks", "/file"):
            assert outsider.get(f"/documents/{document['id']}{route}", 404) == outsider.get(f"/documents/x{route}", 404)
    agent.get("/collections/payroll/documents", 403)
    hidden, missing = (
        agent.post("/knowledge/search", {"query": query, "collections": [name]}, 403) for name in ("payroll", "nothing")
    )
    assert hidden["detail"].replace("payroll", "nothing") == missing["detail"]


def test_whoever_could_read_a_missing_collection_is_told_that_it_is_missing(team):
    early = team.agent("early", collections=["planned"])

    for api in (early, team.admin):
        api.post("/knowledge/search", {"query": "anything", "collections": ["planned"]}, 404)


def test_unsharing_takes_effect_at_once(team, agent, library):
    library.add("Hours", "The shop opens at nine.")

    changed = team.admin.patch(library.path, {"shared": False}, headers={"If-Match": '"1"'})

    assert changed["version"] == 2
    assert found(agent, "When does the shop open?") == []
    assert team.admin.patch(library.path, {"shared": True}, 412, headers={"If-Match": '"1"'})["code"] == "stale_version"


def test_grants_and_passages_follow_a_rename(team):
    payroll = Library(team, "payroll", shared=False)
    payroll.add("Payday", "Wages are paid on the 25th.")
    clerk = team.agent("clerk", collections=["payroll", "other"])

    team.admin.patch(payroll.path, {"name": "wages"})
    Library(team, "payroll", shared=False)

    assert grants(team, "clerk") == ["wages", "other"]
    assert names(clerk) == ["wages"]
    assert found(clerk, "When are wages paid?", collections=["wages"]) == ["Wages are paid on the 25th."]
    assert len(team.events(action="agent.updated")) == 1


def test_a_rename_that_would_open_a_collection_to_an_agent_is_refused(team):
    payroll = Library(team, "payroll", shared=False)
    team.agent("early", collections=["planned"])

    refusal = team.admin.patch(payroll.path, {"name": "planned"}, 409)

    assert (refusal["code"], "early" in refusal["detail"]) == ("name_granted", True)
    assert names(team.admin) == ["payroll"]


def test_deleting_a_collection_takes_its_documents_files_and_grants(team):
    payroll = Library(team, "payroll", shared=False)
    document = payroll.add("Payday", "Wages are paid on the 25th.")
    clerk = team.agent("clerk", collections=["payroll"])

    team.admin.delete(payroll.path)
    Library(team, "payroll", shared=False)

    team.admin.get(f"/documents/{document['id']}", 404)
    assert (payroll.stored_files(), payroll.indexed()) == ([], 0)
    assert grants(team, "clerk") == names(clerk) == []


def test_a_collection_can_move_to_another_embedder_and_is_searchable_throughout(team, library, scripted):
    library.add("Hours", "The shop opens at nine.")
    assert "embedder" in team.admin.patch(library.path, {"embedder": "remote"}, 400)["errors"]
    scripted.serve(team, "embedding", "remote", default=False)

    team.admin.patch(library.path, {"embedder": "remote"})

    assert library.find("shop opens") == ["The shop opens at nine."]
    library.add("Returns", "Returns take ten days.")
    assert {"The shop opens at nine.\n\nHours", "Returns take ten days."} <= set(scripted.embedded)
    assert team.admin.post("/knowledge/search", {"query": "shop opens"})["notices"] == []
