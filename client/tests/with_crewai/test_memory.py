import asyncio
import copy
from datetime import UTC, datetime, timedelta

import pytest
from chat_model import Calls
from crewai import LLM
from crewai.events.event_bus import crewai_event_bus
from crewai.events.types.memory_events import MemoryQueryCompletedEvent, MemorySaveCompletedEvent
from crewai.flow.flow import Flow, start
from crews import crew, member
from rollbook_client import Forbidden
from rollbook_client.crewai import RollbookAgent, RollbookMemory


@pytest.fixture
def memory(agent):
    return RollbookMemory(client=agent)


def contents(matches):
    return [match.record.content for match in matches]


def test_a_second_crew_is_told_what_the_first_found_out(agent, home, model):
    model.answer_in_turn("The supplier in Huế closes on Mondays.")
    crew("Check on the supplier.", memory=RollbookMemory()).kickoff()
    crew("Plan a visit to the supplier.", memory=RollbookMemory()).kickoff()
    assert ["closes on Mondays" in prompt for prompt in model.prompts] == [False, True]
    assert not [each for each in agent.memories(scope=home) if "Helper" in each.content or "short" in each.content]


@pytest.mark.parametrize("question", ["Can I return order 88?", "Đơn hàng 88 có đổi được không?", "订单88可以退吗"])
def test_a_support_crews_second_run_knows_what_the_customer_asked(memory, model, question):
    support = crew("Answer this customer. Be kind.\n{message}", memory=memory)
    support.kickoff_for_each([{"message": question}, {"message": "What did I ask you last time?"}])
    assert f"Asked: {question}" in model.prompts[1]


def test_a_tasks_own_sentences_do_not_crowd_out_what_is_known(memory, model):
    steps = [f"Step {n} of the stock count is to count shelf {n}." for n in range(6)]
    memory.remember_many([*steps, "The scanner is broken."])
    crew(" ".join(steps), memory=memory).kickoff()
    assert "The scanner is broken." in model.prompts[0]


def test_a_crews_memory_survives_kickoff_for_each(memory, model):
    model.answer_in_turn("The warehouse code is 4711.", "Noted.")
    crew("Open the warehouse on {day}.", memory=memory).kickoff_for_each([{"day": "Monday"}, {"day": "Friday"}])
    assert ["4711" in prompt for prompt in model.prompts] == [False, True]


@pytest.mark.parametrize(
    "view", [lambda own: own, lambda own: own.scope("/notes"), lambda own: own.slice(["/notes", "/other"])]
)
def test_an_agents_own_memory_survives_kickoff_for_each(memory, model, view):
    memory.remember("The warehouse code is 4711.", scope="/notes")
    team = crew("Open the warehouse on {day}.", member(kind=RollbookAgent, memory=view(memory)), member("Other"))
    team.kickoff_for_each([{"day": "Monday"}, {"day": "Friday"}])
    assert ["4711" in prompt for prompt in model.prompts] == [True, False, True, False]


def test_a_plain_agent_that_loses_its_memory_in_a_copy_says_so(memory, model, caplog):
    crew("Open on {day}.", member(memory=memory)).kickoff_for_each([{"day": "Monday"}])
    assert "RollbookAgent" in caplog.text
    assert {body["model"] for body in model.bodies} == {"scripted"}


def test_a_lone_agent_recalls_and_saves(memory, model):
    memory.remember("The warehouse code is 4711.")
    model.answer_in_turn("The warehouse opens at nine.")
    member(memory=memory).kickoff("How do I get into the warehouse?")
    assert "4711" in model.prompts[0]
    assert "The warehouse opens at nine." in contents(memory.recall("opening time"))


def test_a_flow_remembers_and_recalls(memory):
    class Notes(Flow):
        @start()
        def note(self):
            self.remember("The launch is on 3 March.", scope="/plans")
            return self.recall("When is the launch?")

    assert contents(Notes(memory=memory).kickoff()) == ["The launch is on 3 March."]


def test_crewais_own_memory_tools_reach_rollbook(memory, model):
    save = Calls("save_to_memory", {"contents": ["The safe is behind the map."]})
    model.answer_in_turn(save, Calls("search_memory", {"queries": ["safe"]}), "Done.")
    crew("Look around.", memory=memory).kickoff()
    assert "Found memories:" in model.prompts[-1]
    assert "behind the map" in model.prompts[-1]


def test_the_weights_decide_the_order(agent):
    agent.remember("The office is on Elm Street.", importance=1, observed_at=datetime.now(UTC) - timedelta(days=400))
    # Another street would outdate the first, and go ahead of it under any weights.
    agent.remember("The office cat likes Oak leaves.", importance=0.1)
    by_age = RollbookMemory(recency_weight=1, importance_weight=0).recall("office")[0]
    by_importance = RollbookMemory(recency_weight=0, importance_weight=1).recall("office")[0]
    assert ("Oak" in by_age.record.content, by_age.match_reasons) == (True, ["semantic", "recency"])
    assert ("Elm" in by_importance.record.content, by_importance.record.created_at.tzinfo) == (True, None)


def test_scopes_slices_and_management_count_from_the_root(memory):
    alpha = memory.scope("/project/alpha").remember("Alpha uses Postgres.", categories=["db"])
    memory.remember("Beta uses Redis.", scope="project/beta", categories=["db", "cache"], metadata={"n": 1})
    memory.remember("Gamma uses files.", scope="/other")
    assert alpha.scope == "/project/alpha"
    assert contents(memory.scope("/project/alpha").recall("uses")) == ["Alpha uses Postgres."]
    assert len(memory.slice(["/project/beta", "/other"]).recall("uses")) == 2
    assert memory.list_scopes("/project") == ["/project/alpha", "/project/beta"]
    assert memory.tree(max_depth=1) == "/ (3 records)\n  /other (1 records)\n  /project (2 records)"
    assert (memory.info().record_count, memory.list_categories()) == (3, {"db": 2, "cache": 1})
    assert memory.update(alpha.id, content="Alpha uses SQLite.", scope="/other").scope == "/other"
    assert [record.content for record in memory.list_records("/other", offset=1)] == ["Alpha uses SQLite."]
    assert (memory.forget(record_ids=[]), memory.forget(metadata_filter={"n": 1})) == (0, 1)
    with pytest.raises(ValueError, match="not found"):
        RollbookMemory(root="/shared").update(alpha.id, content="From outside.")


def test_a_private_memory_is_recalled_only_for_its_source(memory):
    memory.remember("Lan's budget is 900.", source="lan", private=True)
    options = {}, {"source": "minh"}, {"source": "lan"}, {"include_private": True}
    assert [len(memory.recall("budget", **each)) for each in options] == [0, 0, 1, 1]


def test_other_scopes_are_read_but_not_written_or_reset(agent, new_agent, home, unique):
    new_agent().remember("Write in British English.", scope=f"/shared/{unique}")
    agent.remember("Kept.")
    memory = RollbookMemory(root=f"{home}/crew", also_read=[f"/shared/{unique}"])
    memory.remember("Write briefly.")
    assert len(memory.recall("write")) == 2
    crew("Anything.", memory=memory).reset_memories("memory")
    assert contents(memory.recall("write")) == ["Write in British English."]
    assert agent.info(home).count == 1


def test_a_reset_never_takes_the_whole_tenant(admin):
    with pytest.raises(Forbidden, match="every memory"):
        RollbookMemory(client=admin).reset_all()


def test_a_root_is_checked_at_once_and_a_reader_stores_nothing(new_agent, unique):
    reader = new_agent(scopes=[{"path": f"/{unique}", "access": "read"}])
    with pytest.raises(Forbidden, match="may not write"):
        RollbookMemory(client=reader, root=f"/{unique}")
    with pytest.raises(Forbidden, match="may not read /company"):
        RollbookMemory(client=reader, root="/company", read_only=True)
    assert RollbookMemory(client=reader, read_only=True).remember("Nothing.") is None


def test_a_refusal_that_a_crew_swallows_is_logged(agent, admin, caplog):
    memory = RollbookMemory()
    admin.request("DELETE", f"agents/{agent.me().name}")
    crew("Anything.", memory=memory).kickoff()
    assert "Rollbook could not recall" in caplog.text


def test_memories_are_linked_to_the_given_records(agent, unique):
    customer = agent.entities.create("customer", unique)
    record = RollbookMemory(entities=[customer.reference], default_importance=0.9).remember("Pays late.")
    assert (agent.get(record.id).entities, record.importance) == ([customer.reference], 0.9)


def test_the_crews_own_model_extracts_if_one_is_given(key, model):
    model.answer_in_turn('{"memories": ["Lan lives in Huế."]}')
    memory = RollbookMemory(llm=LLM(model="scripted", provider="openai"))
    assert memory.extract_memories("She told me that she lives there.") == ["Lan lives in Huế."]


def test_listeners_hear_of_saves_and_queries_also_when_awaited(memory):
    heard = []
    with crewai_event_bus.scoped_handlers():
        for kind in (MemorySaveCompletedEvent, MemoryQueryCompletedEvent):
            crewai_event_bus.on(kind)(lambda source, event: heard.append(event.type))
        asyncio.run(memory.aremember("Tea at four."))
        assert contents(asyncio.run(memory.arecall("tea"))) == ["Tea at four."]
        crewai_event_bus.flush()
    assert sorted(heard) == ["memory_query_completed", "memory_save_completed"]


def test_a_copy_works_and_a_dump_holds_no_key(memory, key):
    assert copy.deepcopy(memory).remember("Copied.").content == "Copied."
    assert key not in memory.model_dump_json() + repr(memory) + crew("Anything.", memory=memory).model_dump_json()
