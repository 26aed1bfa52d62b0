"""The tools of an MCP server."""

from __future__ import annotations

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any

from sci_etl.errors import UsageError, require_extra

from .tools import Tool

if TYPE_CHECKING:
    import mcp

TIMEOUT_SECONDS = 120


class McpTool(Tool):
    def __init__(self, session: mcp.Client, listed: mcp.Tool) -> None:
        self._session = session
        self.name = listed.name
        self.description = listed.description or ""
        self.parameters = listed.input_schema
        self.changes_nothing = bool(listed.annotations and listed.annotations.read_only_hint)

    async def call(self, arguments: Mapping[str, Any]) -> str:
        result = await self._session.call_tool(self.name, dict(arguments))
        text = "\n".join(part.text for part in result.content if part.type == "text")
        if result.is_error:
            raise RuntimeError(text)
        return text


@asynccontextmanager
async def mcp_tools(server: str | Sequence[str], env: Mapping[str, str] | None = None) -> AsyncIterator[list[Tool]]:
    """Connect to a server, given as a URL or as a command with its arguments, and yield its tools."""
    require_extra("mcp", "mcp", "An MCP server")
    import mcp

    target: str | mcp.StdioServerParameters
    if isinstance(server, str):
        target = server
    else:
        target = mcp.StdioServerParameters(command=server[0], args=list(server[1:]), env=dict(env or {}))
    stack = AsyncExitStack()
    try:
        try:
            session = await stack.enter_async_context(mcp.Client(target, read_timeout_seconds=TIMEOUT_SECONDS))
            page = await session.list_tools()
            listed = list(page.tools)
            while page.next_cursor:
                page = await session.list_tools(cursor=page.next_cursor)
                listed += page.tools
        except Exception as error:
            raise UsageError(
                f"An MCP server did not answer ({type(error).__name__}). Check its `command` or `url` in the config."
            ) from error
        yield [McpTool(session, item) for item in listed]
    finally:
        # Closed apart from any error in flight, which the SDK's task groups would wrap in an ExceptionGroup.
        await stack.aclose()
