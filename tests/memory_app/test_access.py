"""Scopes, grants and privacy."""

import pytest


def contents(agent, **query):
    return {memory["content"] for memory in agent.all("/memories", **query)}


def test_a_scope_matches_whole_segments_only(team):
    for scope in ["/u/a_b", "/u/a_b/c", "/u/a-b", "/u/a_b2", "/u/a%", "/u/a_b.x", "/u/a_b c", "/u/A_B"]:
        team.admin.remember(f"note in {scope}", scope=scope)
    own = {"note in /u/a_b", "note in /u/a_b/c"}

    assert set(team.admin.recall("note", scopes=["u/a_b/"])) == own
    assert contents(team.admin, scope="/u/a_b") == own
    assert set(team.agent("narrow", read=["/u/a_b"]).recall("note")) == own
    assert team.admin.recall("note", scopes=["/u/a%"]) == ["note in /u/a%"]


def test_agents_named_in_chinese_get_homes_of_their_own(team):
    editor, researcher = team.agent("主编"), team.agent("研究员")

    stored = [editor.remember("选题"), researcher.remember("选题")]

    assert [(m["scope"], m["author"]) for m in stored] == [("/agent/主编", "主编"), ("/agent/研究员", "研究员")]
    assert [memory["id"] for memory in editor.all("/memories")] == [stored[0]["id"]]


def test_a_slice_reads_several_scopes_and_a_wider_scope_is_cut_to_the_grants(team):
    for scope in ("/company/policy", "/company/salaries", "/project/alpha", "/project/beta"):
        team.admin.remember(f"fact of {scope}", scope=scope)
    agent = team.agent("pm", write=["/project/alpha"], read=["/company/policy"])
    granted = {"fact of /company/policy", "fact of /project/alpha"}

    assert set(agent.recall("fact", scopes=["/company", "/project/alpha"])) == set(agent.recall("fact")) == granted
    assert agent.recall("fact", scopes=["/company"]) == ["fact of /company/policy"]
    assert agent.get("/scopes")["count"] == 2


def test_a_read_that_names_a_scope_without_a_grant_is_forbidden(agent):
    assert agent.post("/memories/recall", {"query": "x", "scopes": ["/shared", "/hr"]}, 403)["code"] == "forbidden"
    agent.get("/memories", 403, scope="/hr")
    agent.get("/scopes", 403, path="/hr")


def test_every_write_with_a_read_grant_is_refused_and_audited(team):
    memory = team.admin.remember("policy", scope="/company")
    reader, path = team.agent("reader", read=["/company"]), f"/memories/{memory['id']}"

    reader.post("/memories", {"content": "x", "scope": "/company"}, 403)
    reader.post("/memories", {"content": "x"}, 403)
    reader.patch(path, {"content": "x"}, 403)
    reader.post(f"{path}/restore", {"version": 1}, 403)
    reader.delete(path, 403)
    for selection in ({"scope": "/company"}, {"ids": [memory["id"]]}, {"categories": ["a"]}):
        reader.post("/memories/forget", selection, 403)

    assert reader.get(path) | {"related": []} == memory
    events = team.events(actor="reader")[::-1]
    assert {event["outcome"] for event in events} == {"denied"}
    actions = ["created", "created", "updated", "restored", "forgotten", "forgotten", "forgotten", "forgotten"]
    assert [event["action"] for event in events] == [f"memory.{action}" for action in actions]
    assert events[2]["target"] == memory["id"]


def test_an_unreadable_memory_answers_like_a_missing_one(team, other_team, agent):
    hidden = team.admin.remember("secret", scope="/hr")["id"]
    foreign = other_team.admin.remember("secret", scope="/shared")["id"]

    for method, suffix in [("GET", ""), ("PATCH", ""), ("DELETE", ""), ("GET", "/history"), ("POST", "/restore")]:
        answers = [agent.send(method, f"/memories/{id}{suffix}") for id in (hidden, foreign, "mem_none")]
        assert {(answer.status_code, answer.content) for answer in answers} == {(404, answers[2].content)}
    assert agent.post("/memories/forget", {"ids": [hidden, foreign]}) == {"forgotten": 0}


@pytest.mark.parametrize("admin", [False, True])
def test_a_private_memory_leaves_no_trace_for_another_agent(team, agent, admin):
    other = team.agent("other", admin=admin)
    other.remember("Ada likes tea", scope="/shared", observed_at="2020-01-01T00:00:00Z")

    def view():
        [hit] = other.post("/memories/recall", {"query": "Does Ada like tea?", "explain": True})["results"]
        return hit["explain"], hit["relevance"], other.all("/memories"), other.get("/scopes")

    before = view()
    private = agent.remember("Ada hates tea", scope="/shared/x", private=True, categories=["secret"], speaker="Ada")

    assert view() == before
    other.get(f"/memories/{private['id']}", 404)
    assert other.post("/memories/forget", {"scope": "/shared/x"}) == {"forgotten": 0}
    other.post("/memories", {"content": "Ada hates tea", "scope": "/shared/x", "private": True}, 201)
    assert "Ada hates tea" in agent.recall("tea")


def test_only_its_author_makes_a_memory_private(team, agent):
    other, path = team.agent("other"), f"/memories/{agent.remember('ours', scope='/shared')['id']}"

    other.patch(path, {"private": True}, 403)
    assert other.patch(path, {"content": "edited"})["author"] == "scout"
    agent.patch(path, {"private": True})

    assert (other.recall("edited"), agent.recall("edited")) == ([], ["edited"])


def test_history_hides_what_a_memory_said_while_it_was_private_or_elsewhere(team, agent):
    path = f"/memories/{agent.remember('draft at home')['id']}"
    agent.patch(path, {"content": "private draft", "scope": "/shared", "private": True})
    agent.patch(path, {"content": "published", "private": False})
    other = team.agent("other")

    assert [version["content"] for version in other.all(f"{path}/history")] == ["published"]
    assert len(agent.all(f"{path}/history")) == 3
    other.post(f"{path}/restore", {"version": 1}, 404)


def test_metadata_cannot_change_author_or_scope_and_a_move_needs_a_grant(agent):
    path = f"/memories/{agent.remember('mine')['id']}"

    changed = agent.patch(path, {"metadata": {"author": "admin", "scope": "/hr"}})

    assert (changed["author"], changed["scope"]) == ("scout", "/agent/scout")
    agent.patch(path, {"scope": "/hr"}, 403)


def test_the_tree_counts_descendants_beyond_its_depth(team):
    team.admin.remember("a", scope="/p/alpha/db", categories=["tech"], observed_at="2021-01-01T00:00:00Z")
    team.admin.remember("b", scope="/p/alpha", categories=["plan", "tech"], observed_at="2022-01-01T00:00:00Z")
    team.admin.remember("c", scope="/p/beta", observed_at="2023-01-01T00:00:00Z")
    team.admin.delete(f"/memories/{team.admin.remember('gone', scope='/p/gamma')['id']}")

    tree = team.admin.get("/scopes", path="/p", depth=1)

    assert (tree["path"], tree["count"], tree["newest"]) == ("/p", 3, "2023-01-01T00:00:00Z")
    assert [child["path"] for child in tree["children"]] == ["/p/alpha", "/p/beta"]
    assert tree["children"][0] == {
        "path": "/p/alpha",
        "count": 2,
        "categories": ["plan", "tech"],
        "oldest": "2021-01-01T00:00:00Z",
        "newest": "2022-01-01T00:00:00Z",
        "children": [],
    }


def test_the_list_filters_and_pages_newest_first(team, agent):
    drafts = [{"content": str(n), "scope": "/shared", "observed_at": f"202{n // 3}-01-01T00:00:00Z"} for n in range(7)]
    agent.post("/memories/batch", {"memories": drafts})
    team.admin.remember("old", scope="/shared", categories=["Hà Nội"], observed_at="2001-01-01T00:00:00Z")

    assert [memory["content"] for memory in agent.all("/memories", limit=2)] == [*"6543210", "old"]
    assert contents(agent, author="admin") == contents(agent, category="Ha\u0300 No\u0323\u0302i") == {"old"}
