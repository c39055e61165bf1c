import pytest

ACME, GLOBEX = "customer/acme", "customer/globex"


def active(agent):
    return sorted(memory["content"] for memory in agent.all("/memories"))


def notes(agent):
    return [pair["note"] for pair in agent.all("/pairs")]


@pytest.fixture
def customers(agent):
    for name in ("acme", "globex"):
        agent.post("/entities", {"type": "customer", "name": name, "key": name})


@pytest.mark.parametrize("one_batch", [False, True])
def test_hates_tea_supersedes_likes_tea_which_stays_in_history(team, agent, judge, now, one_batch):
    judge.says("Likes tea", scope="drinks")
    judge.says("Hates tea", action="supersede", other="Likes tea")
    likes = agent.remember("Likes tea")
    if not one_batch:
        team.run_jobs()
    hates = now(agent.remember("Hates tea"))
    assert (agent.recall("tea"), hates["scope"]) == (["Hates tea"], "/agent/scout/drinks")
    assert (now(likes)["status"], now(likes)["superseded_by"]) == ("superseded", hates["id"])
    last = agent.all(f"/memories/{likes['id']}/history")[-1]
    assert (last["content"], last["actor"], last["derived_from"]) == ("Likes tea", "system", [hates["id"]])


def test_the_later_observation_wins_whichever_was_written_last(team, agent, judge):
    judge.says("Likes tea", action="supersede", other="Hates tea")
    agent.remember("Hates tea", observed_at="2024-06-01T00:00:00Z")
    agent.remember("Likes tea", observed_at="2020-01-01T00:00:00Z")
    team.run_jobs()
    assert active(agent) == ["Hates tea"]


def test_facts_that_can_both_be_true_both_stay(team, agent, judge):
    texts = ["Lan runs Acme's help desk", "Lan works at Acme"]
    for text in reversed(texts):
        agent.remember(text)
    team.run_jobs()
    assert judge.asked[0]["memories"][1]["similar"][0]["text"] == "Lan works at Acme"
    assert (active(agent), notes(agent)) == (texts, [])


def test_a_merge_is_two_versions_that_restores_reverse(agent, judge, now):
    merged = "Lan drinks 2 cups of green tea each morning"
    judge.says("Lan drinks 2 cups of tea each morning", action="merge", other="Lan drinks green tea", merged=merged)
    older = agent.remember("Lan drinks green tea", categories=["tea"], importance=0.9)
    newer = now(agent.remember("Lan drinks 2 cups of tea each morning"))
    assert (agent.recall("green"), newer["categories"], newer["importance"]) == ([merged], ["tea"], 0.9)
    assert agent.all(f"/memories/{newer['id']}/history")[-1]["derived_from"] == [newer["id"], older["id"]]
    agent.post(f"/memories/{newer['id']}/restore", {"version": 1})
    agent.post(f"/memories/{older['id']}/restore")
    assert active(agent) == ["Lan drinks 2 cups of tea each morning", "Lan drinks green tea"]


def test_a_rewording_gives_way_to_the_memory_that_the_model_prefers(agent, judge, now):
    judge.says("Lan likes tea", action="merge", other="Lan likes green tea", merged="Lan likes green tea.")
    older = agent.remember("Lan likes green tea")
    assert now(agent.remember("Lan likes tea"))["superseded_by"] == older["id"]
    assert active(agent) == ["Lan likes green tea"]


@pytest.mark.slow
@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (2, 0, 1)])
def test_a_fact_that_touches_two_others_does_not_merge_all_three(team, agent, judge, order):
    facts = ["Lan eats vegan food", "Lan runs marathons", "Lan eats vegan food before she runs marathons"]
    everything = "Lan eats vegan food and runs marathons, and eats before she runs"

    def merge_all(body):
        answer = judge.reply(body)
        for verdict, memory in zip(answer["memories"], judge.asked[-1]["memories"], strict=True):
            if memory.get("similar"):
                text = everything + " too" * len(judge.asked)
                verdict |= {"action": "merge", "other": memory["similar"][0]["id"], "merged": text}
        return answer

    judge.server.answer(merge_all)
    for position in order:
        agent.remember(facts[position])
        team.run_jobs()
    assert len(active(agent)) == 2
    assert set(notes(agent)) <= {"The model would merge them, but one of them is a merge already."}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second", "merged", "fault"),
    [
        ("客户喜欢喝绿茶", "客户每天喝绿茶", "The customer drinks green tea daily", "its text changes the language"),
        (
            "Acme has 12 seats",
            "Acme has seats in Hanoi",
            "Acme has seats in Hanoi",
            "its text loses a number or a date",
        ),
        ("Lan works with Minh", "Lan works in sales", "Lan works in sales", "its text loses a name"),
        ("Likes tea", "Likes green tea", "", "it gave no text"),
    ],
)
def test_a_lossy_merge_is_refused_and_listed_for_a_person(team, agent, judge, first, second, merged, fault):
    judge.says(second, action="merge", other=first, merged=merged)
    for text in (first, second):
        agent.remember(text)
    team.run_jobs()
    assert active(agent) == sorted([first, second])
    assert notes(agent) == [f"The model would merge them, but {fault}."]


@pytest.mark.parametrize(
    ("text", "fields", "fault"),
    [
        ("Lan hates tea", {"metadata": {"user": 2}}, "their metadata differs"),
        ("Lan hates tea", {"expires_at": "2999-01-01T00:00:00Z"}, "that one expires first"),
        ("Minh likes tea", {}, "they seem to be about different subjects"),
    ],
)
def test_a_doubtful_supersession_is_left_to_a_person(team, agent, judge, text, fields, fault):
    judge.says(text, action="supersede", other="Lan likes tea")
    agent.remember("Lan likes tea")
    agent.remember(text, **fields)
    team.run_jobs()
    assert (len(active(agent)), notes(agent)) == (2, [f"The model would keep only the newer one, but {fault}."])


@pytest.mark.slow
@pytest.mark.parametrize(
    "apart", [{"scope": "/shared/b"}, {"private": True}, {"entities": [GLOBEX]}, {"entities": []}, {"speaker": "Minh"}]
)
def test_the_model_can_touch_only_neighbours_that_it_was_shown(team, agent, judge, customers, apart):
    likes = agent.remember("Likes tea", **{"scope": "/shared", "entities": [ACME], **apart})
    for other in (likes["id"], "m1", "m2"):
        judge.says(f"Hates tea {other}", action="supersede", other=other)
    team.run_jobs()
    hates = agent.remember(f"Hates tea {likes['id']}", scope="/shared", entities=[ACME])
    team.run_jobs()
    assert "similar" not in judge.asked[-1]["memories"][0]
    assert active(agent) == [hates["content"], "Likes tea"]


def test_a_neighbour_that_is_edited_during_the_call_is_left_alone(agent, judge, now):
    likes = now(agent.remember("Likes tea"))
    judge.says("Hates tea", action="supersede", other="Likes tea")
    judge.server.answer(
        lambda body: agent.patch(f"/memories/{likes['id']}", {"content": "Owns a cat"}) and judge.reply(body)
    )
    assert now(agent.remember("Hates tea"))["analysis"] == "done"
    assert active(agent) == ["Hates tea", "Owns a cat"]


def test_facts_about_a_record_become_the_authors_proposals_and_never_writes(team, agent, judge, customers, now):
    stated = [("tier", "gold"), ("tags", "tea"), ("email", "not an address"), ("height", 3)]
    facts = [{"entity": ACME, "field": field, "value": value} for field, value in stated]
    judge.says("Acme is gold", facts=[*facts, {"entity": GLOBEX, "field": "tier", "value": "gold"}])
    memory = now(agent.remember("Acme is gold", entities=[ACME]))
    assert agent.get(f"/entities/{ACME}")["attributes"] == {}
    proposals = team.admin.all("/proposals")
    assert {(each["entity"], each["proposer"]) for each in proposals} == {(ACME, "scout")}
    assert (len(proposals), memory["analysis"]) == (2, "done")
    for each in proposals:
        agent.post(f"/proposals/{each['id']}/accept")
    assert agent.get(f"/entities/{ACME}")["attributes"] == {"tier": "gold", "tags": ["tea"]}
    assert memory["id"] in agent.all(f"/entities/{ACME}/history")[-1]["derived_from"]


def test_a_private_memory_proposes_nothing(team, agent, judge, customers, now):
    judge.says("Acme is gold", facts=[{"entity": ACME, "field": "tier", "value": "gold"}])
    assert now(agent.remember("Acme is gold", entities=[ACME], private=True))["analysis"] == "done"
    assert team.admin.all("/proposals") == []


def test_one_sentence_extracted_about_two_customers_is_two_memories(agent, customers):
    for reference in (ACME, GLOBEX, ACME):
        agent.post("/memories/extract", {"text": "Prefers email.", "entities": [reference], "store": True})
    assert sorted(memory["entities"] for memory in agent.all("/memories")) == [[ACME], [GLOBEX]]
