from rollbook_core.api.models import Reply
from rollbook_core.tenants.models import Tenant


def item(key, **more):
    return {"namespace": ["shared", "a"], "key": key, **more}


def values(agent):
    return {each["key"]: each["value"] for each in agent.post("/store/items/search", {})["items"]}


def test_reads_come_before_puts_and_the_last_put_of_a_key_wins(agent):
    agent.post("/store/batch", {"puts": [item("old", value={"n": 1})]})
    answer = agent.post(
        "/store/batch",
        {
            "gets": [item("new"), item("old")],
            "searches": [{"filter": {"n": 1}}],
            "listings": [{"root": "/shared"}],
            "puts": [
                item("new", value={"n": 2}),
                item("new", value={"n": 3}),
                item("old", value=None),
                item("x", value=None),
            ],
        },
    )
    assert [each and each["value"] for each in answer["gets"]] == [None, {"n": 1}]
    assert ([each["key"] for each in answer["searches"][0]["items"]], answer["listings"]) == (
        ["old"],
        [{"namespaces": [["a"]]}],
    )
    assert values(agent) == {"new": {"n": 3}}


def test_one_refused_put_keeps_all_from_being_stored(agent):
    agent.post("/store/batch", {"puts": [item("a", value={}), item("b", value={}, namespace=["hr"])]}, 403)
    agent.post("/store/batch", {"puts": [item("a", value={}), item("b")]}, 400)
    assert values(agent) == {}


def test_a_retry_does_not_overwrite_a_later_put_and_no_value_is_kept_for_it(team, agent):
    agent.put("/store/items", item("a", value={"text": "zero"}))
    batch, once = {"gets": [item("a")], "puts": [item("a", value={"text": "one"})]}, {"Idempotency-Key": "once"}
    agent.post("/store/batch", batch, headers=once)
    agent.put("/store/items", item("a", value={"text": "two"}))
    agent.post("/store/batch", batch, headers=once)
    assert values(agent) == {"a": {"text": "two"}}
    with team.transaction():
        assert Reply.objects.get().body == "{}"


def test_masking_reaches_a_value_and_leaves_its_key(team, agent):
    Tenant.objects.filter(id=team.tenant.id).update(masking=["card"])
    card = "4111111111111111"
    agent.post("/store/batch", {"puts": [item(card, value={"text": f"My card is {card}"})]})
    [found] = agent.post("/store/batch", {"gets": [item(card)]})["gets"]
    assert (found["key"], found["value"]) == (card, {"text": "My card is [card number]"})
