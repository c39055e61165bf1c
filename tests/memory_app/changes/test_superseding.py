from itertools import permutations

import pytest

from memory_app.models import Memory
from memory_app.services.pairs import date_superseded
from tests.cast import in_parallel

FEBRUARY, JUNE, NOVEMBER = (f"2025-{month}-01T00:00:00Z" for month in ("02", "06", "11"))


def plan(agent, name, at, **fields):
    return agent.remember(f"I'm on the {name} plan.", fact="plan", observed_at=at, **fields)


def spells(agent, **query):
    """Each value with its start and end, in order."""
    memories = agent.all("/memories", **query) + agent.all("/memories", status="superseded", **query)
    return sorted((each["observed_at"], each["content"].split()[3], each["valid_until"]) for each in memories)


def undo(team, agent_name):
    job = team.admin.post("/undo", {"agent": agent_name, "since": "2020-01-01T00:00:00Z"})
    team.run_jobs()
    assert team.admin.get(f"/jobs/{job['id']}")["status"] == "done"


def test_a_memory_supersedes_those_that_it_names(agent):
    old = agent.remember("Text me on 555 0100", observed_at=FEBRUARY)
    new = agent.remember("Use 555 0199", observed_at=JUNE, supersedes=[old["id"], old["id"]])
    old = agent.get(f"/memories/{old['id']}")
    assert (old["status"], old["superseded_by"], old["valid_until"]) == ("superseded", new["id"], JUNE)
    assert agent.recall("555") == ["Use 555 0199"]
    history = agent.all(f"/memories/{old['id']}/history")
    assert [(each["action"], each["valid_until"]) for each in history] == [
        ("memory.created", None),
        ("memory.superseded", JUNE),
    ]
    assert agent.post(f"/memories/{old['id']}/restore", {})["valid_until"] is None


def test_superseding_needs_the_grants_and_a_refusal_stores_nothing(team):
    theirs = team.admin.remember("Read only", scope="/theirs")["id"]
    hidden = team.admin.remember("Private", scope="/mine", private=True)["id"]
    writer = team.agent("writer", write=["/mine"], read=["/theirs"])
    for id, status in ((theirs, 403), (hidden, 400), ("mem_none", 400)):
        batch = [{"content": "Fine", "scope": "/mine"}, {"content": "New", "scope": "/mine", "supersedes": [id]}]
        problem = writer.post("/memories/batch", {"memories": batch}, status)
    assert list(problem["errors"]) == ["memories.1.supersedes"]
    assert writer.all("/memories", scope="/mine") == []


def test_a_repeat_does_not_supersede_itself(agent):
    first = agent.remember("Tea at four")
    assert agent.remember("Tea at four", supersedes=[first["id"]])["status"] == "active"


@pytest.mark.slow
@pytest.mark.parametrize("last", ["Team", "Basic"])
@pytest.mark.parametrize("batched", [False, True])
def test_the_latest_value_of_a_fact_is_active_in_whatever_order_they_come(agent, last, batched):
    for number, order in enumerate(permutations([("Basic", FEBRUARY), ("Pro", JUNE), (last, NOVEMBER)])):
        scope = f"/shared/{number}"
        drafts = [
            {"content": f"I'm on the {name} plan.", "fact": "plan", "observed_at": at, "scope": scope}
            for name, at in order
        ]
        for batch in [drafts] if batched else [[draft] for draft in drafts]:
            agent.post("/memories/batch", {"memories": batch})
        assert spells(agent, scope=scope) == [
            (FEBRUARY, "Basic", JUNE),
            (JUNE, "Pro", NOVEMBER),
            (NOVEMBER, last, None),
        ]


def test_of_many_writers_at_once_the_latest_wins(agent):
    in_parallel(lambda day: plan(agent, f"P{day}", f"2025-03-{day:02}T00:00:00Z"), range(1, 9))
    found = spells(agent)
    assert [end for _, _, end in found] == [*(start for start, _, _ in found[1:]), None]
    assert len(found) == 8


def test_a_fact_is_kept_apart_by_scope_entities_privacy_and_name(team, agent):
    agent.post("/entities", {"type": "customer", "name": "Lan", "key": "lan"})
    plan(agent, "Basic", FEBRUARY, scope="/shared")
    plan(agent, "A", JUNE, scope="/shared/below")
    plan(agent, "B", JUNE, scope="/shared", entities=["customer/lan"])
    plan(agent, "C", JUNE, scope="/shared", private=True)
    plan(team.agent("other"), "D", NOVEMBER, scope="/shared", private=True)
    agent.remember("I'm on the Basic plan.", fact="old plan", scope="/shared")
    assert agent.all("/memories", status="superseded") == []
    agent.remember("I'm on the E plan.", fact=" Plan ", scope="/shared", entities=["customer/lan"])
    assert [each["content"] for each in agent.all("/memories", status="superseded")] == ["I'm on the B plan."]


def test_a_repeat_gives_a_memory_its_facts_name(agent):
    unnamed = agent.remember("I'm on the Basic plan.", observed_at=FEBRUARY)
    assert plan(agent, "Basic", FEBRUARY)["id"] == unnamed["id"]
    plan(agent, "Pro", JUNE)
    assert spells(agent) == [(FEBRUARY, "Basic", JUNE), (JUNE, "Pro", None)]


def test_editing_a_date_or_a_name_puts_the_fact_in_order_again(agent):
    plan(agent, "Basic", JUNE)
    pro = plan(agent, "Pro", NOVEMBER)
    agent.patch(f"/memories/{pro['id']}", {"observed_at": FEBRUARY})
    assert spells(agent) == [(FEBRUARY, "Pro", JUNE), (JUNE, "Basic", None)]
    team = plan(agent, "Team", NOVEMBER)
    agent.patch(f"/memories/{team['id']}", {"fact": None})
    assert spells(agent) == [(FEBRUARY, "Pro", JUNE), (JUNE, "Basic", None), (NOVEMBER, "Team", None)]


def test_an_earlier_value_comes_back_only_when_restored_after_the_later_is_forgotten(agent):
    basic, pro = plan(agent, "Basic", FEBRUARY), plan(agent, "Pro", JUNE)
    assert agent.post(f"/memories/{basic['id']}/restore", {}, 409)["existing"] == pro["id"]
    agent.delete(f"/memories/{pro['id']}")
    assert agent.all("/memories") == []
    assert agent.post(f"/memories/{basic['id']}/restore", {})["status"] == "active"


def test_undo_takes_back_values_supersessions_and_rejections(team, agent):
    rogue = team.agent("rogue")
    plan(agent, "Basic", FEBRUARY, scope="/shared/a")
    plan(rogue, "Wrong", NOVEMBER, scope="/shared/a")
    plan(agent, "Pro", JUNE, scope="/shared/a")
    tea, milk, later = (agent.remember(text, scope="/shared/b")["id"] for text in ("Tea", "Milk", "Coffee"))
    rogue.remember("Water", scope="/shared/b", supersedes=[tea])
    rogue.post(f"/memories/{milk}/outdated", {"by": later, "outdated": False})
    undo(team, "rogue")
    assert spells(agent, scope="/shared/a") == [(FEBRUARY, "Basic", JUNE), (JUNE, "Pro", None)]
    assert {each["content"] for each in agent.all("/memories", scope="/shared/b")} == {"Tea", "Milk", "Coffee"}
    assert [each["holds_despite"] for each in agent.all(f"/memories/{milk}/history")] == [[], [later], []]


def test_erasing_a_memory_takes_its_id_out_of_rejections(team, agent):
    milk, later = (agent.remember(text, scope="/shared")["id"] for text in ("Milk", "Coffee"))
    agent.post(f"/memories/{milk}/outdated", {"by": later, "outdated": False})
    team.admin.post("/erasures", {"memories": [later]})
    team.run_jobs()
    assert [each["holds_despite"] for each in agent.all(f"/memories/{milk}/history")] == [[], []]


def test_what_was_superseded_before_ends_were_kept_gets_one(team, agent):
    plan(agent, "Basic", FEBRUARY)
    plan(agent, "Pro", JUNE)
    with team.transaction():
        Memory.objects.update(valid_until=None)
    assert (date_superseded(actor=team.system), date_superseded(actor=team.system)) == (1, 0)
    assert spells(agent)[0] == (FEBRUARY, "Basic", JUNE)


def extract(agent, text, **fields):
    return agent.post("/memories/extract", {"text": text, "store": True, **fields})["results"]


def test_an_extracted_fact_can_change_back(agent):
    for name, at in (("Basic", FEBRUARY), ("Pro", JUNE), ("Basic", NOVEMBER)):
        agent.recall("plan")
        extract(agent, f"I'm on the {name} plan.", observed_at=at)
    assert spells(agent) == [(JUNE, "Pro", None), (NOVEMBER, "Basic", None)]


def test_a_closed_session_redates_what_its_user_said_again_and_not_what_the_assistant_did(team, agent):
    extract(agent, "I'm on the Basic plan. I live in Hue.", observed_at=FEBRUARY)
    agent.recall("plan")
    said = [{"role": "user", "content": "I'm on the Basic plan."}, {"role": "assistant", "content": "I live in Hue."}]
    agent.post("/sessions/chat/messages", {"messages": said})
    agent.post("/sessions/chat/close")
    team.run_jobs()
    dated = {each["content"]: each["observed_at"] == FEBRUARY for each in agent.all("/memories")}
    assert dated == {"I'm on the Basic plan.": False, "I live in Hue.": True}


def test_served_text_confirms_nothing(agent):
    extract(agent, "I'm on the Basic plan.", observed_at=FEBRUARY)
    extract(agent, agent.recall("plan")[0])
    extract(agent, agent.post("/context", {"query": "plan"})["text"], observed_at=NOVEMBER)
    assert spells(agent) == [(FEBRUARY, "Basic", None)]
