import json

import pytest

from tests.cast import in_parallel
from tests.entities_app.records import create, define, found, limited, names


def test_a_new_record_belongs_to_its_creator_and_says_who_wrote_each_value(agent):
    body = {"type": "customer", "name": " Acme  Ltd ", "attributes": {"tier": "gold"}, "source": "ticket 7"}
    response = agent.send("POST", "/entities", body)
    record = response.json()
    assert (response.status_code, response["ETag"]) == (201, '"1"')
    assert (record["key"], record["name"], record["owner"], record["archived"]) == (
        "acme-ltd",
        "Acme Ltd",
        "scout",
        False,
    )
    assert record["provenance"]["tier"] == {
        "actor": "scout",
        "proposer": None,
        "at": record["created_at"],
        "source": "ticket 7",
        "version": 1,
    }
    assert agent.get("/entities/customer/acme-ltd") == record


def test_a_key_made_from_a_name_keeps_its_script(agent):
    keys = {
        "Công ty Ánh Dương": "công-ty-ánh-dương",
        "北京 科技": "北京-科技",
        "हिन्दी": "हिन्दी",
        "A/B Tests": "a-b-tests",
    }
    for name, key in keys.items():
        assert create(agent, name)["key"] == key
        assert agent.get(f"/entities/customer/{key}")["name"] == name
    assert create(agent, "🙂")["key"] != create(agent, "🙃")["key"]


def test_orders_5501_and_5502_stay_two_records(agent):
    create(agent, "Order 5501", "topic")
    create(agent, "Order 5502", "topic")
    assert found(agent, "order 5501") == ["Order 5501", "Order 5502"]
    assert found(agent, "what happened to order 5502?")[0] == "Order 5502"
    assert agent.get("/entities/duplicates", type="topic")["results"] == []
    assert agent.get("/entities/topic/order-5501/duplicates")["results"] == []


def test_a_taken_key_or_unique_value_is_a_conflict(agent, acme):
    assert create(agent, "ACME", expect=409)["code"] == "key_taken"
    taken = create(agent, "Other", email="Hello@Acme.example", expect=409)
    assert (taken["code"], taken["existing"]) == ("value_taken", "customer/acme")
    agent.patch(acme, {"attributes": {"email": None}})
    create(agent, "Other", email="hello@acme.example")


def test_parallel_creators_of_one_record_make_one(agent):
    def attempt(number):
        body = {"type": "customer", "name": f"Lan {number}", "attributes": {"email": "lan@example.com"}}
        return agent.send("POST", "/entities", body).status_code

    assert sorted(in_parallel(attempt, range(8))) == [201] + [409] * 7


def test_attributes_merge_and_null_clears(agent, acme):
    record = agent.patch(acme, {"attributes": {"tier": None, "language": "vi"}, "source": "call"})
    assert record["attributes"] == {"email": "hello@acme.example", "language": "vi", "tags": ["b2b"]}
    assert {name: fact["source"] for name, fact in record["provenance"].items()} == {
        "name": None,
        "email": None,
        "language": "call",
        "tags": None,
    }


def test_a_change_that_changes_nothing_adds_no_version(agent, acme):
    assert agent.patch(acme, {"attributes": {"tier": "gold"}, "append": {"tags": ["b2b"]}})["version"] == 1


def test_append_and_remove_change_lists_and_aliases(agent, acme):
    record = agent.patch(acme, {"append": {"tags": ["vip", "eu"], "aliases": ["AC"]}, "remove": {"tags": ["b2b"]}})
    assert (record["attributes"]["tags"], record["aliases"]) == (["vip", "eu"], ["AC"])
    assert "tags" not in agent.patch(acme, {"remove": {"tags": ["vip", "eu"]}})["attributes"]
    assert "append.tier" in agent.patch(acme, {"append": {"tier": ["x"]}}, 400)["errors"]


def test_sixteen_parallel_writers_lose_no_update(team, agent, acme):
    in_parallel(lambda number: agent.patch(acme, {"append": {"tags": [f"tag {number}"]}}), range(16))
    record = agent.get(acme)
    assert sorted(record["attributes"]["tags"]) == sorted(["b2b", *(f"tag {number}" for number in range(16))])
    assert [version["version"] for version in agent.all(f"{acme}/history")] == list(range(1, 18))
    team.run_jobs()
    assert agent.post("/entities/search", {"query": "tag"})["notices"] == []


def test_of_parallel_writers_that_read_one_version_only_one_lands(agent, acme):
    def attempt(number):
        return agent.send(
            "PATCH", acme, {"attributes": {"tier": f"t{number}"}}, headers={"If-Match": '"1"'}
        ).status_code

    assert sorted(in_parallel(attempt, range(8))) == [200] + [412] * 7


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "given", "stored", "bad"),
    [
        ("text", " as typed ", " as typed ", [5, "", ["a"], {"ref": "x"}]),
        ("number", 1e22, 10**22, ["12", True, 10**400]),
        ("boolean", False, False, ["yes", 0]),
        ("date", "2025-03-01", "2025-03-01", ["01/03/2025", "2025-02-30"]),
        ("datetime", "2025-03-01T09:30:00+07:00", "2025-03-01T02:30:00Z", ["soon", "0001-01-01T00:00:00+07:00"]),
        ("email", " Lân@Example.COM ", "lân@example.com", ["lan", "a@b@c.d"]),
        ("phone", "+84 (90) 123-4567", "+84901234567", ["call me", "+0", "1"]),
        ("phone", "(171)  555-2222 x12", "(171) 555-2222 x12", []),
        ("url", "Example.com/About", "https://example.com/About", ["javascript:alert(1)", "no address", "a@b.com"]),
        ({"type": "choice", "choices": ["Gold", "Silver"]}, "gold", "Gold", ["bronze"]),
    ],
)
def test_values_are_normalised_and_bad_ones_name_their_field(team, kind, given, stored, bad):
    define(team, "thing", value=kind)
    assert create(team.admin, "One", "thing", value=given)["attributes"] == {"value": stored}
    assert names(team.admin, type="thing", filter=json.dumps({"value": given})) == ["One"]
    for value in bad:
        assert list(create(team.admin, "Two", "thing", value=value, expect=400)["errors"]) == ["attributes.value"]


def test_an_unknown_field_or_type_lists_the_known_ones(agent):
    assert "email, phone, company" in create(agent, "Acme", teir="gold", expect=400)["detail"]
    assert "customer, topic" in create(agent, "Acme", "client", expect=400)["detail"]


def test_a_required_field_can_be_neither_left_out_nor_cleared(team, agent):
    define(team, "deal", value={"type": "number", "required": True})
    assert "required" in create(agent, "Big", "deal", expect=400)["detail"]
    create(agent, "Big", "deal", value=0)
    agent.patch("/entities/deal/big", {"attributes": {"value": None}}, 400)


def test_grants_decide_which_types_are_read_and_written(team, acme):
    reader, stranger = limited(team, "reader", customer="read"), limited(team, "stranger", topic="write")
    assert reader.get(acme)["name"] == "Acme"
    assert create(reader, "New", expect=403)["code"] == "forbidden"
    assert reader.post(f"{acme}/proposals", {"name": "New"}, 403)["code"] == "forbidden"
    assert stranger.get(acme, 404) == stranger.get("/entities/customer/nobody", 404)
    stranger.get("/entities", 403, type="customer")
    stranger.post("/entities/search", {"query": "Acme", "type": "customer"}, 403)
    assert names(stranger) == found(stranger, "Acme") == found(stranger, "hello@acme.example") == []
    assert [each["name"] for each in stranger.all("/entity-types")] == ["topic"]


def test_another_tenant_sees_nothing_and_may_use_the_same_values(other_team, acme):
    other_team.admin.get(acme, 404)
    assert found(other_team.admin, "Acme") == []
    create(other_team.admin, "Acme", email="hello@acme.example")


def test_audit_events_name_no_field_of_the_tenants_own(team, agent):
    define(team, "secretkind", secretfield="text")
    record = create(agent, "Secretname", "secretkind", secretfield="secretvalue")
    agent.patch("/entities/secretkind/secretname", {"attributes": {"secretfield": "secret2"}})
    assert "secret" not in json.dumps(team.events()).lower()
    assert [event["action"] for event in team.events(target=record["id"])] == ["entity.updated", "entity.created"]
    assert agent.all("/entities/secretkind/secretname/history")[-1]["changed"] == ["attributes.secretfield"]


def test_a_repeated_request_creates_once(agent):
    body, headers = {"type": "topic", "name": "Pricing"}, {"Idempotency-Key": "one"}
    assert agent.post("/entities", body, 201, headers=headers) == agent.post("/entities", body, 201, headers=headers)


def test_put_creates_or_changes_under_the_same_owners(agent, rival):
    path = "/entities/customer/crm-7"
    assert "name" in agent.put(path, {"attributes": {"tier": "gold"}}, 400)["errors"]
    agent.put(path, {"name": "Mai", "attributes": {"tier": "gold"}}, 201)
    record = agent.put(path, {"attributes": {"company": "Sen"}}, 200)
    assert (record["owner"], record["attributes"]) == ("scout", {"company": "Sen", "tier": "gold"})
    assert rival.put(path, {"name": "Lan"}, 403)["code"] == "not_owner"


def test_a_namesake_gets_a_key_of_its_own(agent):
    body = {"type": "customer", "name": "Trần Thị Mai"}
    keys = [agent.post("/entities", body | {"namesake": True}, 201)["key"] for _ in range(3)]
    assert (keys[0], len(set(keys))) == ("trần-thị-mai", 3)
    assert "namesake" in agent.post("/entities", body, 409)["detail"]
