"""The tools, through the official client."""

import asyncio

import pytest

from context_app.mcp.tools import AS_JSON, TOOLS
from tests.cast import Api

ACME = {"type": "customer", "key": "acme"}
SAMPLES = {"string": "x", "array": ["x"], "integer": 1, "number": 1, "boolean": True}


@pytest.fixture
def owner(team):
    owner = team.agent("crm")
    owner.post("/entities", {**ACME, "name": "Acme", "attributes": {"tier": "silver"}})
    return owner


def test_a_memory_is_remembered_recalled_and_forgotten(call, agent, team):
    memory = call(agent, "remember", content="Lan thích trà sen", scope=None, categories=["drinks"])
    found = call(agent, "recall", query="trà")
    assert [(hit["id"], hit["content"]) for hit in found["results"]] == [(memory["id"], "Lan thích trà sen")]
    assert team.admin.get(f"/receipts/{found['receipt']}")["items"][0]["id"] == memory["id"]
    assert call(agent, "forget", ids=[memory["id"]]) == {"forgotten": 1}
    assert call(agent, "recall", query="trà")["results"] == []
    assert [event["action"] for event in team.events(actor="scout")] == ["memory.forgotten", "memory.created"]


def test_knowledge_and_context_come_with_citations(call, agent, team, owner):
    team.admin.post("/collections", {"name": "faq"})
    team.admin.post("/collections/faq/documents", {"title": "Refunds", "text": "A refund takes five days."})
    team.run_jobs()
    agent.remember("Acme asked for a refund in May.", entities=["customer/acme"])
    [passage] = call(agent, "search_knowledge", query="How long does a refund take?")["results"]
    assert passage["citation"].startswith("Refunds")
    text = call(agent, "get_context", query="How long does a refund take?", entities=["customer/acme"])
    assert all(part in text for part in ("silver", "in May", "five days"))


@pytest.mark.slow
def test_an_owner_updates_a_record_and_anyone_else_is_told_to_propose(call, agent, owner, team):
    change = {**ACME, "attributes": {"tier": "gold"}}
    refusal = call(agent, "update_entity", refused=True, **change)
    assert "crm" in refusal
    assert "propose_change" in refusal
    assert [(event["action"], event["outcome"]) for event in team.events(actor="scout")] == [
        ("entity.updated", "denied")
    ]
    assert call(agent, "propose_change", **change)["status"] == "pending"
    assert call(owner, "update_entity", **change, version=1)["version"] == 2
    assert "get_entity" in call(owner, "update_entity", refused=True, **change, version=1)
    assert call(owner, "update_entity", **ACME, attributes={"tier": None})["attributes"] == {}
    [hit] = call(agent, "search_entities", query="acme")["results"]
    assert call(agent, "get_entity", type=hit["type"], key=hit["key"])["provenance"]["name"]["actor"] == "crm"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("remember", {"content": "x", "scope": "/hr"}, "You may write in /agent/scout, /shared."),
        ("remember", {"text": "x"}, "The fields are: "),
        ("remember", {"content": "a\0b"}, "NUL"),
        ("remember", {"content": "x", "importance": 7}, "importance: "),
        ("forget", {}, "Say what to forget"),
        ("get_entity", {"type": "customer", "key": "../../agents"}, "search_entities"),
        ("get_entity", {"key": "customer/acme"}, "`type` and `key`"),
        ("get_entity", {**ACME, "as_of": {"a": 1}}, "RFC 3339"),
        ("update_entity", {**ACME, "version": "latest"}, "get_entity"),
    ],
)
def test_a_refusal_says_what_to_do_and_is_audited(call, agent, team, tool, arguments, advice):
    assert advice in call(agent, tool, refused=True, **arguments)
    assert [event["outcome"] for event in team.events(actor="scout")] == ["denied"]


@pytest.mark.slow
def test_each_described_argument_is_one_that_its_route_takes(call, agent):
    for tool in TOOLS.values():
        arguments = {
            name: '{"a": 1}' if AS_JSON in schema["description"] else SAMPLES[schema["type"]]
            for name, schema in tool.arguments.items()
        }
        # Unknown fields are named in order, and before any other fault.
        assert "last: Unknown field" in call(agent, tool.name, refused=True, **arguments, last=1)


@pytest.mark.slow
def test_no_tool_shows_a_narrowed_key_another_customer(call, owner):
    bob = {"type": "customer", "key": "bob"}
    owner.post("/entities", {**bob, "name": "Bob Zanzibar"})
    secret = owner.remember("Bob buys tea in Zanzibar", scope="/shared", entities=["customer/bob"])
    key = Api(owner.post("/keys", {"scopes": ["/shared"], "entities": ["customer/acme"], "ttl_seconds": 60})["api_key"])
    answers = [
        *(call(key, tool, query="Bob tea") for tool in ("recall", "get_context", "search_entities")),
        *(call(key, tool, refused=True, **bob) for tool in ("get_entity", "update_entity", "propose_change")),
        call(key, "get_context", refused=True, query="tea", entities=["customer/bob"]),
        call(key, "remember", refused=True, content="Bob is gone", entities=["customer/bob"]),
    ]
    assert "Zanzibar" not in str(answers)
    assert call(key, "forget", ids=[secret["id"]]) == {"forgotten": 0}
    assert call(key, "remember", content="Acme buys tea")["entities"] == ["customer/acme"]


def test_a_turn_of_one_conversation_comes_back_in_the_next(call, agent):
    for session, words in (("a", "I am allergic to peanuts."), ("b", "What can I eat?")):
        answer = call(
            agent, "add_turn", session=session, about="customer/mai", messages=[{"role": "user", "content": words}]
        )
    assert "peanuts" in answer


def test_empty_optional_arguments_are_left_out_except_in_forget(call, agent):
    def empty(tool):
        blanks = {"string": "", "array": []}
        return {name: blanks.get(schema["type"]) for name, schema in TOOLS[tool].arguments.items()}

    memory = call(agent, "remember", **empty("remember") | {"content": "Lan likes tea"})
    assert call(agent, "recall", **empty("recall") | {"query": "tea"})["results"][0]["id"] == memory["id"]
    said = [{"role": "user", "content": "Hello", "name": "", "observed_at": None}]
    assert "Hello" in call(
        agent, "add_turn", **empty("add_turn") | {"session": "a", "about": "customer/mai", "messages": said}
    )
    assert "empty" in call(agent, "forget", refused=True, ids=[], scope="/agent/scout")
    assert agent.recall("tea")[0] == "Lan likes tea"


def test_no_argument_is_an_object_that_a_strict_schema_would_close(call, owner):
    assert "object" not in {each["type"] for tool in TOOLS.values() for each in tool.arguments.values()}
    assert call(owner, "update_entity", **ACME, attributes='{"tier": "vàng"}')["attributes"] == {"tier": "vàng"}
    assert len(call(owner, "search_entities", filter='{"tier": {"$in": ["vàng"]}}')["results"]) == 1
    assert "JSON object" in call(owner, "update_entity", refused=True, **ACME, attributes="tier=gold")


def test_a_context_is_sent_once_with_its_receipt(connect, agent):
    agent.remember("Lan likes jasmine tea")

    async def run():
        async with connect(agent) as client:
            return await client.call_tool("get_context", {"query": "tea"})

    result = asyncio.run(run())
    assert result.model_dump_json().count("jasmine") == result.content[0].text.count("jasmine") == 1
    assert result.meta["rollbook"]["receipt"].startswith("rcp_")


def test_an_agent_creates_a_record_and_changes_it_with_one_tool(call, agent):
    assert [call(agent, "put_entity", type="topic", key="tea", name=name)["version"] for name in "AB"] == [1, 2]
