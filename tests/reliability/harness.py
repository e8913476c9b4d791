"""A throwaway Sigil Console, a client for it, and a model server to put behind it."""

import http.client
import json
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

SERVE = ["serve", "--listen", "127.0.0.1:0"]
PATIENCE_SECONDS = 60


@dataclass
class Client:
    port: int
    token: str

    @contextmanager
    def open(
        self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None
    ) -> Iterator[http.client.HTTPResponse]:
        """Leaving it early hangs up."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        try:
            content = None if body is None else json.dumps(body)
            token = {"Authorization": f"Bearer {self.token}"}
            connection.request(method, path, content, token | (headers or {}))
            with connection.getresponse() as response:
                yield response
        finally:
            connection.close()

    def ask(
        self, method: str, path: str, body: object = None, expect: Sequence[int] = (200, 201, 202)
    ) -> Any:
        """The answer's JSON, or else its text."""
        with self.open(method, path, body) as response:
            text = response.read().decode()
        require(response.status in expect, f"{method} {path} gave {response.status}: {text[:500]}")
        try:
            return json.loads(text)
        except ValueError:
            return text

    def deploy(self, name: str | None, execute: str, **fields: object) -> Any:
        return self.ask("POST", "/_api/deploy", {"name": name, "execute": execute, **fields})

    def add_agent(self, name: str, **fields: object) -> "Client":
        token = self.ask("POST", "/_api/agents", {"name": name, **fields})["token"]
        return replace(self, token=token)

    def alerts(self) -> dict[str, str]:
        return {it["code"]: it["message"] for it in self.ask("GET", "/_api/status")["alerts"]}


def require(holds: object, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


def until(what: str, has_happened: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not has_happened():
        require(time.monotonic() < deadline, f"never happened: {what}")
        time.sleep(0.1)


def write_config(home: Path, **settings: object) -> None:
    """One section to a line, since JSON is YAML too."""
    home.mkdir(parents=True, exist_ok=True)
    settings = {"listen": "127.0.0.1:0", "agents": {"deploy_cooldown": 0}, **settings}
    lines = "".join(f"  {key}: {json.dumps(value)}\n" for key, value in settings.items())
    (home / "config.yaml").write_text(f"# The owner's own comment.\nsigil:\n{lines}")


def environment(home: Path) -> dict[str, str]:
    """With nothing of the real user's: no folder, no keychain and no proxy."""
    user = str(home.parent / "user")
    folders = {"SIGIL_HOME": str(home), "HOME": user, "SIGIL_USER_HOME": user}
    return folders | {"SIGIL_SECRET_STORE": "file", "PATH": "/usr/bin:/bin"}


@contextmanager
def serving(
    program: Sequence[str], home: Path, env: dict[str, str] | None = None
) -> Iterator[tuple[subprocess.Popen[str], Client]]:
    """The process, and its owner."""
    command, env = [*program, *SERVE], env or environment(home)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = process.stdout.readline() if process.stdout else ""
            require(ready, "sigil serve did not start")
            port = int(ready.rpartition(":")[2])
            yield process, Client(port, (home / "owner.token").read_text())
        finally:
            process.terminate()


class Handler(BaseHTTPRequestHandler):
    """What the mocks share. It logs nothing, and lets a client hang up."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status: int, body: object) -> None:
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def listening(handler: type[Handler]) -> Iterator[str]:
    """Its origin."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class ModelHandler(Handler):
    """OpenAI's chat. The model `broken` fails, and `cut` stops in the middle of its stream."""

    def do_GET(self) -> None:
        self.answer(200, {"object": "list", "data": [{"id": "small"}]})

    def do_POST(self) -> None:
        request = {}
        with suppress(ValueError):
            request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        usage = {"prompt_tokens": 11, "completion_tokens": 7}
        if not isinstance(request, dict) or request.get("model") == "broken":
            self.answer(500, {"error": {"message": "broken"}})
        elif request.get("stream") is True:
            self.stream(whole=request.get("model") != "cut")
        else:
            message = {"role": "assistant", "content": "Hello"}
            self.answer(200, {"choices": [{"index": 0, "message": message}], "usage": usage})

    def stream(self, whole: bool) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        word = json.dumps({"choices": [{"index": 0, "delta": {"content": "word "}}]})
        for data in [word] * 8 + ["[DONE]"] * whole:
            event = f"data: {data}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
            time.sleep(0.003)
        self.wfile.write(b"0\r\n\r\n" * whole)
        self.close_connection = not whole


def model_server() -> AbstractContextManager[str]:
    return listening(ModelHandler)


def model_settings(origin: str, **upstream: object) -> dict[str, object]:
    return {
        "upstreams": {"mock": {"url": f"{origin}/v1", **upstream}},
        "pools": {"chat": {"upstreams": ["mock"]}},
        "routes": [{"model": "*", "pool": "chat"}],
    }
