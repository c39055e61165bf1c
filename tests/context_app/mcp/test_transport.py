import asyncio
import subprocess
import sys

import pytest
from django.test import Client
from mcp.shared.exceptions import MCPError

from rollbook_core.base.limits import Limits
from tests.served import CHECKOUT

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def post(key, body=LIST, **headers):
    return Client().post("/mcp", body, "application/json", headers={"X-Api-Key": key, **headers})


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_clients_of_both_protocol_eras_list_and_call_the_tools(connect, agent, mode):
    async def run():
        async with connect(agent, mode) as client:
            with pytest.raises(MCPError, match="The tools are: remember, "):
                await client.call_tool("memorise", {})
            return (await client.list_tools()).tools, await client.call_tool("remember", {"content": "小王喜欢喝茶"})

    tools, result = asyncio.run(run())
    assert {tool.name for tool in tools if not tool.annotations.read_only_hint} == {
        "add_turn",
        "remember",
        "mark_outdated",
        "put_entity",
        "update_entity",
        "propose_change",
        "forget",
    }
    assert len(tools) == 12
    assert "小王喜欢喝茶" in result.content[0].text


@pytest.mark.slow
def test_sixteen_callers_of_two_tenants_each_get_their_own_answers(connect, team, other_team):
    agents = {f"{each.name} {n}": each.agent(f"caller-{n}") for each in (team, other_team) for n in range(8)}

    async def converse(name, mode):
        async with connect(agents[name], mode) as client:
            await asyncio.gather(*(client.call_tool("remember", {"content": f"{name} tea {n}"}) for n in range(2)))
            found = await client.call_tool("recall", {"query": "tea", "limit": 50})
            return sorted(hit["content"] for hit in found.structured_content["results"])

    async def run():
        return await asyncio.gather(*map(converse, agents, ["auto", "legacy"] * 8))

    assert asyncio.run(run()) == [[f"{name} tea 0", f"{name} tea 1"] for name in agents]


def test_without_a_working_key_there_is_no_answer(agent):
    assert post(agent.key).status_code == 200
    for key in ("", "rb_wrong", agent.key[:-1]):
        response = post(key)
        assert (response.status_code, response["WWW-Authenticate"].split()[0]) == (401, "Bearer")


def test_host_and_origin_follow_the_allowed_hosts(agent, settings):
    settings.ALLOWED_HOSTS = [".memory.example"]
    assert post(agent.key, Host="a.memory.example:8443", Origin="https://memory.example").status_code == 200
    assert post(agent.key, Host="memory.example", Origin="null").status_code == 403
    assert post(agent.key, Host="other.example").status_code == 400
    assert post(agent.key, Host="memory.example", Origin="https://other.example").status_code == 403


def test_no_stream_is_ever_opened(agent):
    assert Client().get("/mcp", headers={"X-Api-Key": agent.key}).status_code == 405
    modern = {"MCP-Protocol-Version": "2026-07-28", "Accept": "application/json, text/event-stream"}
    assert post(agent.key, LIST | {"method": "subscriptions/listen"}, **modern).status_code == 406


def test_a_bad_body_is_refused(agent, settings):
    for body in (b"", b"{", b"[]", b"\xff", b"[" * 10_000):
        assert post(agent.key, body).status_code == 400, body[:9]
    settings.LIMITS = Limits(body_bytes=10)
    assert post(agent.key).status_code == 413


@pytest.mark.slow
def test_the_library_is_loaded_only_when_it_is_called():
    code = "import sys, django; django.setup(); import rollbook.urls; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT).returncode == 0
