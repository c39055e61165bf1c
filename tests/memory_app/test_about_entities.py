import pytest

ACME, BOLT, TOPIC = "customer/acme", "customer/bolt", "topic/pricing"


@pytest.fixture(autouse=True)
def records(agent):
    for reference, name in ((ACME, "Acme"), (BOLT, "Công ty Bolt"), (TOPIC, "Pricing")):
        type_name, key = reference.split("/")
        agent.post("/entities", {"type": type_name, "key": key, "name": name})


def listed(agent, entity):
    return {memory["content"] for memory in agent.all("/memories", entity=entity)}


def test_the_same_text_about_two_customers_is_two_memories(agent):
    for entities, status in (([ACME], 201), ([BOLT], 201), ([ACME, BOLT], 201), ([BOLT, ACME, ACME], 200)):
        agent.post("/memories", {"content": "Prefers email", "entities": entities}, status)

    assert [memory["entities"] for memory in agent.all("/memories", entity=BOLT)] == [[ACME, BOLT], [BOLT]]


def test_recall_filters_by_entity_and_lifts_one_that_the_query_names(agent):
    for entity in (BOLT, ACME):
        agent.remember("Wants a call on Monday", entities=[entity])

    def found(query, **options):
        return [hit["entities"] for hit in agent.post("/memories/recall", {"query": query, **options})["results"]]

    assert found("When should we call cong ty bolt?") == [[BOLT], [ACME]]
    assert found("When should we call Acme?") == [[ACME], [BOLT]]
    assert found("call", entities=[BOLT, TOPIC]) == [[BOLT]]


def test_a_missing_and_an_unreadable_record_are_refused_alike(team):
    blind = team.agent("blind", entity_types=[{"type": "topic", "access": "read"}])

    def refusal(reference):
        return blind.post("/memories", {"content": "x", "entities": [reference]}, 400)["detail"].replace(reference, "")

    assert refusal(ACME) == refusal("customer/nobody")
    blind.post("/memories", {"content": "x", "entities": [TOPIC]}, 403)
    blind.post("/memories/recall", {"query": "x", "entities": [ACME]}, 400)
    blind.get("/memories", 400, entity=ACME)


def test_a_link_that_the_reader_may_not_follow_is_left_out_and_survives_its_edit(team, agent):
    path = f"/memories/{agent.remember('Asked about prices', scope='/shared', entities=[ACME, TOPIC])['id']}"
    blind = team.agent("blind", entity_types=[{"type": "topic", "access": "write"}])

    assert blind.get(path)["entities"] == blind.all(f"{path}/history")[0]["entities"] == [TOPIC]
    assert blind.patch(path, {"entities": []})["entities"] == []
    assert agent.get(path)["entities"] == [ACME]


def test_changing_and_restoring_links_moves_the_memory_between_records(agent):
    path = f"/memories/{agent.remember('Pays late', entities=[ACME])['id']}"

    agent.patch(path, {"entities": [BOLT]})
    assert (listed(agent, ACME), listed(agent, BOLT)) == (set(), {"Pays late"})

    agent.post(f"{path}/restore", {"version": 1})
    assert (listed(agent, ACME), listed(agent, BOLT)) == ({"Pays late"}, set())
    assert [version["changed"] for version in agent.all(f"{path}/history")] == [[], ["entities"], ["entities"]]


def test_after_a_merge_either_name_finds_everything_until_it_is_reverted(agent):
    agent.remember("Pays late", entities=[ACME])
    path = f"/memories/{agent.remember('Likes calls', entities=[BOLT])['id']}"

    agent.post(f"/entities/{BOLT}/merge", {"into": ACME})

    assert listed(agent, ACME) == listed(agent, BOLT) == {"Pays late", "Likes calls"}
    assert agent.patch(path, {"entities": [ACME]})["version"] == 1
    agent.post(f"/entities/{BOLT}/revert", {"version": 1})
    assert (listed(agent, ACME), listed(agent, BOLT)) == ({"Pays late"}, {"Likes calls"})
