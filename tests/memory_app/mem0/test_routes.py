"""The mapping of mem0's calls. Its real clients are run by `make test-mem0` and `make test-js`."""

import pytest

from tests.cast import Api

URL = "http://testserver/mem0"
PEOPLE = [
    ("a", {"user_id": "lan", "metadata": {"n": 1}, "timestamp": 1_700_000_000}),
    ("b", {"user_id": "lan", "agent_id": "bot", "run_id": "7", "metadata": {"n": 2}}),
    ("c", {"user_id": "lan2"}),
    ("d", {"agent_id": "bot"}),
    ("e", {"user_id": "agent", "run_id": "bot"}),
    ("f", {"user_id": "..", "app_id": "Huế/a.b (1)"}),
]


def add(api, text, expect=200, **options):
    return api.post(f"{URL}/v3/memories/add/", {"messages": [{"content": text}], "infer": False, **options}, expect)


def found(api, filters, route="", **options):
    answer = api.post(f"{URL}/v3/memories/{route}", {"filters": filters, **options})
    return "".join(sorted(each["memory"][-1] for each in answer["results"]))


def test_filters_select_the_same_in_a_listing_and_a_search(agent):
    for letter, options in PEOPLE:
        added = add(agent, f"Tea {letter}", **options)["results"][0]
        assert all(added[name] == value for name, value in options.items() if name != "timestamp")
    lan = {"user_id": "lan"}
    for filters, expected in [
        (lan, "ab"),
        ({"agent_id": "bot"}, "bd"),
        ({"agent_id": "run"}, ""),
        ({"user_id": "*"}, "abcef"),
        ({"user_id": ".."}, "f"),
        ({"app_id": "Huế/a.b (1)"}, "f"),
        ({"user_id": {"in": ["lan2", "agent"]}}, "ce"),
        ({"user_id": {"in": []}}, ""),
        ({"OR": [{"user_id": "lan2"}, {"run_id": "7"}]}, "bc"),
        ({"AND": [lan, {"NOT": [{"run_id": "*"}]}]}, "a"),
        ({"AND": [lan, {"metadata": {"n": {"gte": 2}}}]}, "b"),
        (lan | {"created_at": {"gte": "2023-11-14", "lte": "2023-11-14"}}, "a"),
        (lan | {"keywords": {"icontains": "TEA B"}}, "b"),
    ]:
        assert found(agent, filters) == found(agent, filters, "search/", query="tea") == expected, filters
    assert found(agent, lan, start_date="2024-01-01") == "b"
    assert found(agent, lan, "search/", query="tea", metadata={"n": 1}, fields=["memory"]) == "a"


@pytest.mark.parametrize(
    "filters",
    [
        {},
        {"user_id": None},
        {"user_id": ""},
        {"user_id": {}},
        {"userId": "lan"},
        {"metadata": {"n": 1}},
        {"AND": {"user_id": "lan"}},
        {"OR": [{"user_id": "lan"}, {}]},
        {"user_id": {"like": "l"}},
        {"user_id": "lan", "metadata": {"n": {"contains": "x"}}},
        {"user_id": "lan", "created_at": {"gte": "soon"}},
    ],
)
def test_a_filter_that_is_not_understood_is_refused(agent, filters):
    assert agent.post(f"{URL}/v3/memories/", {"filters": filters}, 400)["code"] == "invalid"


def test_grants_tenants_undo_and_erasure_apply(team, other_team, agent):
    anyone = {"user_id": "*"}
    memory = add(agent, "Tea a", user_id="lan", run_id="1")["results"][0]
    add(agent, "Tea b", user_id="minh")
    assert agent.get(f"/memories/{memory['id']}")["scope"] == "/shared/mem0/user/lan/run/1"
    reader = team.agent("reader", read=["/shared"])
    assert found(reader, anyone) == "ab"
    add(reader, "Tea c", 403, user_id="lan")
    reader.delete(f"{URL}/v1/memories/?user_id=lan", 403)
    lans = Api(agent.post("/keys", {"scopes": ["/shared/mem0/user/lan"], "ttl_seconds": 60})["api_key"])
    assert found(lans, anyone) == "a"
    for outsider in (team.agent("apart", write=["/apart"]), other_team.admin):
        assert found(outsider, anyone) == ""
        outsider.get(f"{URL}/v1/memories/{memory['id']}/", 404)

    deletion = agent.send("DELETE", f"{URL}/v1/memories/?user_id=*")
    assert found(agent, anyone) == ""
    team.admin.post("/undo", {"request_id": deletion["X-Request-Id"]})
    team.run_jobs()
    team.admin.post("/erasures", {"scope": "/shared/mem0/user/lan"})
    team.run_jobs()
    assert found(agent, anyone) == "b"


def test_a_chat_model_extracts_the_facts(agent, chat_model):
    chat_model.answer({"facts": ["Lan sống ở Huế."]})
    results = add(agent, "Tôi là Lan, tôi sống ở Huế.", user_id="lan", infer=True)["results"]
    assert [each["memory"] for each in results] == ["Lan sống ở Huế."]
