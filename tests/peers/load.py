"""Sends requests, and times them."""

import json
import re
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from typing import Any

SCRIPT = """
local requests, turn = {}, 0
function init(paths)
  wrk.method, wrk.body = "POST", [[%s]]
  wrk.headers["Authorization"], wrk.headers["Content-Type"] = "Bearer %s", "application/json"
  for index, path in ipairs(paths) do requests[index] = wrk.format(nil, path) end
end
function request()
  turn = turn %% #requests + 1
  return requests[turn]
end
function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print("RESULT", summary.requests, summary.duration, latency:percentile(50), failed)
end
"""


@dataclass
class Load:
    calls: int
    per_second: float
    p50_ms: float


def wrk(port: int, token: str, paths: list[str], body: str, connections: int, seconds: int) -> Load:
    """Posts to each path in turn. A single failed call ends the benchmark."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(SCRIPT % (body, token))
        script.flush()
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-s", script.name]
        command = ["wrk", *options, f"http://127.0.0.1:{port}", "--", *paths]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    calls, microseconds, p50, failed = map(float, re.findall(r"RESULT(.*)", output)[0].split())
    if failed or not calls:
        raise RuntimeError(f"calls to {paths[0]} failed:\n{output}")
    return Load(int(calls), calls / microseconds * 1e6, p50 / 1000)


@dataclass
class Answer:
    head: str
    body: bytes
    ms: float

    def json(self) -> Any:
        return json.loads(self.body)


class Line:
    """One connection. http.client would add more time to a call than the call takes."""

    def __init__(self, port: int, token: str = "") -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.socket.makefile("rb")
        self.token = token

    def start(self, method: str, path: str, body: object = None) -> float:
        """Returns when the request went out."""
        content = b"" if body is None else json.dumps(body).encode()
        request = (
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
        ).encode()
        began = time.perf_counter()
        self.socket.sendall(request + content)
        return began

    def send(self, method: str, path: str, body: object = None) -> Answer:
        """Anything but a 2xx ends the benchmark."""
        began = self.start(method, path, body)
        self.reader.peek(1)
        ms = (time.perf_counter() - began) * 1000
        head = ""
        while (line := self.reader.readline()).strip():
            head += line.decode().lower()
        answer = Answer(
            head, self.reader.read(int(re.findall(r"content-length: (\d+)", head)[0])), ms
        )
        if not head.startswith("http/1.1 2"):
            raise RuntimeError(f"{method} {path} failed: {answer}")
        return answer
