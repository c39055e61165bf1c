import pytest

HOME = "/agent/scout"


def test_a_memory_is_searchable_before_the_model_fills_in_what_was_left_out(agent, judge, now):
    judge.says("Lan likes tea", scope=f"{HOME}/people", categories=["drinks"], importance=0.8)
    memory = agent.remember("Lan likes tea")
    assert (memory["analysis"], agent.recall("tea"), judge.asked) == ("pending", ["Lan likes tea"], [])
    after = now(memory)
    assert [after[name] for name in ("analysis", "scope", "categories", "importance")] == [
        "done",
        f"{HOME}/people",
        ["drinks"],
        0.8,
    ]
    assert agent.recall("tea", scopes=[f"{HOME}/people"]) == ["Lan likes tea"]
    last = agent.all(f"/memories/{memory['id']}/history")[-1]
    assert (last["actor"], last["action"], last["derived_from"]) == ("system", "memory.analysed", [memory["id"]])
    agent.post(f"/memories/{memory['id']}/restore", {"version": 1})
    assert (now(memory)["scope"], len(judge.asked)) == (HOME, 1)


def test_without_a_model_nothing_is_analysed(agent, now):
    assert now(agent.remember("Lan likes tea"))["analysis"] == "none"


def test_what_the_writer_gave_never_changes_even_if_it_equals_the_default(agent, judge, now):
    judge.says("Lan likes tea", scope="people", categories=["drinks"], importance=0.9)
    after = now(agent.remember("Lan likes tea", scope=HOME, importance=0.5))
    assert (after["scope"], after["importance"], after["categories"]) == (HOME, 0.5, ["drinks"])


def test_a_field_that_is_edited_or_repeated_first_is_no_longer_left_out(agent, judge, now):
    judge.says("Lan likes tea", scope="people", categories=["drinks"], importance=0.9)
    memory = agent.remember("Lan likes tea")
    agent.patch(f"/memories/{memory['id']}", {"importance": 0.5})
    agent.remember("Lan likes tea", scope=HOME)
    after = now(memory)
    assert (after["scope"], after["importance"], after["categories"]) == (HOME, 0.5, ["drinks"])


def test_a_memory_with_nothing_to_ask_costs_no_call(agent, judge, now):
    after = now(agent.remember("Lan likes tea", scope=HOME, categories=[], importance=0.2))
    assert (after["analysis"], after["version"], judge.asked) == ("done", 1, [])


@pytest.mark.slow
@pytest.mark.parametrize("scope", ["/shared", "/", "/agent/scouts", "../other", "a//b", "a/b/c/d", "x" * 61, "a\nb", 7])
def test_a_memory_is_filed_only_in_a_fit_scope_below_where_it_landed(agent, judge, now, scope):
    judge.says("Lan likes tea", scope=scope, importance=0.7)
    after = now(agent.remember("Lan likes tea"))
    assert (after["scope"], after["importance"], after["analysis"]) == (HOME, 0.7, "done")


@pytest.mark.parametrize("grants", [{"read": ["/shared/press"]}, {"read": ["/shared"], "write": ["/shared/press"]}])
def test_a_memory_is_never_filed_where_another_agent_gains_access(team, agent, judge, now, grants):
    team.agent("reporter", **grants)
    agent.remember("Launch is in May", scope="/shared/press")
    judge.says("Salaries rise", scope="/shared/press/pay")
    assert now(agent.remember("Salaries rise", root="/shared"))["scope"] == "/shared"
    assert "/shared/press" not in str(judge.asked[-1])


def test_the_existing_tree_and_categories_are_offered_and_their_spelling_is_kept(agent, judge, now):
    now(agent.remember("Minh runs", scope=f"{HOME}/People", categories=["Habits"]))
    judge.says("Lan likes tea", scope="people/lan", categories=["habits", " ", "tea", "Tea"])
    after = now(agent.remember("Lan likes tea"))
    assert (after["scope"], after["categories"]) == (f"{HOME}/People/lan", ["Habits", "tea"])
    assert (judge.asked[-1]["existing_scopes"], judge.asked[-1]["existing_categories"]) == (
        [f"{HOME}/People"],
        ["Habits"],
    )


def test_the_turns_of_a_thread_are_neither_filed_nor_consolidated(agent, judge, now):
    judge.says("Hates tea", scope="drinks", categories=["tea"], action="supersede", other="Likes tea")
    turns = [agent.remember(text, thread="call") for text in ("Likes tea", "Hates tea")]
    assert [(now(turn)["scope"], now(turn)["status"]) for turn in turns] == [(HOME, "active")] * 2
    assert now(turns[1])["categories"] == ["tea"]


def test_a_repeat_at_the_destination_absorbs_the_memory(agent, judge, now):
    judge.says("Lan likes tea", scope="people", importance=0.9)
    filed = now(agent.remember("Lan likes tea", scope=f"{HOME}/people", importance=0.1))
    repeat = now(agent.remember("Lan likes tea"))
    assert (repeat["status"], repeat["superseded_by"], now(filed)["importance"]) == ("superseded", filed["id"], 0.9)
    assert agent.post(f"/memories/{repeat['id']}/restore")["status"] == "active"


def test_a_call_holds_one_author_scope_and_privacy_and_no_one_elses_secrets(team, agent, judge):
    other = team.agent("other")
    other.remember("Lan likes secret tea", scope="/shared/hidden", categories=["hush"], private=True)
    other.remember("Lan likes secret coffee", scope="/shared", private=True)
    for text in ("Lan likes tea", "Minh runs"):
        agent.remember(text, root="/shared")
    agent.remember("Lan likes my tea", root="/shared", private=True)
    team.run_jobs()
    assert [[memory["text"] for memory in data["memories"]] for data in judge.asked[2:]] == [
        ["Lan likes tea", "Minh runs"],
        ["Lan likes my tea"],
    ]
    assert not [word for word in ("secret", "hidden", "hush") if word in str(judge.asked[2:])]
    assert "my tea" not in str(judge.asked[2])


def test_a_filed_fact_is_not_stored_again_by_extraction(agent, judge, now):
    judge.says("Lan likes tea.", scope="people")
    filed = now(agent.remember("Lan likes tea."))
    (again,) = agent.post("/memories/extract", {"text": "Lan likes tea.", "store": True})["results"]
    assert (again["id"], again["scope"]) == (filed["id"], filed["scope"])
