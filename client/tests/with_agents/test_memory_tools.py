import asyncio
import json

from agents.tool_context import ToolContext
from rollbook_client import langgraph, openai_agents


def test_langgraphs_tools_replace_a_memory(agent, home):
    remember, recall, mark_outdated = langgraph.memory_tools(agent, scope=home)
    basic, pro = (json.loads(remember.invoke({"content": f"Lan has the {name} plan."})) for name in ("Basic", "Pro"))
    assert json.loads(mark_outdated.invoke({"id": basic["id"], "by": pro["id"]}))["status"] == "superseded"
    assert [each["id"] for each in json.loads(recall.invoke({"query": "plan"}))] == [pro["id"]]
    assert recall.invoke({"query": "plan", "as_of": "soon"}).startswith("Failed: as_of")
    assert "one value at a time" in remember.args["fact"]["description"]


def test_the_agents_sdks_tools_replace_a_fact(agent, home):
    def call(tool, **arguments):
        context = ToolContext(None, tool_name=tool.name, tool_call_id="1", tool_arguments=json.dumps(arguments))
        return json.loads(asyncio.run(tool.on_invoke_tool(context, context.tool_arguments)))

    remember, recall, _ = openai_agents.memory_tools(agent, scope=home)
    for name in ("Basic", "Pro"):
        call(remember, content=f"Lan has the {name} plan.", fact="plan", supersedes=None)
    assert [each["content"] for each in call(recall, query="plan", as_of=None)] == ["Lan has the Pro plan."]
