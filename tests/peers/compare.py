"""The comparisons that scripts/bench runs. docs/performance.md has the method."""

import argparse
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

import mcp_clients
import servers
import toxicity
from load import Line, wrk
from servers import Server
from work import (
    CHAT,
    FIXED_ANSWER,
    INPUT,
    MODULES,
    conversation,
    large_module,
    orders,
    streamed_answer,
)

SLOTS = 440
ROUNDS = 3
SECONDS = 4


@dataclass
class Bench:
    sigil: str
    workerd: str
    litellm: str
    python: str
    folder: Path


def show(work: str, ours: float, theirs: float | None, unit: str, reach: str = "") -> None:
    """`reach` is as in "<= 1.2": of the ratio or, with nothing to compare, of our figure."""

    def figure(value: float) -> str:
        return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"

    judged = ours if theirs is None else ours / theirs
    verdict = ""
    if reach:
        sign, bound = reach.split()
        is_met = judged >= float(bound) if sign == ">=" else judged <= float(bound)
        verdict = f"{reach:8} {'met' if is_met else 'NOT MET'}"
    peer, ratio = ("", "") if theirs is None else (figure(theirs), f"{judged:.2f}")
    print(f"{work:58}{figure(ours):>12}{peer:>12}{ratio:>8}   {verdict}".rstrip(), flush=True)


def in_turns(measure: Callable[[Server], float], *contenders: Server) -> list[float]:
    """Each one's median. They take turns, so that a slow moment of the machine hits all."""
    rounds = [[measure(server) for server in contenders] for _ in range(ROUNDS)]
    return [median(figures) for figures in zip(*rounds, strict=True)]


def deploy(line: Line, name: str, modules: dict[str, str] = MODULES) -> float:
    code = modules[name.partition("-")[0]].replace("@NAME", name)
    return line.send("POST", "/_api/deploy", {"name": name, "code": code}).ms


def call(line: Line, name: str, given: object = INPUT) -> float:
    answer = line.send("POST", f"/run/{name}", given)
    assert answer.json()["from"] == name, answer
    return answer.ms


def cold_call(line: Line, name: str) -> float:
    answer = line.send("POST", f"/run/{name}", INPUT)
    assert "x-sigil-cold-start: true" in answer.head, answer
    return answer.ms


def smalls(count: int) -> list[str]:
    return [f"small-{number}" for number in range(count)]


def calls(bench: Bench) -> None:
    with (
        servers.sigil(bench.sigil, bench.folder / "calls") as ours,
        servers.workerd(bench.workerd, bench.folder / "workerd", MODULES) as peer,
    ):
        for label, names in [("one capability", smalls(1)), (f"{SLOTS} in turn", smalls(SLOTS))]:
            for name in names:
                deploy(ours.line(), name)
                call(peer.line(), name)

            def rate(server: Server, names: list[str] = names) -> float:
                paths = [f"/run/{name}" for name in names]
                return wrk(
                    server.port, server.token, paths, json.dumps(INPUT), 32, SECONDS
                ).per_second

            our_rate, their_rate = in_turns(rate, ours, peer)
            show(f"Warm calls, {label} (workerd)", our_rate, their_rate, "/s", ">= 3.5")
        one = (["/run/small-0"], json.dumps(INPUT), 1, SECONDS // 2)
        times = in_turns(lambda it: wrk(it.port, it.token, *one).p50_ms, ours, peer)
        show("A warm call, one connection (workerd)", times[0], times[1], "ms")


def paging(bench: Bench) -> None:
    with (
        servers.sigil(bench.sigil, bench.folder / "paging") as ours,
        servers.workerd(bench.workerd, bench.folder / "workerd", MODULES) as peer,
    ):
        our_line, their_line = ours.line(), peer.line()
        for name in smalls(SLOTS):
            deploy(our_line, name)
            our_line.send("POST", "/_api/evict", {"capability": name})
        our_times = [cold_call(our_line, name) for name in smalls(SLOTS)]
        their_times = [call(their_line, name) for name in smalls(SLOTS)]
        show(
            "A call that pages in (workerd)",
            median(our_times),
            median(their_times),
            "ms",
            "<= 0.2",
        )
        time.sleep(2)
        show(
            f"Memory, {SLOTS} resident (workerd)",
            ours.megabytes(),
            peer.megabytes(),
            "MB",
            "<= 0.15",
        )
        for name in smalls(SLOTS):
            our_line.send("POST", "/_api/evict", {"capability": name})
        time.sleep(2)
        show("Memory, all evicted again", ours.megabytes(), None, "MB")


def large(bench: Bench) -> None:
    modules, names = {"large": large_module()}, [f"large-{number}" for number in range(30)]
    with (
        servers.sigil(bench.sigil, bench.folder / "large") as ours,
        servers.workerd(bench.workerd, bench.folder / "workerd", modules) as peer,
    ):
        our_line, their_line = ours.line(), peer.line()
        for name in names:
            deploy(our_line, name, modules)
            our_line.send("POST", "/_api/evict", {"capability": name})
        time.sleep(3)
        times = [(cold_call(our_line, name), call(their_line, name)) for name in names]
        our_time, their_time = (median(column) for column in zip(*times, strict=True))
        work = f"A call that pages in {len(modules['large']) // 1000} kB (workerd)"
        show(work, our_time, their_time, "ms", "<= 0.75")


@contextmanager
def proxies(bench: Bench, name: str, answer: str) -> Iterator[tuple[Server, Server, Server]]:
    """Ours and nginx, and the origin that both stand before."""
    folder = bench.folder / name
    folder.mkdir()
    any_size = "client_max_body_size 0; client_body_buffer_size 1m;"
    forward = "proxy_pass http://origin; proxy_http_version 1.1; proxy_set_header Connection '';"
    with servers.nginx(folder / "origin", 1, any_size + answer) as origin:
        address = f"127.0.0.1:{origin.port}"
        pool = (
            f"upstream origin {{ server {address}; keepalive 64; keepalive_requests 1000000000; }}"
        )
        workers = min(os.cpu_count() or 1, 8)
        with (
            servers.nginx(folder / "nginx", workers, any_size + forward, pool) as peer,
            servers.sigil(
                bench.sigil,
                folder / "sigil",
                upstreams={"origin": {"url": f"http://{address}/v1", "api": "chat"}},
                pools={"chat": {"upstreams": ["origin"]}},
                routes=[{"model": "*", "pool": "chat"}],
            ) as ours,
        ):
            yield ours, peer, origin


def proxy(bench: Bench) -> None:
    with proxies(bench, "proxy", FIXED_ANSWER) as (ours, peer, origin):
        chat = (["/v1/chat/completions"], json.dumps(CHAT))
        rates = in_turns(
            lambda it: wrk(it.port, it.token, *chat, 32, SECONDS).per_second, ours, peer
        )
        show("Small chat calls (nginx)", rates[0], rates[1], "/s", ">= 0.9")
        *proxied, direct = in_turns(
            lambda it: wrk(it.port, it.token, *chat, 1, SECONDS).p50_ms, ours, peer, origin
        )
        added = [(p50 - direct) * 1000 for p50 in proxied]
        show("Latency added at p50 (nginx)", added[0], added[1], "µs", "<= 1.5")


def conversations(bench: Bench) -> None:
    events = bench.folder / "events"
    events.write_text(streamed_answer())
    # nginx's workers may be another user, and it serves a file to a POST only as an error's page.
    bench.folder.chmod(0o711)
    answer = f"root {bench.folder}; default_type text/event-stream; try_files /events =404; error_page 405 =200 $uri;"
    with proxies(bench, "conversations", answer) as (ours, peer, origin):
        body = json.dumps(conversation() | {"stream": True})

        def p50(server: Server, path: str = "/v1/chat/completions") -> float:
            return wrk(server.port, server.token, [path], body, 1, SECONDS).p50_ms

        *proxied, direct = in_turns(p50, ours, peer, origin)
        work = f"A streamed conversation of {len(body) // 1000} kB"
        show(f"{work}: latency added (nginx)", proxied[0] - direct, proxied[1] - direct, "ms")
        show("  translated from Messages to chat", p50(ours, "/v1/messages") - direct, None, "ms")


def uploads(bench: Bench) -> None:
    request = CHAT | {"messages": [{"role": "user", "content": "a picture " * 1_000_000}]}
    with proxies(bench, "uploads", FIXED_ANSWER) as (ours, _, _), ThreadPoolExecutor(40) as pool:
        lines = [ours.line() for _ in range(40)]
        list(pool.map(lambda line: line.send("POST", "/v1/chat/completions", request), lines))
        time.sleep(30)
        show("Memory 30 s after 40 model calls of 10 MB", ours.megabytes(), None, "MB", "<= 100")


def translation(bench: Bench) -> None:
    with servers.nginx(bench.folder / "chat", 1, f"client_max_body_size 0; {FIXED_ANSWER}") as chat:
        url = f"http://127.0.0.1:{chat.port}/v1"
        with (
            servers.litellm(bench.litellm, bench.folder / "litellm", "small", url) as peer,
            servers.sigil(
                bench.sigil,
                bench.folder / "translation",
                upstreams={"origin": {"url": url, "api": "chat"}},
                pools={"chat": {"upstreams": ["origin"]}},
                routes=[{"model": "*", "pool": "chat"}],
            ) as ours,
        ):
            for server in [ours, peer]:
                answer = server.line().send("POST", "/v1/messages", conversation()).json()
                assert answer["content"][0]["text"] == "Hello.", answer
            ask = (["/v1/messages"], json.dumps(conversation()))
            *proxied, direct = in_turns(
                lambda it: wrk(it.port, it.token, *ask, 1, SECONDS).p50_ms, ours, peer, chat
            )
            work = f"Messages to chat, {len(ask[1]) // 1000} kB"
            added = [p50 - direct for p50 in proxied]
            show(f"{work}: latency added (LiteLLM)", added[0], added[1], "ms", "<= 0.05")
            show("Memory after those (LiteLLM)", ours.megabytes(), peer.megabytes(), "MB", "<= 0.1")
            rates = in_turns(
                lambda it: wrk(it.port, it.token, *ask, 8, SECONDS).per_second, ours, peer
            )
            show(f"{work}: 8 at a time (LiteLLM)", rates[0], rates[1], "/s")
            show("Memory after those (LiteLLM)", ours.megabytes(), peer.megabytes(), "MB", "<= 0.1")


def registered(bench: Bench, count: int) -> Path:
    home = bench.folder / f"home-{count}"
    if not home.exists():
        with servers.sigil(bench.sigil, home) as server:
            line = server.line()
            for name in smalls(count):
                deploy(line, name)
    return home


def scale(bench: Bench) -> None:
    with (
        servers.sigil(bench.sigil, registered(bench, 10_000)) as many,
        servers.sigil(bench.sigil, registered(bench, 1_000)) as few,
    ):
        # More names than slots, in turn, so that each call evicts one and pages one in.
        names = smalls(1_000)
        lines = [many.line(), few.line()]
        for name in names:
            for line in lines:
                call(line, name)
        works: list[tuple[str, Callable[[Line, str], float], list[str]]] = [
            ("A call that pages in", cold_call, names),
            ("A hit", call, names[-1:] * 5_000),
            ("A deploy", deploy, [f"small-new-{number}" for number in range(200)]),
        ]
        for label, work, some in works:
            times = [[work(line, name) for line in lines] for name in some]
            large, small = (median(column) for column in zip(*times, strict=True))
            show(f"{label}, 10,000 registered (1,000)", large, small, "ms", "<= 1.2")


def idle(bench: Bench) -> None:
    home = registered(bench, 10_000)
    starts = []
    for _ in range(5):
        with servers.sigil(bench.sigil, home) as server:
            starts.append(server.start_ms)
    show("Start to first answer, 10,000 registered", median(starts), None, "ms", "<= 300")

    with servers.sigil(bench.sigil, home) as server:
        line = server.line()
        time.sleep(3)
        for item in line.send("GET", "/_api/query?deployed=true&limit=500").json()["items"]:
            line.send("POST", "/_api/evict", {"capability": item["capability"]})
    for label, path, bound in [("none", bench.folder / "empty", "<= 40"), ("10,000", home, "")]:
        with servers.sigil(bench.sigil, path) as server:
            time.sleep(10)
            before = server.cpu_seconds()
            time.sleep(20)
            share = (server.cpu_seconds() - before) / 20 * 100
            show(f"Idle memory, {label} registered", server.megabytes(), None, "MB", bound)
            show(f"Idle CPU, {label} registered", share, None, "%", "<= 0.5")

    with servers.sigil(bench.sigil, bench.folder / "scheduled") as server:
        owner = Line(server.port, (bench.folder / "scheduled/owner.token").read_text())
        for number in range(100):
            job = {
                "name": f"job-{number}",
                "execute": "return 1",
                "schedule": f"{number % 60} 3 1 * *",
            }
            owner.send("POST", "/_api/deploy", job)
        time.sleep(10)
        before = server.cpu_seconds()
        time.sleep(40)
        share = (server.cpu_seconds() - before) / 40 * 100
        show("Idle CPU, 100 schedules", share, None, "%", "<= 0.5")


def mcp(bench: Bench) -> None:
    home = bench.folder / "mcp"
    five = mcp_clients.official(bench.python, bench.folder / "repository")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "SIGIL_HOME": str(home)}
    env["SIGIL_USER_HOME"] = str(home)
    echo = five["everything"]
    home.mkdir()

    def megabytes(clients: list[mcp_clients.Client], *more: Server) -> list[float]:
        time.sleep(6)
        processes = [*(Server(it.process.pid, 0) for it in clients), *more]
        return [sum(it.megabytes(kind) for it in processes) for kind in ["Pss", "Pss_Anon"]]

    def show_memory(what: str, ours: list[float], theirs: list[float], aim: str) -> None:
        show(f"Memory, {what} (each its own)", ours[0], theirs[0], "MB", aim)
        show("  without the pages of files", ours[1], theirs[1], "MB")

    def warm_call(call: Callable[[], float]) -> float:
        return median([call() for _ in range(3_000)][1_000:])

    with ExitStack() as stack:
        own = []
        for server in [*five.values()] * 4:
            own.append(stack.enter_context(mcp_clients.client(server.command, env)))
            own[-1].call(server.tool, server.arguments)
        theirs = megabytes(own)
        direct = warm_call(lambda: own[0].call(echo.tool, echo.arguments))

    settings = {name: {"command": it.command, "agents": ["*"]} for name, it in five.items()}
    with ExitStack() as stack:
        app = stack.enter_context(
            servers.sigil(bench.sigil, home, env, mcp={"idle": "30s", "servers": settings})
        )
        bridges = []
        for agent in ["a", "b", "c", "d"]:
            connect = [bench.sigil, "connect", "other", "--agent", agent, "--yes"]
            subprocess.run(connect, env=env, check=True, capture_output=True)
            bridge = mcp_clients.client([bench.sigil, "mcp", "--agent", agent], env)
            bridges.append(stack.enter_context(bridge))
            for name, it in five.items():
                bridges[-1].call(
                    "invoke", {"capability": f"{name}.{it.tool}", "input": it.arguments}
                )
        show_memory("4 clients using 5 servers", megabytes(bridges, app), theirs, "<= 0.333")
        while len(app.family()) > 1:
            time.sleep(1)
        show_memory("the same when idle", megabytes(bridges, app), theirs, "<= 0.05")

        invoke: dict[str, object] = {"capability": "everything.echo", "input": echo.arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        line, params = app.line(), {"name": "invoke", "arguments": invoke}
        ways: dict[str, Callable[[], float]] = {
            "/run": lambda: line.send("POST", "/run/everything.echo", echo.arguments).ms,
            "/mcp": lambda: line.send("POST", "/mcp", {**message, "params": params}).ms,
            "the bridge": lambda: bridges[0].call("invoke", invoke),
        }
        show("A warm call to a server, directly", direct, None, "ms")
        for way, call in ways.items():
            show(f"Added to it by {way}", warm_call(call) - direct, None, "ms", "<= 1")


def cpu(bench: Bench) -> None:
    with (
        servers.sigil(bench.sigil, bench.folder / "cpu") as ours,
        servers.workerd(bench.workerd, bench.folder / "workerd", MODULES) as peer,
    ):
        deploy(ours.line(), "heavy-1")
        times = in_turns(
            lambda it: median(call(it.line(), "heavy-1") for _ in range(5)), ours, peer
        )
        show("fib(30) (workerd)", times[0], times[1], "ms")
        deploy(ours.line(), "csv-1")
        table = {"csv": orders()}
        times = in_turns(
            lambda it: median(call(it.line(), "csv-1", table) for _ in range(5)), ours, peer
        )
        show(f"Summing {len(table['csv']) // 1000} kB of CSV (workerd)", times[0], times[1], "ms")

    # workerd has no part in this, since one endless loop stops all of it.
    patient = {"cpu_time": "10m", "timeout": "10m"}
    with servers.sigil(bench.sigil, bench.folder / "loops", local=patient) as ours:
        line, callers = ours.line(), [ours.line() for _ in range(4)]
        deploy(line, "small-0")
        for number, caller in enumerate(callers):
            deploy(line, f"endless-{number}")
            caller.start("POST", f"/run/endless-{number}")
        time.sleep(1)
        cuts = quantiles((call(line, "small-0") for _ in range(2_000)), n=100)
        show("A warm call beside four endless loops, p50", cuts[49], None, "ms")
        show("A warm call beside four endless loops, p99", cuts[98], None, "ms")
        # Quitting would wait for them.
        os.kill(ours.pid, signal.SIGKILL)


def guard(bench: Bench) -> None:
    toxicity.report(bench.sigil, bench.folder / "guard")


def main() -> None:
    models = [proxy, conversations, uploads, translation]
    parts = {
        it.__name__: it for it in [calls, paging, large, *models, scale, idle, cpu, mcp, guard]
    }
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("--sigil", required=True)
    parser.add_argument("--workerd", required=True)
    parser.add_argument("--litellm", required=True)
    parser.add_argument("--python", required=True, help="that has the official MCP servers")
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}; use {', '.join(parts)}")
    print(f"{'Work (beside)':58}{'Ours':>12}{'Beside':>12}{'Ratio':>8}   Reach")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts or parts:
            programs = arguments.sigil, arguments.workerd, arguments.litellm, arguments.python
            parts[name](Bench(*programs, Path(folder)))


main()
