import asyncio

import pytest
from openai.types.chat import ChatCompletionMessage
from rollbook_client import AsyncRollbook, Conflict, Forbidden, JobFailed


@pytest.mark.parametrize("id", ["ticket-41", "a b?c=d#e", "100%2F", "会话 Huế"])
def test_a_session_keeps_messages_and_variables_under_any_id(agent, id):
    session = agent.session(id, ttl_seconds=60)
    assert (session.messages(), session.pop(), session.delete()) == ([], None, None)
    session.add("user", "My lamp broke.")
    session.add_many([{"role": "assistant", "content": "Sorry."}, {"role": "tool", "item": {"n": 1}}])
    assert session.pop().item == {"n": 1}
    session.set({"step": 1, "lamp": "Aurora"})
    assert session.set({"step": None}).variables == {"lamp": "Aurora"}
    assert session.get().transcript == "user: My lamp broke.\nassistant: Sorry."
    assert session.recall("lamp")[0].content == "My lamp broke."
    assert [each.id for each in agent.sessions()] == [id]


def test_a_long_session_is_read_in_order_across_pages(agent):
    session = agent.session("long")
    session.add_many({"role": "tool", "item": n} for n in range(520))
    assert [message.item for message in session.messages()] == list(range(520))
    assert [message.item for message in session.messages(510)] == list(range(10, 520))
    assert session.messages(0) == []


def test_a_session_feeds_the_context_and_becomes_memories(agent, home):
    chat = agent.scope(home).session("chat", scope="lan")
    chat.add("user", "I moved to Huế last spring.")
    assert "user: I moved to Huế" in agent.context("Where?", session=chat).text
    assert agent.wait(chat.close()).result["promoted"] == 1
    assert [memory.scope for memory in agent.memories(scope=home)] == [f"{home}/lan"]
    with pytest.raises(Conflict) as refusal:
        chat.add("user", "More.")
    assert refusal.value.code == "session_closed"


def test_documents_are_added_searched_with_citations_and_deleted(admin, new_agent, unique, tmp_path):
    name = admin.knowledge.create_collection(f"sổ tay #{unique}", shared=False).name
    (file := tmp_path / "đổi trả.md").write_text("# Returns\n\nYou may return any item within 30 days.")
    document = admin.knowledge.wait(admin.knowledge.add_file(name, file))
    admin.knowledge.wait(admin.knowledge.add_text(name, "We ship on Mondays.", title="Shipping"))
    reader = new_agent(collections=[name])
    assert reader.knowledge.search("Can I return an item?", collections=[name])[0].citation == "đổi trả.md, Returns"
    with pytest.raises(Forbidden):
        reader.knowledge.delete_document(document.id)
    admin.knowledge.delete_document(document.id)
    assert [each.title for each in reader.knowledge.documents(name)] == ["Shipping"]


def test_waiting_on_a_document_that_cannot_be_read_raises_its_reason(admin, unique, tmp_path):
    admin.knowledge.create_collection(unique, shared=False)
    (file := tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7\nnothing more")
    document = admin.knowledge.add_file(unique, file, title="Broken")
    with pytest.raises(TimeoutError):
        admin.knowledge.wait(document, timeout=0)
    with pytest.raises(JobFailed) as failure:
        admin.knowledge.wait(document)
    assert failure.value.code == "damaged"


def test_a_turn_takes_a_string_or_a_librarys_message_and_is_recalled_also_when_awaited(agent, unique):
    about = f"customer/{unique}"
    agent.turn("monday", about, "I am allergic to peanuts.")
    first = agent.turn("monday", about, ChatCompletionMessage(role="assistant", content="I have refunded order 88."))

    async def later():
        async with AsyncRollbook() as client:
            return await client.turn("friday", about, [{"role": "user", "content": "What can I eat?"}], max_tokens=500)

    assert (first.session.message_count, first.session.keep) == (2, "turns")
    assert all(words in str(asyncio.run(later())) for words in ("peanuts", "order 88"))


def test_a_scope_keeps_its_turns_below_it_and_finds_a_session_by_its_id(agent, home, unique):
    desk = agent.scope(f"{home}/desk")
    desk.session("b", keep="nothing").add("user", "My lamp broke.")

    assert "My lamp broke." in desk.context("lamp", session="b").text
    assert desk.turn("c", f"customer/{unique}", "Hello").session.scope == f"{home}/desk/customer/{unique}"
    assert desk.session("b").get().keep == "nothing"
