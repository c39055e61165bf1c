import pytest

from tests.entities_app.records import create, define, found, names


def test_a_tenant_starts_with_customers_and_topics(agent):
    types = {each["name"]: [field["name"] for field in each["fields"]] for each in agent.all("/entity-types")}
    assert types == {
        "customer": ["email", "phone", "company", "tier", "language", "preferred_style", "tags"],
        "topic": ["summary", "published_on", "tags"],
    }


def test_only_an_admin_defines_types_and_what_is_read_can_be_sent_back(team, agent):
    fields = agent.get("/entity-types/customer")["fields"]
    agent.put("/entity-types/customer", {"fields": fields}, 403)
    assert team.admin.put("/entity-types/customer", {"fields": fields})["version"] == 1
    team.admin.put("/entity-types/customer", {"fields": []}, 412, headers={"If-Match": '"7"'})
    agent.get("/entity-types/nothing", 404)


def test_a_definition_that_makes_no_sense_is_refused(team):
    for fields in (
        {"Name": "text"},
        {"a": "text", "A": "text"},
        {"$gt": "text"},
        {"a": "colour"},
        {"a": "choice"},
        {"a": {"choices": ["x"]}},
        {"a": {"type": "reference", "target": "nothing"}},
        {"a": {"owner": "nobody"}},
    ):
        assert next(iter(define(team, "thing", expect=400, **fields)["errors"])).startswith("fields.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ({}, 3),
        ({"code": "number"}, 1),
        ({"code": "reference"}, 3),
        ({"code": {"unique": True}}, 2),
        ({"code": {"required": True}}, 1),
        ({"code": {"type": "choice", "choices": ["007"]}}, 2),
        ({"code": "text", "new": {"required": True}}, 4),
    ],
)
def test_a_change_that_would_lose_values_is_refused_with_their_count(team, fields, count):
    define(team, "thing", code="text")
    for name, code in (("A", "12"), ("B", "12"), ("C", "007"), ("D", None)):
        create(team.admin, name, "thing", code=code)
    refusal = define(team, "thing", expect=409, **fields)
    assert (refusal["code"], refusal["count"]) == ("records_in_the_way", count)
    assert team.admin.get("/entity-types/thing")["version"] == 1
    assert team.admin.get("/entities/thing/c")["attributes"] == {"code": "007"}


def test_values_that_fit_are_carried_over_to_the_new_definition(team, agent):
    define(team, "thing", size="text", tag="text", line="text", sku="text")
    create(agent, "Nine", "thing", size="9", tag="x", line="030-0074321", sku="a")
    create(agent, "Ten", "thing", size="10")
    create(agent, "Same", "thing", line="030 111 2222", sku="b")
    define(team, "thing", size="number", tag={"many": True}, line="phone", sku={"unique": True})
    assert agent.get("/entities/thing/nine")["attributes"] == {
        "size": 9,
        "tag": ["x"],
        "line": "030-0074321",
        "sku": "a",
    }
    assert names(agent, type="thing", sort="size") == ["Nine", "Ten", "Same"]
    assert found(agent, "+49 30 1112222")[0] == "Same"
    create(agent, "Copy", "thing", sku="b", expect=409)


def test_only_an_unused_type_can_be_deleted(team, acme):
    assert team.admin.delete("/entity-types/customer", 409)["count"] == 1
    define(team, "post", about={"type": "reference", "target": "topic"})
    assert team.admin.delete("/entity-types/topic", 409)["code"] == "type_in_use"
    team.admin.delete("/entity-types/post")
    team.admin.get("/entity-types/post", 404)


def test_a_renamed_field_and_choice_keep_values_provenance_history_and_proposals(team, agent, rival):
    define(team, "deal", stage={"type": "choice", "choices": ["open", "won"]})
    create(agent, "Tea", "deal", stage="open")
    path = "/entities/deal/tea"
    before = agent.patch(path, {"attributes": {"stage": "won"}, "source": "call"})
    proposal = rival.post(f"{path}/proposals", {"attributes": {"stage": "open"}})
    phase = {"type": "choice", "choices": ["active", "closed"], "renamed_from": "stage"}
    for _ in range(2):
        define(team, "deal", phase=phase | {"renamed_choices": {"open": "active", "won": "closed"}})
    (after,) = agent.all("/entities", type="deal", filter='{"phase": "closed"}')
    assert (after["provenance"]["phase"], after["version"]) == (before["provenance"]["stage"], 2)
    assert [each["attributes"] for each in agent.all(f"{path}/history")] == [{"phase": "active"}, {"phase": "closed"}]
    agent.post(f"/proposals/{proposal['id']}/accept")
    assert agent.get(path)["attributes"] == {"phase": "active"}
    assert "no field nothing" in define(team, "deal", other={"renamed_from": "nothing"}, expect=400)["detail"]
