"""MCP clients on standard input and output, and the five official servers."""

import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

INSTALLED = Path(__file__).parent.parent / "mcp_servers/node_modules/@modelcontextprotocol"


@dataclass
class Official:
    command: list[str]
    tool: str
    arguments: dict[str, object]


def official(python: str, folder: Path) -> dict[str, Official]:
    """Each with a call that only reads. They are started directly, since npx would add a process."""
    subprocess.run(["git", "init", "-q", str(folder)], check=True)

    def node(name: str, *arguments: str) -> list[str]:
        script = INSTALLED / f"server-{name}/dist/index.js"
        return [shutil.which("node") or "node", str(script), *arguments]

    return {
        "everything": Official(node("everything", "stdio"), "echo", {"message": "Hello"}),
        "files": Official(node("filesystem", str(folder)), "list_directory", {"path": str(folder)}),
        "memory": Official(node("memory"), "read_graph", {}),
        "git": Official([python, "-m", "mcp_server_git"], "git_status", {"repo_path": str(folder)}),
        "time": Official(
            [python, "-m", "mcp_server_time"], "get_current_time", {"timezone": "UTC"}
        ),
    }


class Client:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self.sent = 0

    def send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method: str, **params: object) -> Any:
        self.sent += 1
        self.send(id=self.sent, method=method, params=params)
        assert self.process.stdout
        while (answer := json.loads(self.process.stdout.readline())).get("id") != self.sent:
            pass
        return answer["result"]

    def call(self, tool: str, arguments: dict[str, object]) -> float:
        """Returns its milliseconds. A failed call ends the benchmark."""
        began = time.perf_counter()
        result = self.ask("tools/call", name=tool, arguments=arguments)
        if result.get("isError"):
            raise RuntimeError(f"{tool} failed: {result}")
        return (time.perf_counter() - began) * 1000


@contextmanager
def client(command: list[str], env: dict[str, str]) -> Iterator[Client]:
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, text=True, **pipes) as process:
        try:
            session = Client(process)
            info = {"name": "bench", "version": "1"}
            session.ask(
                "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=info
            )
            session.send(method="notifications/initialized")
            session.ask("tools/list")
            yield session
        finally:
            process.terminate()
