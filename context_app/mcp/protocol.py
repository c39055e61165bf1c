"""One MCP exchange under WSGI. Each request gets a server of its own, so callers share no state."""

import json
from collections.abc import Callable, MutableMapping
from typing import Any

import anyio
from asgiref.sync import async_to_sync, sync_to_async
from django.http import HttpRequest, HttpResponse
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError

from context_app.mcp.calling import Outcome
from context_app.mcp.tools import INSTRUCTIONS, TOOLS, Effect, Tool
from rollbook_core.base.limits import limits

Message = MutableMapping[str, Any]
Call = Callable[[Tool, dict[str, Any]], Outcome]

API_VERSION = "1"


def exchange(request: HttpRequest, body: bytes, call: Call) -> HttpResponse:
    # Accepting only JSON keeps the library from opening a stream, which would hold a thread for good.
    headers = {name.lower(): value for name, value in request.headers.items()} | {"accept": "application/json"}
    encoded = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers.items()]
    scope = {"type": "http", "method": "POST", "path": request.path, "query_string": b"", "headers": encoded}
    start, *parts = async_to_sync(_serve)(_server(call), scope, body)
    return HttpResponse(
        b"".join(part.get("body", b"") for part in parts),
        status=start["status"],
        headers={name.decode("latin-1"): value.decode("latin-1") for name, value in start["headers"]},
    )


async def _serve(server: Server[Any], scope: Message, body: bytes) -> list[Message]:
    unread: list[Message] = [{"type": "http.request", "body": body}]
    sent: list[Message] = []

    async def receive() -> Message:
        if not unread:
            await anyio.sleep_forever()
        return unread.pop()

    async def send(message: Message) -> None:
        sent.append(message)

    manager = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=limits().body_bytes
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)
    return sent


def _server(call: Call) -> Server[Any]:
    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in TOOLS.values()])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. The tools are: {', '.join(TOOLS)}.")
        # This runs on the request's own thread, with its database connection.
        outcome = await sync_to_async(call)(TOOLS[params.name], params.arguments or {})
        if outcome.text and not outcome.refused:
            # Some clients show a model only the structured content, if there is any, and others both. So there is none.
            return types.CallToolResult(
                content=[types.TextContent(text=outcome.text)], _meta={"rollbook": outcome.data}
            )
        text = outcome.text or json.dumps(outcome.data, ensure_ascii=False)
        return types.CallToolResult(
            content=[types.TextContent(text=text)], structured_content=outcome.data, is_error=outcome.refused
        )

    return Server(
        "rollbook", version=API_VERSION, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )


def _described(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.effect == Effect.READS,
        destructive_hint=tool.effect == Effect.REPLACES,
        open_world_hint=False,
    )
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints)
