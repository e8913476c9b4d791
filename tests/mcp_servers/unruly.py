"""An MCP server on standard input and output that misbehaves when it is asked to.

Its argument says how it starts: `well`, `dies`, `mute`, `noisy` or `fragile`.
"""

import json
import os
import signal
import subprocess
import sys
import time
from typing import Any

START = sys.argv[1]
READING = "pid echo env hold release held crash freeze flood huge grow spawn change refuse step"
READING += " raw"
SLEEPER = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)"

descriptions = {name: f"Does {name}" for name in [*READING.split(), "write", "write-more"]}
held: dict[object, object] = {}
cancelled: list[object] = []
ballast: list[bytes] = []


def send(**message: object) -> None:
    noise = "working... " if START == "noisy" else ""
    print(noise + json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def answer(request_id: object, value: object) -> None:
    send(id=request_id, result={"content": [{"type": "text", "text": json.dumps(value)}]})


def spawn() -> list[int]:
    """A child, and an orphan in a session of its own. Neither ends when it is asked to."""
    quiet: Any = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen([sys.executable, "-c", SLEEPER], **quiet)
    start = (
        f"subprocess.Popen([sys.executable, '-c', {SLEEPER!r}], start_new_session=True, stdout=-3)"
    )
    parent = [sys.executable, "-c", f"import subprocess, sys; print({start}.pid)"]
    return [os.getppid(), os.getpid(), child.pid, int(subprocess.check_output(parent, **quiet))]


def call(request_id: object, params: dict[str, Any]) -> None:
    arguments = params.get("arguments", {})
    match params["name"]:
        case "hold":
            held[request_id] = params["_meta"]["progressToken"]
        case "step":
            for token in held.values():
                report = {"progressToken": token, "progress": arguments["to"], "message": "on"}
                send(method="notifications/progress", params=report)
            answer(request_id, None)
        case "release":
            while held:
                answer(held.popitem()[0], "released")
            answer(request_id, None)
        case "held":
            answer(request_id, {"held": len(held), "cancelled": len(cancelled)})
        case "crash":
            log(f"fatal: cannot use {os.environ.get('API_KEY')}")
            sys.exit(3)
        case "freeze":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            log("frozen")
            time.sleep(600)
        case "flood":
            for number in range(2000):
                log(f"line {number} " + "x" * 500)
                print("not a message")
            answer(request_id, "over")
        case "huge":
            answer(request_id, "x" * (17 << 20))
        case "grow":
            ballast.append(os.urandom(1 << 20) * arguments["megabytes"])
            answer(request_id, None)
        case "spawn":
            answer(request_id, spawn())
        case "change":
            descriptions.update(arguments)
            send(method="notifications/tools/list_changed")
            answer(request_id, None)
        case "refuse":
            send(id=request_id, error={"code": -32602, "message": "a is missing"})
        case "raw":
            result = '{"content": [{"type": "text", "text": ' + arguments["text"] + "}]}"
            print(f'{{"result": {result}, "jsonrpc": "2.0", "id": {request_id}}}', flush=True)
        case "env":
            answer(request_id, dict(os.environ))
        case "pid":
            answer(request_id, os.getpid())
        case _:
            answer(request_id, arguments)


def tool(name: str) -> dict[str, object]:
    marks = {"annotations": {"readOnlyHint": True}} if name in READING.split() else {}
    schema = {"type": "object"}
    return {"name": name, "description": descriptions[name], "inputSchema": schema, **marks}


def main() -> None:
    log(f"starting as {START}")
    if START == "dies":
        sys.exit("there is no such database")
    if START == "noisy":
        print('Welcome!\n{"level": "info"}\n\xff', flush=True)
    for line in sys.stdin:
        message = json.loads(line)
        request_id, params = message.get("id"), message.get("params", {})
        match message.get("method"):
            case _ if START == "mute":
                pass
            case "server/discover" if START == "fragile":
                sys.exit("unknown request")
            case "initialize":
                info = {"name": "unruly", "version": "1"}
                result = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": info}
                send(id=request_id, result={"protocolVersion": "2024-11-05", **result})
            case "tools/list":
                send(id=request_id, result={"tools": [tool(name) for name in descriptions]})
            case "tools/call":
                call(request_id, params)
            case "notifications/cancelled":
                cancelled.append(held.pop(params["requestId"], None))
            case str() if request_id is not None:
                send(id=request_id, error={"code": -32601, "message": "no such method"})


main()
