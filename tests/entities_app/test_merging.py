import pytest

from tests.entities_app.records import create, define, found, limited, names

OLD = "/entities/customer/acme-ltd"


@pytest.fixture
def twins(team, agent):
    """Acme and ACME Ltd, and a deal with each."""
    create(agent, "Acme", tier="gold", tags=["b2b"])
    create(agent, "ACME Ltd", tier="silver", email="hi@acme.example", tags=["eu"])
    define(team, "deal", buyer={"type": "reference", "target": "customer"})
    create(agent, "Rockets", "deal", buyer="customer/acme")
    create(agent, "Anvils", "deal", buyer="customer/acme-ltd")


def merge(api, key="acme-ltd", into="acme", expect=200):
    return api.post(f"/entities/customer/{key}/merge", {"into": f"customer/{into}"}, expect)


def test_after_a_merge_either_name_finds_everything(agent, twins):
    survivor = merge(agent)
    assert survivor["attributes"] == {"email": "hi@acme.example", "tier": "gold", "tags": ["b2b", "eu"]}
    assert agent.get(OLD) == survivor
    assert names(agent, type="customer") == ["Acme"]
    for name in ("Acme", "ACME Ltd", "hi@acme.example"):
        assert found(agent, name, type="customer") == ["Acme"]
    for key in ("acme", "acme-ltd"):
        assert [each["name"] for each in agent.all(f"/entities/customer/{key}/related")] == ["Rockets", "Anvils"]
        assert sorted(found(agent, filter={"buyer": f"customer/{key}"})) == ["Anvils", "Rockets"]
    assert agent.get("/entities/deal/anvils")["attributes"] == {"buyer": "customer/acme"}
    assert agent.patch(OLD, {"attributes": {"language": "vi"}})["key"] == "acme"
    create(agent, "ACME Ltd", expect=409)


def test_reverting_the_merged_record_parts_them_and_keeps_later_work(agent, twins):
    merge(agent)
    agent.patch("/entities/customer/acme", {"append": {"tags": ["later"]}})
    agent.patch("/entities/deal/anvils", {"attributes": {"buyer": "customer/acme"}})
    assert agent.all(f"{OLD}/history")[-1]["merged_into"] == "customer/acme"

    parted = agent.post(f"{OLD}/revert", {"version": 1})
    assert parted["attributes"] == {"email": "hi@acme.example", "tier": "silver", "tags": ["eu"]}
    survivor = agent.get("/entities/customer/acme")
    assert (survivor["attributes"], survivor["aliases"]) == ({"tier": "gold", "tags": ["b2b", "later"]}, [])
    assert agent.get("/entities/deal/anvils")["attributes"] == {"buyer": "customer/acme-ltd"}
    assert found(agent, "hi@acme.example")[0] == "ACME Ltd"


@pytest.mark.slow
@pytest.mark.parametrize("order", [("acme-ltd", "acme"), ("acme", "acme-ltd")])
def test_a_chain_of_merges_parts_in_either_order(agent, twins, order):
    create(agent, "Acme Group")
    before = {record["key"]: (record["aliases"], record["attributes"]) for record in agent.all("/entities")}
    merge(agent)
    merge(agent, "acme", "acme-group")
    assert agent.get(OLD)["attributes"]["email"] == "hi@acme.example"
    agent.post(f"/entities/customer/{order[0]}/revert", {"version": 1})
    assert agent.get(OLD)["key"] == order[0]
    agent.post(f"/entities/customer/{order[1]}/revert", {"version": 1})
    assert {record["key"]: (record["aliases"], record["attributes"]) for record in agent.all("/entities")} == before


def test_parting_needs_the_right_to_write_the_survivor(agent, rival, twins):
    merge(agent)
    agent.post("/entities/customer/acme/transfer", {"owner": "rival"})
    assert agent.post(f"{OLD}/revert", {"version": 1}, 403)["owner"] == "rival"


def test_a_merge_into_itself_its_own_alias_or_another_type_is_refused(agent, twins):
    agent.post(f"{OLD}/merge", {"into": "deal/anvils"}, 400)
    merge(agent, "acme", "acme", 400)
    merge(agent)
    merge(agent, "acme", "acme-ltd", 400)
    merge(agent, expect=409)


def test_likely_duplicates_are_suggested_until_someone_tells_them_apart(agent, twins):
    create(agent, "Lan", phone="+84 90 123 4567")
    create(agent, "Ms Nguyen", phone="090 123 4567")
    create(agent, "Elsewhere", phone="+1 212 123 4567")
    assert agent.get("/entities/duplicates", type="customer")["results"] == [
        {"first": "customer/lan", "second": "customer/ms-nguyen", "reason": "phone"},
        {"first": "customer/acme", "second": "customer/acme-ltd", "reason": "name"},
    ]
    agent.post(f"{OLD}/distinct", {"other": "customer/acme"}, 204)
    assert agent.get(f"{OLD}/duplicates")["results"] == []
    create(agent, "Ms Nguyenn")
    assert [each["reason"] for each in agent.get("/entities/customer/ms-nguyen/duplicates")["results"]] == [
        "phone",
        "spelling",
    ]


def test_relations_read_in_both_directions(agent, twins):
    def related(path):
        return [(each["direction"], each["field"], each["name"]) for each in agent.all(f"/entities/{path}/related")]

    assert related("deal/rockets") == [("out", "buyer", "Acme")]
    assert related("customer/acme") == [("in", "buyer", "Rockets")]
    create(agent, "Odd", "deal", buyer="deal/rockets", expect=400)


def test_a_reference_to_an_unreadable_record_shows_nowhere_and_is_not_lost(team, agent, acme):
    define(team, "deal", about={"type": "reference", "many": True})
    create(agent, "Big", "deal", about=["customer/acme"])
    create(agent, "Small", "deal")
    agent.post("/entities/deal/big/proposals", {"remove": {"about": ["customer/acme"]}})
    seller = limited(team, "seller", deal="write")
    agent.post("/entities/deal/big/transfer", {"owner": "seller"})
    hidden_id = agent.get(acme)["id"]
    for path in ("/entities/deal/big", "/entities/deal/big/history", "/entities/deal/big/related", "/proposals"):
        answer = str(seller.get(path))
        assert "acme" not in answer.lower()
        assert hidden_id not in answer
    assert found(seller, filter={"about": "customer/acme"}) == []
    hidden = create(seller, "Odd", "deal", about=["customer/acme"], expect=400)["detail"]
    assert hidden == create(seller, "Odd", "deal", about=["customer/none"], expect=400)["detail"].replace(
        "none", "acme"
    )

    seller.patch("/entities/deal/big", {"attributes": {"about": ["deal/small"]}})
    assert agent.get("/entities/deal/big")["attributes"] == {"about": ["deal/small", "customer/acme"]}


@pytest.mark.parametrize("by_undo", [False, True])
def test_parting_returns_what_was_accepted_meanwhile(team, agent, rival, by_undo):
    create(agent, "Kept", tier="gold", tags=["a"])
    create(agent, "Gone", company="Old")
    change = {"attributes": {"tier": "iron", "company": "New", "email": "g@x.example"}, "append": {"tags": ["b"]}}
    proposal = rival.post("/entities/customer/gone/proposals", change)
    merge = agent.send("POST", "/entities/customer/gone/merge", {"into": "customer/kept"})
    agent.post(f"/proposals/{proposal['id']}/accept", {"force": True})
    if by_undo:
        team.admin.post("/undo", {"request_id": merge["X-Request-Id"]})
        team.run_jobs()
    else:
        agent.post("/entities/customer/gone/revert", {"version": 1})
    assert agent.get("/entities/customer/kept")["attributes"] == {"tier": "gold", "tags": ["a"]}
    assert agent.get("/entities/customer/gone")["attributes"] == change["attributes"] | {"tags": ["b"]}
