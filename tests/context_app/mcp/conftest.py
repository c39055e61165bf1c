import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


@pytest.fixture
def connect(site):
    """`async with connect(agent) as client` is the official client, with that agent's key."""

    @asynccontextmanager
    async def client_of(agent, mode="auto"):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {agent.key}"}, timeout=120) as http,
            Client(streamable_http_client(f"{site}/mcp", http_client=http), mode=mode) as client,
        ):
            yield client

    return client_of


@pytest.fixture
def call(connect):
    """Call one tool. Returns its data, or for a block or a refusal the text that the model reads."""

    def call_tool(agent, tool, /, refused=False, **arguments):
        async def run():
            async with connect(agent) as client:
                return await client.call_tool(tool, arguments)

        result = asyncio.run(run())
        assert result.is_error == refused, result.content
        return result.content[0].text if refused or not result.structured_content else result.structured_content

    return call_tool
