import json

import pytest
from chat_model import Calls
from crewai.knowledge.source.string_knowledge_source import StringKnowledgeSource
from crewai.knowledge.source.text_file_knowledge_source import TextFileKnowledgeSource
from crewai.knowledge.storage.factory import resolve_knowledge_storage, set_knowledge_storage_factory
from crews import crew, member
from rollbook_client import Forbidden
from rollbook_client.crewai import RollbookKnowledge, RollbookMemory, entity_tools, memory_tools, send_knowledge_sources

CITED = "[Handbook, Refunds] "


@pytest.fixture(scope="module")
def handbook(admin):
    name = admin.knowledge.create_collection("crew-handbook").name
    text = "# Refunds\n\nRefunds are paid within 14 days of a request."
    admin.knowledge.wait(admin.knowledge.add_text(name, text, title="Handbook"))
    return name


def task_prompts(model):
    return [prompt for prompt in model.prompts if "Your personal goal" in prompt]


def test_a_crews_knowledge_reaches_the_prompt_with_its_citation_in_every_run(key, handbook, model):
    model.answer_in_turn("When are refunds paid?")
    team = crew("Tell {name} about refunds.", knowledge=RollbookKnowledge([handbook]))
    team.kickoff_for_each([{"name": "Lan"}, {"name": "Minh"}])
    assert [CITED in prompt and "14 days" in prompt for prompt in task_prompts(model)] == [True, True]


def test_an_agents_knowledge_reaches_that_agent_alone(key, handbook, model):
    model.answer_in_turn("When are refunds paid?")
    team = crew("Tell {name} about refunds.", member(knowledge=RollbookKnowledge([handbook])), member("Other"))
    team.kickoff_for_each([{"name": "Lan"}])
    assert [CITED in prompt for prompt in task_prompts(model)] == [True, False]


def test_several_queries_give_a_passage_once_and_a_reset_deletes_nothing(key, handbook):
    knowledge = RollbookKnowledge([handbook])
    knowledge.reset()
    assert len(knowledge.query(["refunds", "When are refunds paid?", " "])) == 1
    assert knowledge.query(["migration of Arctic terns"]) == []


def test_a_collection_that_cannot_be_read_is_refused_at_once(key):
    with pytest.raises(Forbidden, match="typo"):
        RollbookKnowledge(["typo"])


@pytest.fixture
def unrouted():
    set_knowledge_storage_factory(None)
    yield
    set_knowledge_storage_factory(None)


def test_the_sources_of_a_crew_and_an_agent_go_to_collections_once(unrouted, admin, model, unique, tmp_path):
    (file := tmp_path / "refunds.txt").write_text("Refunds are paid within 14 days of a request, by bank transfer.")
    whole = TextFileKnowledgeSource(file_paths=[file], chunk_size=40, chunk_overlap=25)
    own = StringKnowledgeSource(content="Refunds over 500 euros are paid only after Lan approves.")
    model.answer_in_turn("When are refunds paid?")
    send_knowledge_sources(unique, client=admin)

    clerk = member("Head Clerk", knowledge_sources=[own])
    team = crew("Tell {name} about refunds.", clerk, member("Other"), knowledge_sources=[whole])
    team.kickoff_for_each([{"name": "Mai"}, {"name": "Minh"}])

    assert [file.read_text() in prompt for prompt in task_prompts(model)] == [True] * 4
    assert ["Lan approves" in prompt for prompt in task_prompts(model)] == [True, False] * 2
    for collection in (unique, f"{unique}-head-clerk"):
        assert [document.version for document in admin.knowledge.documents(collection)] == [1]
    assert not list(tmp_path.rglob("chroma*"))


def test_a_changed_source_no_longer_serves_its_earlier_text(unrouted, admin, unique):
    send_knowledge_sources(unique, client=admin)
    for days in (14, 30):
        team = crew("Help.", knowledge_sources=[StringKnowledgeSource(content=f"Refunds are paid in {days} days.")])
    assert ["30 days" in hit["content"] for hit in team.knowledge.query(["When are refunds paid?"])] == [True]


def test_sources_that_stay_with_crewai_are_warned_of_and_only_an_admin_sends_them(unrouted, key, caplog):
    RollbookMemory()
    assert resolve_knowledge_storage(None, "crew") is None
    assert "send_knowledge_sources" in caplog.text
    with pytest.raises(Forbidden, match="admin's key"):
        send_knowledge_sources("faq")


def test_an_agent_that_is_refused_learns_to_propose(agent, new_agent, model, unique):
    owner = new_agent()
    acme = owner.entities.create("customer", unique, attributes={"tier": "silver"})
    change = {"entity": acme.reference, "attributes": [{"field": "tier", "value": "gold"}], "append": None}
    calls = Calls("search_entities", {"query": unique}), Calls("update_entity", change), Calls("propose_change", change)
    model.answer_in_turn(*calls, "Done.")
    crew("Upgrade them.", member(tools=entity_tools(agent))).kickoff()
    assert '"tier": "silver"' in model.prompts[1]
    assert f"only {acme.owner} may write this. Use propose_change" in model.prompts[2]
    assert [each.differences[0].after for each in owner.proposals.list(entity=acme.reference)] == ["gold"]


def test_an_owner_creates_updates_and_reads_afresh(agent, model, unique):
    record = {"entity": f"customer/{unique}"}
    model.answer_in_turn(
        Calls("get_entity", record),
        Calls("create_entity", {"type": "customer", "name": unique}),
        Calls("update_entity", record | {"append": [{"field": "tags", "value": "vip"}]}),
        Calls("get_entity", record),
        "Done.",
    )
    crew("Note {what}.", member(tools=entity_tools()), cache=True).kickoff_for_each([{"what": "it"}])
    assert model.prompts[-1].count("Failed:") == 1
    assert model.prompts[-1].count('"tags": ["vip"]') == 2
    assert [tool.name for tool in entity_tools(read_only=True)] == ["get_entity", "search_entities"]


def test_the_memory_tools_replace_a_fact(agent, home):
    remember, recall, _ = memory_tools(agent, scope=home)
    for name in ("Basic", "Pro"):
        remember.run(content=f"Lan is on the {name} plan.", fact="plan")
    assert [each["content"] for each in json.loads(recall.run(query="plan"))] == ["Lan is on the Pro plan."]
    assert remember.run(content="Tea", supersedes=["mem_none"]).startswith("Failed: ")
    assert remember.cache_function() is False
