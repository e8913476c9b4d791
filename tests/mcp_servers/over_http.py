"""The official Python SDK's server, over Streamable HTTP on loopback. It prints its port."""

import socket

import uvicorn
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("remote")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers"""
    return a + b


@server.tool()
async def learn(context: Context) -> str:
    """Gains a tool"""
    server.add_tool(lambda: "new", name="learnt")
    await context.notify_tools_changed()
    return "done"


listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
