"""Drives the official MCP client for the end-to-end tests.

Usage: use_mcp.py MODE URL, with the token in SIGIL_TOKEN; or use_mcp.py MODE PROGRAM ARGUMENT...
MODE is `auto` or `legacy`. The first line of output is the revision and the tools. Then each line
of input is the `params` of a tool call, and is answered by a line with its result.
"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth


def connect(mode: Any, target: str, arguments: list[str]) -> Client:
    if target.startswith("http://"):
        return Client(target, mode=mode, auth=BearerAuth(os.environ["SIGIL_TOKEN"]))
    ours = {name: value for name, value in os.environ.items() if name.startswith("SIGIL_")}
    return Client(StdioServerParameters(command=target, args=arguments, env=ours), mode=mode)


async def main() -> None:
    async with connect(sys.argv[1], sys.argv[2], sys.argv[3:]) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        print(json.dumps({"revision": client.protocol_version, "tools": tools}), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            params = json.loads(line)
            result = await client.call_tool(params["name"], params["arguments"])
            print(result.model_dump_json(by_alias=True), flush=True)


asyncio.run(main())
