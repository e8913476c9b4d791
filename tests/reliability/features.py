"""One working use of each feature that stores something or starts a process, for every trial."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Client, model_settings, require, until
from mocks import LONG_LIST, VENDOR_KEY, VERSIONS, Mocks

MCP_SERVER = Path(__file__).parent.parent / "mcp_servers/unruly.py"
# It is never due during a trial. The time zone is named so that it is not this machine's.
SCHEDULE = {"cron": "0 9 29 2 *", "timezone": "Europe/Berlin", "input": {"title": "Due"}}
FILES = """import fs from 'node:fs'
const file = `~/out/${input.key ?? 'kept'}.txt`
if (input.text) fs.writeFileSync(file, input.text)
return [fs.readFileSync('word.txt', 'utf8'), fs.readFileSync(file, 'utf8')]"""
LEDGER = """const key = input.key ?? 'kept'
if (input.text) await env.DB.batch([
  env.DB.prepare('CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, text TEXT)'),
  env.DB.prepare('INSERT OR REPLACE INTO notes VALUES (?, ?)').bind(key, input.text)])
return env.DB.prepare('SELECT text FROM notes WHERE key = ?').bind(key).first('text')"""
VENDOR = """const headers = { Authorization: `Bearer ${env.VENDOR}` }
return [env.VENDOR, input.offline ? null : await (await fetch('%s', { headers })).json()]"""
REPORT = """if (input.title) await env.NOTIFY.send({ title: input.title, body: 'Grüße' })
console.log('Reported', input.title); return 'reported'"""
RELAY = "return (await env.helper.echo({ word: 'echo' })).json()"
HELLO = [{"role": "user", "content": "Hi"}]


def settings(mocks: Mocks, python: str = "python3", **upstream: object) -> dict[str, Any]:
    """The upstream `priced` speaks only chat, so that calls in the other APIs are translated."""
    helper = {"command": [python, "-I", "~/unruly.py", "well"], "agents": ["*"]}
    priced = {"url": f"{mocks.models}/v1", "api": "chat", "health": False}
    models: dict[str, Any] = model_settings(mocks.models, **upstream)
    models["upstreams"]["priced"] = priced | {"prices": {"*": {"input": 3, "output": 15}}}
    models["pools"]["paid"] = {"upstreams": ["priced"]}
    models["routes"].insert(0, {"model": "priced*", "pool": "paid"})
    caps = {"daily_usd_for": {"payer": 1000, "spender": 0.0001}}
    return models | {
        "agents": {"deploy_cooldown": 0, **caps},
        "packages": {"registry": mocks.registry},
        "mcp": {"servers": {"helper": helper}},
    }


def furnish_user(user: Path) -> None:
    """What `~` stands for. It must be there before the app starts."""
    (user / "notes").mkdir(parents=True)
    (user / "notes/word.txt").write_text("granted")
    shutil.copy(MCP_SERVER, user)


def importing(version: str) -> str:
    return f"import shout from 'npm:shout@{version}'\nreturn shout(7)"


def model_call(api: str, stream: bool = False) -> tuple[str, dict[str, object]]:
    """The path and the body of a call that goes to `priced`."""
    if api == "gemini":
        action = "streamGenerateContent?alt=sse" if stream else "generateContent"
        return f"/v1beta/models/priced:{action}", {"contents": [{"parts": [{"text": "Hi"}]}]}
    prompt = {"input": "Hi"} if api == "responses" else {"messages": HELLO, "max_tokens": 50}
    return f"/v1/{api}", {"model": "priced", "stream": stream, **prompt}


@dataclass
class Features:
    """The capabilities are alice's. `payer` has a cap in dollars that it never reaches."""

    owner: Client
    alice: Client
    payer: Client
    hook: str = ""

    @classmethod
    def furnish(cls, owner: Client, alice: Client, mocks: Mocks) -> "Features":
        self = cls(owner, alice, owner.add_agent("payer"))
        alice.deploy("packaged", importing(VERSIONS[0]))
        alice.deploy("large", f"const words = {LONG_LIST}\nreturn words[7]")
        alice.deploy("ledger", LEDGER, bindings=["D1:DB"])
        self.grant("files", FILES, folders=["~/notes", {"path": "~/out", "write": True}])
        for name in ["ledger", "files"]:
            alice.ask("POST", f"/run/{name}", {"text": "你好"})

        host = mocks.vendor.removeprefix("http://")
        owner.ask("PUT", "/_api/secrets/VENDOR", {"value": VENDOR_KEY})
        self.grant(
            "vendor", VENDOR % mocks.vendor, bindings=[f"SECRET:VENDOR@{host}"], hosts=[host]
        )

        self.grant("report", REPORT, bindings=["NOTIFY"], schedule=SCHEDULE)
        self.run_schedule()
        self.hook = owner.ask("POST", "/_api/hooks", {"capability": "alice--report"})["path"]

        until("the tools", lambda: owner.ask("GET", "/_api/servers/helper")["tools"])
        alice.ask("POST", "/run/helper.write", {}, expect=[403])
        decision = {"agent": "alice", "tool": "helper.write", "decision": "approve"}
        owner.ask("POST", "/_api/grants/tools", decision)
        alice.deploy("relay", RELAY, bindings=["MCP:helper"])
        self.check()
        return self

    def grant(self, name: str, execute: str, **fields: object) -> None:
        version = self.alice.deploy(name, execute, **fields)["version"]
        approval = {"capability": f"alice--{name}", "version": version}
        self.owner.ask("POST", "/_api/grants/approve", approval)

    def spend_a_cap(self) -> Client:
        """Returns the agent, whose calls to `priced` are refused for the rest of the day."""
        spender = self.owner.add_agent("spender")
        for status in [200, 429]:
            spender.ask("POST", *model_call("messages"), expect=[status])
        return spender

    def check(self) -> None:
        """Each works, and has what was stored at first. This changes only counts and logs."""
        for part in [self.packages, self.stores, self.sealed, self.webhook, self.tools]:
            part()
        for api in ["messages", "responses", "gemini"]:
            answer = json.dumps(self.payer.ask("POST", *model_call(api)))
            require('"Hello"' in answer and "choices" not in answer, f"{api} gave {answer}")

    def gives(self, name: str, wanted: object) -> None:
        found = self.alice.ask("GET", f"/run/{name}")
        require(found == wanted, f"{name} gave {found!r}, not {wanted!r}")

    def packages(self) -> None:
        word, version = self.alice.ask("GET", "/run/packaged").split()
        require(word == "WORD-7" and version in VERSIONS, f"the package gave {word} {version}")
        self.gives("large", "word-7")

    def stores(self) -> None:
        self.gives("ledger", "你好")
        self.gives("files", ["granted", "你好"])

    def sealed(self) -> None:
        seen, was_sent = self.alice.ask("GET", "/run/vendor")
        require(VENDOR_KEY not in seen, "the code can read a sealed secret")
        require(was_sent is True, "the host did not get the sealed secret")

    def webhook(self) -> None:
        stranger = Client(self.owner.port, "none")
        require(stranger.ask("POST", self.hook, {}) == "reported", "the hook is wrong")

    def tools(self) -> None:
        self.gives("relay", {"word": "echo"})
        (part,) = self.alice.ask("POST", "/run/helper.write", {"n": 1})["content"]
        require(json.loads(part["text"]) == {"n": 1}, f"the tool gave {part}")

    def run_schedule(self) -> None:
        run = self.alice.ask("POST", "/_api/runs/report")
        require(run["outcome"] == "ok", f"the run gave {run}")

    def on(self, owner: Client) -> "Features":
        """The same, after a restart."""
        alice, payer = (Client(owner.port, it.token) for it in [self.alice, self.payer])
        return Features(owner, alice, payer, self.hook)
