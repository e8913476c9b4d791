"""An agent that has only MCP, and an owner who approves whatever it asks for."""

from dataclasses import dataclass
from typing import Any

from load import Line
from servers import Server

SECRET = "a-signing-key-of-at-least-32-bytes"


class Refusal(Exception):
    pass


@dataclass
class Agent:
    server: Server
    owners_token: str

    def use(self, tool: str, **arguments: object) -> list[dict[str, Any]]:
        call = {"name": tool, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        result = self.server.line().send("POST", "/mcp", message).json()["result"]
        if result["isError"]:
            raise Refusal(result["content"][0]["text"])
        return list(result["content"])

    def owner(self) -> Line:
        return Line(self.server.port, self.owners_token)

    def deploy(self, name: str, execute: str | None, **fields: object) -> str:
        """Returns what it is told."""
        told = self.use("deploy", name=name, execute=execute, **{"description": name, **fields})
        owner = self.owner()
        for request in owner.send("GET", "/_api/grants").json()["requests"]:
            secrets = {it["new_secret"]: SECRET for it in request["needs"] if "new_secret" in it}
            approval = {key: request[key] for key in ["capability", "version"]}
            owner.send("POST", "/_api/grants/approve", {**approval, "secrets": secrets})
        return " ".join(part["text"] for part in told)

    def invoke(self, name: str, /, **given: object) -> str:
        return str(self.use("invoke", capability=name, input=given)[0]["text"])
