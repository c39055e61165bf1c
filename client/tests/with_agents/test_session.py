import asyncio

import pytest
from agents import Agent, Runner, Session, SessionSettings, function_tool
from chat_model import Calls
from rollbook_client import Forbidden
from rollbook_client.openai_agents import RollbookSession


@function_tool
def find_order(number: int) -> str:
    return f"Order {number} ships on Monday."


def test_a_later_run_sees_the_turns_and_tool_calls_of_an_earlier_one(agent, model):
    helper = Agent(name="Helper", tools=[find_order])
    model.answer_in_turn(Calls("find_order", {"number": 7}), "On Monday.")
    Runner.run_sync(helper, "Where is order 7?", session=RollbookSession("user/1", agent))
    Runner.run_sync(helper, "Thanks.", session=RollbookSession("user/1", agent))
    said = [line for line in model.prompts[-1].splitlines() if line]
    assert said == ["Where is order 7?", "Order 7 ships on Monday.", "On Monday.", "Thanks."]
    Runner.run_sync(helper, "Hello.", session=RollbookSession("user%2F1", agent))
    assert model.prompts[-1].strip() == "Hello."


def test_items_come_back_equal_whatever_they_hold(agent):
    items = [
        {"role": "user", "content": [{"type": "input_image", "image_url": "data:,"}]},
        {"type": "function_call_output", "call_id": "same", "output": "nul \x00 and half \ud83d"},
        {"role": "user", "content": "a \x00 b"},
        {"type": "reasoning", "id": "same", "summary": []},
        {"role": "assistant", "id": "same", "content": "long " * 8000},
    ]

    async def run(session):
        assert isinstance(session, Session)
        assert (await session.get_items(), await session.pop_item()) == ([], None)
        await session.add_items([])
        await session.add_items(items)
        assert await session.get_items() == items[-4:]
        assert await session.get_items(100) == items
        assert await session.pop_item() == items[-1]
        assert await session.get_items(1) == [items[-2]]
        await session.clear_session()
        assert await session.get_items() == []

    asyncio.run(run(RollbookSession("s", agent, session_settings=SessionSettings(limit=4))))


def test_turns_are_shared_with_other_clients_and_can_become_memories(agent, home):
    session = RollbookSession("s", agent)
    agent.session("s").add("customer", "Hello.")
    asyncio.run(session.add_items([{"role": "user", "content": [{"type": "input_text", "text": "I live in Huế."}]}]))
    assert asyncio.run(session.get_items())[0] == {"role": "user", "content": "Hello."}
    asyncio.run(session.promote())
    assert [memory.content for memory in agent.memories(scope=home)] == ["I live in Huế."]


def test_a_root_that_the_key_cannot_write_is_refused_at_once(agent):
    with pytest.raises(Forbidden, match="/company"):
        RollbookSession("s", agent, root="/company")
