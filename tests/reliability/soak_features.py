"""The soak's load on packages, stores, MCP servers, translation, caps and idle heaps."""

import random
import threading
import time
from collections.abc import Callable

from features import Features, importing, model_call
from harness import require
from mocks import VERSIONS

Action = Callable[[random.Random], None]
SLEEPERS = 2
# A heap is packed after at most two seconds without a call.
NAP_SECONDS = 2.5
FOR_ROOM = ["capacity", "resized"]
SLEEPER = """const heap = globalThis.heap ??= { calls: 0, rows: new Map() }
for (const [key, row] of heap.rows) if (row.text !== key.repeat(20)) throw new Error(key)
for (let n = 0; n < 50; n++) {
  const key = `${(heap.calls * 50 + n) % 300}`
  heap.rows.set(key, { text: key.repeat(20) })
}
return ++heap.calls"""


class Sleeper:
    """A resident that is called only once its heap has been packed, and must still have it all."""

    def __init__(self, features: Features, name: str) -> None:
        self.features, self.name, self.lock = features, name, threading.Lock()
        self.calls, self.wakes, self.called_at = 0, 0, 0.0
        features.alice.deploy(name, SLEEPER, type="persistent")

    def wake(self) -> None:
        with self.lock:
            if time.monotonic() - self.called_at < NAP_SECONDS:
                return
            found = self.features.alice.ask("GET", f"/run/{self.name}")
            if found != self.calls + 1:
                is_excused = found == 1 and self.has_made_room()
                require(is_excused, f"{self.name} has counted {found} after {self.calls}")
            self.calls, self.called_at = found, time.monotonic()
            self.wakes += found > 1

    def has_made_room(self) -> bool:
        """Since its last call. Even a persistent resident must, when all the others are busy."""
        since = (time.time() - time.monotonic() + self.called_at - 0.5) * 1000
        evictions = self.features.owner.ask("GET", "/_api/paging?kind=eviction&limit=2000")
        own = [it for it in evictions["items"] if it["capability"] == f"alice--{self.name}"]
        return any(it["at"] >= since and it["cause"] in FOR_ROOM for it in own)


class FeatureLoad:
    """Keys and package versions come from small sets, since nothing else bounds their room soon."""

    def __init__(self, features: Features) -> None:
        self.features, self.alice = features, features.alice
        self.spender = features.spend_a_cap()
        self.sleepers = [Sleeper(features, f"sleeper-{index}") for index in range(SLEEPERS)]
        self.turns = {f"k{index}": threading.Lock() for index in range(10)}
        # So that each file is there from the start, however low the rate.
        for key in self.turns:
            self.alice.ask("POST", "/run/files", {"key": key, "text": key})
        for version in VERSIONS:
            self.alice.deploy("packaged", importing(version))

    def actions(self) -> dict[Action, float]:
        """With their weights. The two that start a process each time are rare."""
        calls: dict[Action, float] = {self.package: 3, self.sql: 4, self.file: 3, self.tool: 3}
        calls |= {self.sealed: 2, self.translated: 4, self.stored_response: 1, self.over_cap: 1}
        return calls | {self.wake: 2, self.inbox: 1, self.bundle: 0.1, self.restart_server: 0.05}

    def package(self, dice: random.Random) -> None:
        self.features.packages()

    def bundle(self, dice: random.Random) -> None:
        self.alice.deploy("packaged", importing(dice.choice(VERSIONS)))

    def write(self, name: str, dice: random.Random) -> tuple[str, object]:
        """What it wrote, and the answer."""
        key, text = dice.choice(list(self.turns)), f"x{dice.random():.5f}" * dice.randrange(1, 1000)
        with self.turns[key]:
            return text, self.alice.ask("POST", f"/run/{name}", {"key": key, "text": text})

    def sql(self, dice: random.Random) -> None:
        text, found = self.write("ledger", dice)
        require(found == text, "SQL gave another value")

    def file(self, dice: random.Random) -> None:
        text, found = self.write("files", dice)
        require(found == ["granted", text], "the file has other content")

    def tool(self, dice: random.Random) -> None:
        self.features.tools()

    def restart_server(self, dice: random.Random) -> None:
        """It is refused while the server has a call."""
        server = {"capability": "mcp:helper"}
        self.features.owner.ask("POST", "/_api/evict", server, expect=(200, 409))
        self.features.tools()

    def sealed(self, dice: random.Random) -> None:
        self.features.sealed()

    def translated(self, dice: random.Random) -> None:
        """Under a cap, and with a price. Half of the streams are hung up on."""
        stream = dice.random() < 0.6
        call = model_call(dice.choice(["messages", "responses", "gemini"]), stream)
        with self.features.payer.open("POST", *call) as response:
            require(response.status == 200, f"{call[0]} gave {response.status}")
            if not stream or dice.random() < 0.5:
                answer = response.read()
                is_whole = answer.count(b"word ") >= 8 if stream else b"Hello" in answer
                require(is_whole and b"choices" not in answer, f"{call[0]} gave {answer!r}")

    def stored_response(self, dice: random.Random) -> None:
        """The upstream's breaker is at times open."""
        request = {"model": "small", "input": "Hi"}
        self.alice.ask("POST", "/v1/responses", request, expect=(200, 503))

    def over_cap(self, dice: random.Random) -> None:
        self.spender.ask("POST", *model_call("messages"), expect=(429,))

    def wake(self, dice: random.Random) -> None:
        dice.choice(self.sleepers).wake()

    def inbox(self, dice: random.Random) -> None:
        owner = self.features.owner
        for message in owner.ask("GET", "/_api/inbox?limit=1")["items"]:
            owner.ask("POST", "/_api/inbox/read", {"up_to": message["id"]})
