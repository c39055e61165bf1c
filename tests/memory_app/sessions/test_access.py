from tests.talk import customers, said, say

SHARED = {"scope": "/shared"}


def test_agents_that_hold_a_scope_share_its_sessions(team, agent):
    other = team.agent("writer")
    say(agent, "From scout.", **SHARED)
    say(other, "From writer.", **SHARED)

    assert [m["author"] for m in agent.get("/sessions/chat/messages", **SHARED)["results"]] == ["scout", "writer"]


def test_one_id_in_two_scopes_or_two_tenants_is_two_sessions(team, other_team, agent):
    stranger, neighbour = other_team.agent("scout"), team.agent("writer")
    for number, each in enumerate((agent, neighbour, stranger)):
        say(each, str(number))

    assert [said(each) for each in (agent, neighbour, stranger)] == [["0"], ["1"], ["2"]]


def test_a_read_grant_reads_and_changes_nothing(team, agent):
    reader = team.agent("reader", read=["/shared"])
    say(agent, "A lamp.", **SHARED)

    assert said(reader, **SHARED) == ["A lamp."]
    assert len(reader.post("/sessions/chat/recall", {"query": "lamp"}, query=SHARED)["results"]) == 1
    assert [session["id"] for session in reader.all("/sessions")] == ["chat"]
    say(reader, "No.", expect=403, **SHARED)
    reader.patch("/sessions/chat", {"variables": {"a": 1}}, 403, query=SHARED)
    reader.post("/sessions/chat/close", None, 403, query=SHARED)
    reader.delete("/sessions/chat/messages/last", 403, query=SHARED)
    reader.delete("/sessions/chat", 403, query=SHARED)
    assert [event["outcome"] for event in team.events(actor="reader")] == ["denied"] * 5


def test_a_session_outside_the_grants_leaves_no_trace(team, agent):
    say(agent, "A secret.", **SHARED)
    outsider, below = team.agent("outsider", write=["/elsewhere"]), team.agent("below", write=["/shared/below"])

    for each, status in ((outsider, 403), (below, 404)):
        there, missing = (each.get(f"/sessions/{name}", status, **SHARED)["detail"] for name in ("chat", "nothing"))
        assert there == missing
        each.get("/sessions/chat/messages", status, **SHARED)
        each.post("/sessions/chat/recall", {"query": "secret"}, status, query=SHARED)
        assert each.all("/sessions", scope="/") == []


def test_the_list_covers_the_home_scope_unless_told_otherwise(agent):
    say(agent, "Hi", session="home")
    say(agent, "Hi", session="deep", scope="/agent/scout/deep")
    say(agent, "Hi", session="common", **SHARED)
    agent.post("/sessions/home/close")

    def listed(**query):
        return [session["id"] for session in agent.all("/sessions", limit=1, **query)]

    assert listed() == ["deep", "home"]
    assert listed(scope="/") == ["common", "deep", "home"]
    assert (listed(closed="true"), listed(closed="false")) == (["home"], ["deep"])


def test_links_need_a_write_grant_and_show_only_to_readers_of_the_type(team, agent):
    customers(agent, "acme")
    reader = team.agent("reader", entity_types=[{"type": "customer", "access": "read"}])
    blind = team.agent("blind", entity_types=[])
    say(agent, "Hi", entities=["customer/acme"], **SHARED)

    say(reader, "Hi", entities=["customer/acme"], expect=403)
    say(blind, "Hi", entities=["customer/acme"], expect=400)
    assert say(reader, "Me too", entities=["customer/acme"], **SHARED)["entities"] == ["customer/acme"]
    assert blind.get("/sessions/chat", **SHARED)["entities"] == []
    assert "acme" not in blind.post("/sessions/chat/close", None, 403, query=SHARED)["detail"]
