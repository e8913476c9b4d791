"""Runs a mixed load, and fails unless everything that the app holds levels off."""

import argparse
import collections
import itertools
import random
import re
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from features import Features, furnish_user, settings
from harness import Client, require, serving, until, write_config
from mocks import Mocks, mocks
from servers import Server
from soak_features import Action, FeatureLoad

# Small, so that every bounded store is full in the first half even of a short run.
SETTINGS: dict[str, object] = {
    # Under half of the capabilities, and more than are busy at once, so that some can lie idle.
    "local": {"slots": 24},
    "history": {"versions": 3, "trash": "20s", "audit_entries": 100, "size_mb": 1},
    "schedules": {"min_interval": "1s"},
    "inbox": {"items": 50},
    "traffic": {"calls": 100, "record_bodies": True},
    "cache": {"memory_mb": 1},
    "proxy": {"stored_responses": 20},
    "resume": {"keep_for": "5s"},
    "ephemeral": {"max_per_agent": 1000},
    "scheduler": {"save_every": "1s"},
}
TOOLS, SCHEDULES, WORKERS, SAMPLES = 30, 10, 4, 80
MB = 1 << 20
# How far the last quarter's median may lie above the third's: a share of it, and an amount.
ALLOWED_GROWTH = {
    "memory MB": (0.02, 1.0),
    "descriptors": (0, 6.0),
    "threads": (0, 4.0),
    "processes": (0, 0.0),
    "database MB": (0.05, 0.25),
    "other files MB": (0.05, 0.25),
    "files": (0, 0.0),
}
# These rise and fall by design.
CEILINGS = {"WAL MB": 17.0, "SQL WAL MB": 17.0, "logs MB": 26.0, "history MB": 1.0}
STREAM = """export default { fetch() { let sent = 0; return new Response(new ReadableStream({
  async pull(stream) {
    await new Promise(resolve => setTimeout(resolve, 3));
    if (++sent > 8) stream.close(); else stream.enqueue(new TextEncoder().encode('line\\n'));
  } })); } }"""


class Load:
    """Each action checks its own answers. A name made by `fresh` is never used twice."""

    def __init__(self, owner: Client, servers: Mocks) -> None:
        self.owner, self.alice = owner, owner.add_agent("alice")
        self.serials = itertools.count()
        self.features = Features.furnish(owner, self.alice, servers)
        self.feature_load = FeatureLoad(self.features)
        for index in range(TOOLS):
            self.deploy_tool(index)
        store = "await env.S.put(input.key, 'x'.repeat(input.size)); return env.S.get(input.key)"
        self.alice.deploy("store", store, bindings=["KV:S"])
        self.alice.deploy("chatty", "console.log('x'.repeat(4000)); return 1")
        self.alice.deploy("cached", "return input.key.repeat(2000)", cache={"ttl": 5})
        self.alice.deploy("parent", "return deps['tool-0'](input)", requires=["tool-0"])
        self.alice.ask("POST", "/_api/deploy", {"name": "stream", "code": STREAM})
        job = """console.log('x'.repeat(2000));
            await env.NOTIFY.send({ title: 'Ran' }).catch(() => {});
            if (Math.random() < 0.2) throw new Error('no'); return 'y'.repeat(5000)"""
        for index in range(SCHEDULES):
            owner.deploy(f"job-{index}", job, bindings=["NOTIFY"], schedule="* * * * * *")
        self.hook = owner.ask("POST", "/_api/hooks", {"capability": "alice--chatty"})["path"]

    def actions(self) -> dict[Action, float]:
        """With their weights."""
        weights = self.feature_load.actions()
        weights |= {self.call: 36, self.store: 6, self.cached: 6, self.batch: 3, self.mcp: 6}
        weights |= {self.redeploy: 4, self.come_and_go: 4, self.ephemeral: 3, self.reload: 1}
        weights |= {self.search: 6, self.stream: 8, self.model: 14, self.watch: 3, self.webhook: 2}
        return weights

    def fresh(self) -> str:
        return f"once-{next(self.serials)}"

    def deploy_tool(self, index: int) -> None:
        mark = self.fresh()
        self.alice.deploy(f"tool-{index}", f"return input.n + 1 // {mark}", description=mark)

    def call(self, dice: random.Random) -> None:
        hot = f"tool-{int(dice.random() ** 3 * TOOLS)}"
        name = dice.choices([hot, "parent", "chatty"], [8, 1, 1])[0]
        require(self.alice.ask("POST", f"/run/{name}", {"n": 0}) == 1, f"{name} is wrong")

    def webhook(self, dice: random.Random) -> None:
        require(self.alice.ask("POST", self.hook, {}) == 1, "the hook is wrong")

    def store(self, dice: random.Random) -> None:
        size = dice.randrange(1, 8000)
        value = self.alice.ask("POST", "/run/store", {"key": f"k{size % 20}", "size": size})
        require(set(value) == {"x"}, "KV gave another value")

    def cached(self, dice: random.Random) -> None:
        key = dice.choice(["same", self.fresh()])
        require(self.alice.ask("GET", f"/run/cached?key={key}") == key * 2000, "the cache is wrong")

    def batch(self, dice: random.Random) -> None:
        calls = [{"capability": f"tool-{dice.randrange(TOOLS)}", "input": {"n": 1}}] * 5
        results = self.alice.ask("POST", "/_api/batch", {"calls": calls})["results"]
        require([it["body"] for it in results] == [2] * 5, f"a batch gave {results}")

    def mcp(self, dice: random.Random) -> None:
        invoke = {"capability": f"tool-{dice.randrange(TOOLS)}", "input": {"n": 1}}
        name, arguments = dice.choice([("invoke", invoke), ("search", {"query": self.fresh()})])
        params = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        result = self.alice.ask("POST", "/mcp", message)["result"]
        require(not result["isError"], f"MCP gave {result}")

    def redeploy(self, dice: random.Random) -> None:
        self.deploy_tool(dice.randrange(TOOLS))

    def come_and_go(self, dice: random.Random) -> None:
        """It leaves with a log and a breaker, which is at times open."""
        name = self.fresh()
        self.alice.deploy(name, "throw new Error('no')", description=name)
        for _ in range(dice.choice([1, 6])):
            self.alice.ask("GET", f"/run/{name}", expect=(500, 503))
        self.alice.ask("DELETE", "/_api/remove", {"capability": name})
        self.alice.ask("GET", f"/run/{name}", expect=(404,))

    def ephemeral(self, dice: random.Random) -> None:
        made = self.alice.deploy(None, "console.log(1)", type="ephemeral", ttl=dice.randint(2, 5))
        self.alice.ask("GET", f"/run/{made['capability']}", expect=(200, 204, 404))

    def reload(self, dice: random.Random) -> None:
        changes = {"local.slots": dice.randint(23, 25), "upstreams.mock.weight": dice.randint(1, 9)}
        self.owner.ask("PATCH", "/_api/config", {"set": changes})

    def search(self, dice: random.Random) -> None:
        self.alice.ask("GET", f"/_api/query?q=tool+{self.fresh()}&limit={dice.randint(1, 20)}")

    def stream(self, dice: random.Random) -> None:
        headers = dice.choice([{}, {}, {"X-Sigil-Resumable": "true"}])
        with self.alice.open("GET", "/run/stream", headers=headers) as response:
            require(response.readline() == b"line\n", f"the stream gave {response.status}")
            if dice.random() < 0.5:
                require(response.read() == b"line\n" * 7, "the stream is not whole")

    def model(self, dice: random.Random) -> None:
        """Half are hung up on. Failures are too rare to open the breaker for long."""
        model = dice.choices([self.fresh(), "broken", "cut"], [30, 1, 1])[0]
        request = {"model": model, "stream": dice.random() < 0.7, "messages": []}
        with self.alice.open("POST", "/v1/chat/completions", request) as response:
            allowed = (500, 502, 503) if model == "broken" else (200, 503)
            require(response.status in allowed, f"the model gave {response.status}")
            response.read(dice.choice([1, None]))

    def watch(self, dice: random.Random) -> None:
        pages = ["events", "status", "slots", "breakers", "traffic", "layers", "trash"]
        pages += ["schedules", "runs/job-0", "inbox", "servers", "databases", "hooks"]
        pages += ["usage?by=model", "usage/caps", "logs/alice--chatty", "traffic/series?range=7d"]
        with self.owner.open("GET", f"/_api/{dice.choice(pages)}") as response:
            require(response.status == 200 and response.read(1), "a screen would be empty")


def history_bytes(home: Path) -> int:
    columns = {"logs": "entry", "failed_calls": "call", "runs": "run"}
    with closing(sqlite3.connect(f"file:{home / 'sigil.db'}?mode=ro", uri=True)) as database:
        sizes = (
            f"SELECT total(length(CAST({it} AS BLOB))) FROM {of}" for of, it in columns.items()
        )
        return sum(int(database.execute(size).fetchone()[0]) for size in sizes)


def sample(family: list[Path], home: Path) -> dict[str, float]:
    """Of the app with all its descendants, and of its home with the granted folders beside it."""
    files = [it for it in home.parent.rglob("*") if not it.name.startswith((".", "sigil.log."))]
    others = [it for it in files if it.is_file() and it.parent not in [home, home / "logs"]]
    journals = [it for it in others if it.name.endswith("-wal")]
    # Pages of the program's file come and go with whatever else the machine runs.
    status = "".join((it / "status").read_text() for it in family)
    return {
        "memory MB": sum(map(int, re.findall(r"(?:RssAnon|VmSwap):\s+(\d+)", status))) / 1024,
        "descriptors": sum(len(list((it / "fd").iterdir())) for it in family),
        "threads": sum(len(list((it / "task").iterdir())) for it in family),
        "processes": len(family),
        "database MB": (home / "sigil.db").stat().st_size / MB,
        "other files MB": sum(it.stat().st_size for it in others if it not in journals) / MB,
        "history MB": history_bytes(home) / MB,
        "files": len(files),
        "WAL MB": (home / "sigil.db-wal").stat().st_size / MB,
        "SQL WAL MB": sum(it.stat().st_size for it in journals) / MB,
        "logs MB": sum(it.stat().st_size for it in (home / "logs").iterdir()) / MB,
    }


def start_of(process: Path) -> str | None:
    """It tells a process from a later one with its id. None once it has ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        fields = (process / "stat").read_text().rpartition(")")[2].split()
        return None if fields[0] == "Z" else fields[19]
    return None


def work(load: Load, seed: int, rate: float, stop: threading.Event) -> collections.Counter[str]:
    dice, actions, done = random.Random(seed), load.actions(), collections.Counter[str]()
    due = time.monotonic()
    try:
        while not stop.wait(due - time.monotonic()):
            action = dice.choices(list(actions), list(actions.values()))[0]
            action(dice)
            done[action.__name__] += 1
            due = max(due + 1 / rate, time.monotonic() - 1)
    finally:
        stop.set()
    return done


def judge(samples: list[dict[str, float]]) -> bool:
    size, is_level = len(samples) // 4, True
    print(f"{'median by quarter':18}{1:9}{2:9}{3:9}{4:9}{'most':>9}")
    for name in samples[0]:
        values = [it[name] for it in samples]
        medians = [statistics.median(values[at * size : (at + 1) * size]) for at in range(4)]
        if name in CEILINGS:
            passes = max(values) <= CEILINGS[name]
        else:
            share, amount = ALLOWED_GROWTH[name]
            passes = medians[3] <= medians[2] * (1 + share) + amount
        figures = "".join(f"{value:9.2f}" for value in [*medians, max(values)])
        print(f"{name:18}{figures}  {'ok' if passes else 'GROWS'}")
        is_level &= passes
    return is_level


def soak(program: str, home: Path, servers: Mocks, minutes: float, rate: float) -> bool:
    with serving([program], home) as (process, owner), ThreadPoolExecutor(WORKERS) as pool:
        load, server = Load(owner, servers), Server(process.pid, owner.port)
        stop, seen = threading.Event(), set[tuple[Path, str]]()
        sandbox = owner.ask("GET", "/_api/status")["sandbox_pid"]
        workers = [pool.submit(work, load, seed, rate / WORKERS, stop) for seed in range(WORKERS)]
        samples: list[dict[str, float]] = []
        try:
            while len(samples) < SAMPLES and not stop.wait(minutes * 60 / SAMPLES):
                # A thread or a file can go while it is being read.
                with suppress(FileNotFoundError, ProcessLookupError):
                    family = server.family()
                    samples.append(sample(family, home))
                    seen |= {(it, started) for it in family if (started := start_of(it))}
        finally:
            stop.set()
        done = sum((worker.result() for worker in workers), collections.Counter[str]())
        is_same = owner.ask("GET", "/_api/status")["sandbox_pid"] == sandbox
        require(is_same, "the sandbox was replaced")
        load.features.check()
    # One that has lost its parent is in no later sample.
    until("every process ends", lambda: all(start_of(it) != started for it, started in seen))
    wakes = sum(it.wakes for it in load.feature_load.sleepers)
    require(wakes, "no idle heap was woken")
    print(f"{len(seen)} processes were seen, and none is left. {wakes} calls woke an idle heap.")
    print(f"{done.total()} actions:", ", ".join(f"{n} {name}" for name, n in done.most_common()))
    return judge(samples)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sigil")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=float, default=200, help="actions a second, at most")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, mocks() as running:
        home = Path(folder) / "home"
        furnish_user(home.parent / "user")
        write_config(home, **SETTINGS, **settings(running, budget=4096, weight=1))
        sys.exit(not soak(options.sigil, home, running, options.minutes, options.rate))
