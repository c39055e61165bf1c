import asyncio
import json

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from published import output_of, python_of, run_example, snippet


def test_the_langgraph_snippet_answers_from_the_store(server, key):
    assert output_of(snippet("with_langgraph.py", server.url, key)) == "The launch moved to 3 March.\n"


def test_the_agents_snippet_puts_the_first_turn_in_the_second_prompt(server, key, model):
    output_of(snippet("with_openai_agents.py", server.url, key))
    assert "3 March.\nNoted.\nWhen is the launch?" in model.prompts[1]


def test_the_mcp_snippet_connects_the_official_client(server, key):
    settings = json.loads(snippet("with_mcp.json", server.url, key))["mcpServers"]["rollbook"]

    async def run():
        async with (
            httpx2.AsyncClient(headers=settings["headers"], timeout=60) as http,
            Client(streamable_http_client(settings["url"], http_client=http)) as client,
        ):
            await client.call_tool("remember", {"content": "The launch moved to 3 March."})
            return await client.call_tool("recall", {"query": "When is the launch?"})

    assert "3 March" in asyncio.run(run()).content[0].text


def test_the_code_of_the_langgraph_page_runs(key):
    assert output_of(python_of("docs/guides/langgraph.md")).splitlines() == [
        "Loves phở",
        "['food']",
        "[('users', 'lan')]",
    ]


def test_the_code_of_the_agents_page_runs(key, model):
    output_of(python_of("docs/guides/openai-agents.md"))
    assert "I moved to Huế" in model.prompts[1]
    assert "<memories>" in model.prompts[2]
    assert "I moved to Huế" in model.prompts[2]


def test_the_assistant_recalls_a_users_tastes_in_a_new_thread(key, model):
    run_example("langgraph_assistant")
    first, second = model.prompts
    assert "vegetarian" not in first.partition("</tastes>")[0]
    assert "vegetarian" in second.partition("</tastes>")[0]
    assert "Noted." not in second
    run_example("langgraph_assistant", "minh", "Where should I eat?")
    assert "vegetarian" not in model.prompts[-1]
