"""Writes the home, the export and the answers that every later release is tested against."""

import argparse
import json
import shutil
import sqlite3
import subprocess
import tempfile
import time
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from features import SCHEDULE, Features, furnish_user, settings
from harness import Client, require, serving, write_config
from mocks import Mocks, mocks

TESTS = Path(__file__).parent.parent
PASSPHRASE = "only a fixture"
ACCOUNT = {"token": "cfut_double".ljust(53, "0"), "account_id": "0123456789abcdef" * 2}
# They depend on the run or are wording, and are not what is stored.
PASSING = {"deployed", "slot", "folder", "problem", "fingerprint", "error", "notice", "prompt"}
PASSING |= {"cursor", "words", "reason", "remedy"}
# The log and the lock are of one run, and the rest are caches, which no version may need.
LEFT_OUT = shutil.ignore_patterns("logs", "lock", "bytecode", "packages", "*-shm")
READ = "return { secret: env.KEY, ...(await env.S.getWithMetadata('grüße')) }"
WRITE = "await env.S.put('grüße', '你好', { metadata: { by: 'alice' }, expirationTtl: 3600 })"
MODULE = "export default { fetch: () => Response.json({ module: true }) }"
TYPED = "enum Word { Hello = 'hello' }\nconst word: Word = Word.Hello\nreturn { word }"
ON_CLOUDFLARE = """SELECT value FROM meta WHERE key = 'cloudflare_identity'
    UNION SELECT name FROM cloudflare_scripts UNION SELECT namespace_id FROM cloudflare_stores
    UNION SELECT key_hash FROM publications ORDER BY 1"""


def lasting(value: object) -> object:
    if isinstance(value, dict):
        return {name: lasting(field) for name, field in value.items() if name not in PASSING}
    return [lasting(item) for item in value] if isinstance(value, list) else value


@contextmanager
def cloudflare_double() -> Iterator[dict[str, str]]:
    """The settings that lead to it. It ends when its standard input closes."""
    folder, pipe = TESTS / "cloudflare", subprocess.PIPE
    subprocess.run(["node", "bundle.js"], cwd=folder, check=True)
    with subprocess.Popen(["node", "dist/main.js"], cwd=folder, stdin=pipe, stdout=pipe) as double:
        origin = double.stdout.readline().split()[-1].decode() if double.stdout else ""
        yield {"api_base": f"{origin}/client/v4", "workers_url": origin + "/w/{name}"}


def furnish(owner: Client, home: Path, servers: Mocks) -> tuple[dict[str, Client], str]:
    """Something of every kind that is stored. Returns the agents, and a hook's path."""
    owner.ask("POST", "/_api/clients/other/connect", {"agent": "alice"})
    alice = Client(owner.port, (home / "agents/alice.token").read_text().strip())
    bob, gone = owner.add_agent("bob", invoke_only=True), owner.add_agent("gone")
    owner.ask("POST", "/_api/agents/gone/revoke")
    owner.ask("PATCH", "/_api/config", {"set": {"sharing.listen": "127.0.0.1:0"}})
    owner.ask("POST", "/_api/sharing/certificates", {"agent": "bob", "label": "desktop"})
    owner.ask("PATCH", "/_api/config", {"set": {"sharing.listen": None}})

    alice.deploy("add", "return 0")
    alice.deploy(
        "add",
        "return input.a + input.b",
        schema={"type": "object", "properties": {it: {"type": "integer"} for it in "ab"}},
        type="persistent",
        public=True,
        description="Adds two numbers",
        tags=["maths"],
        examples=[{"a": 1, "b": 2}],
        timeout=5,
        cache={"ttl": 60, "max_stale": 30},
    )
    alice.deploy(
        "double",
        "return deps.add({ a: 2, b: 2 })",
        requires=["add"],
        fallback={"capability": "add"},
    )
    owner.deploy("pinned", "return deps['alice--add']({ a: 3, b: 3 })", requires=["alice--add"])
    alice.deploy("brief", "return 1", type="ephemeral", ttl=3600)
    alice.deploy("checked", "return 1", payload={"schema": "order"}, fallback={"answer": [1]})
    alice.deploy("typed", TYPED)
    alice.ask("POST", "/_api/deploy", {"name": "module", "code": MODULE})
    alice.deploy("write", f"{WRITE}; return 1", bindings=["KV:S"])
    alice.ask("GET", "/run/write")

    bindings, hosts = ["KV:S", "SECRET:KEY", "MODEL:chat"], ["printer.invalid:631"]
    alice.deploy("read", READ, bindings=bindings, hosts=hosts)
    approval = {"capability": "alice--read", "version": 1, "secrets": {"KEY": "not a real key"}}
    owner.ask("POST", "/_api/grants/approve", approval)
    for description in ["", "Has the code of the version before"]:
        alice.deploy(
            "sealed", "return 1", bindings=["SECRET:KEY@api.invalid"], description=description
        )
    approval = {"capability": "alice--sealed", "version": 2, "all_capabilities": True}
    owner.ask("POST", "/_api/grants/approve", approval)
    alice.deploy("refused", "return 1", bindings=["SECRET:KEY"])
    owner.ask("POST", "/_api/grants/refuse", {"capability": "alice--refused"})
    alice.deploy("waiting", "return 1", bindings=["SECRET:OTHER"])

    alice.deploy("trashed", "throw new Error('no')")
    for _ in range(5):
        alice.ask("GET", "/run/trashed", expect=[500])
    alice.ask("DELETE", "/_api/remove", {"capability": "trashed"})
    owner.ask("POST", "/_api/breakers/hold", {"target": "alice--double", "caller": "bob"})
    alice.deploy("held", "return 1", public=True)
    owner.ask("POST", "/_api/breakers/hold", {"target": "alice--held"})
    owner.ask("POST", "/_api/breakers/reset", {"target": "alice--held", "caller": "bob"})
    alice.ask("POST", "/v1/chat/completions", {"model": "small", "messages": []})
    alice.ask("POST", "/v1/responses", {"model": "small", "input": "Hi"})
    owner.ask("GET", "/_api/models")

    features = Features.furnish(owner, alice, servers)
    owner.ask("POST", "/_api/inbox/read", {"id": 1})
    features.run_schedule()
    features.grant("paused", "throw new Error('no')", schedule=SCHEDULE)
    alice.ask("POST", "/_api/runs/paused")
    owner.ask("PATCH", "/_api/schedules/alice--paused", {"paused": True})
    for agent in [bob, features.payer]:
        agent.ask("POST", "/run/helper.write", {}, expect=[403])
    refusal = {"agent": "bob", "tool": "helper.write", "decision": "refuse"}
    owner.ask("POST", "/_api/grants/tools", refusal)
    spender = features.spend_a_cap()

    owner.ask("POST", "/_api/cloudflare/connect", ACCOUNT | {"plan": "paid"})
    owner.ask("POST", "/_api/publish", {"capability": "alice--write"})
    features.grant("remote", "return 1", schedule={"cron": "0 9 1 6 *", "timezone": "UTC"})
    owner.ask("POST", "/_api/publish", {"capability": "alice--remote", "follow": True})
    # With no token, nothing calls the double's address once it has gone.
    owner.ask("PATCH", "/_api/config", {"set": {"cloudflare.token": "env:SIGIL_NEVER_SET"}})
    return {"alice": alice, "bob": bob, "gone": gone, "spender": spender}, features.hook


def record(owner: Client, agents: dict[str, Client], hook: str) -> list[object]:
    """The calls come last, since they change the counts."""
    lists = ["agents", "trash", "grants", "secrets", "usage", "sharing", "schemas", "kv"]
    lists += ["published", "audit?target=alice--trashed", "paging?before=8", "versions/alice--add"]
    lists += ["inspect/alice--add?version=1", "inspect/pinned"]
    lists += [
        "databases",
        "schedules",
        "runs/alice--report",
        "runs/alice--paused",
        "inbox",
        "hooks",
    ]
    lists += ["servers/helper", "usage?by=model", "usage/caps", "traffic?failures=true"]
    lists += ["logs/alice--report", "logs/alice--paused", "logs/mcp:helper"]
    runs = ["read", "double", "module", "typed", "waiting", "refused"]
    runs += ["packaged", "large", "ledger", "files"]
    questions = [("owner", f"/_api/{it}") for it in lists]
    questions += [("alice", f"/_api/inspect/{it}") for it in ["add", "brief", "checked", *runs]]
    questions += [
        ("alice", f"/_api/inspect/{it}") for it in ["vendor", "report", "relay", "sealed"]
    ]
    questions += [("spender", "/_api/usage/caps"), ("alice", "/_api/query?q=echo&tools=true")]
    questions += [("alice", f"/run/{name}") for name in runs] + [("owner", "/run/pinned")]
    questions += [("bob", "/run/alice--add?a=1&b=2"), ("bob", "/run/alice--read")]
    questions += [("bob", "/_api/trash"), ("gone", "/_api/query")]
    questions += [("alice", "/run/vendor?offline=1"), ("gone", hook)]
    questions += [("alice", "/run/held"), ("bob", "/run/alice--held")]
    answers: list[object] = []
    for name, path in questions:
        agent = agents.get(name)
        with (agent or owner).open("GET", path) as response:
            text = response.read().decode().replace(f"http://127.0.0.1:{owner.port}", "ORIGIN")
        is_json = "json" in response.headers["Content-Type"]
        body = lasting(json.loads(text)) if is_json else text
        is_held = (path, response.status) == ("/run/held", 503)
        require(is_held or response.status < (500 if agent else 300), f"{path} gave {body}")
        token = agent.token if agent else None
        answers.append({"token": token, "path": path, "status": response.status, "body": body})
    return answers


def look_into(file: Path) -> list[str]:
    """No column may be empty, so that a new one must be furnished. Returns `ON_CLOUDFLARE`."""
    with closing(sqlite3.connect(file)) as database:
        columns = """SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
            WHERE t.type = 'table'"""
        for table, column in database.execute(columns).fetchall():
            (count,) = database.execute(f'SELECT count("{column}") FROM "{table}"').fetchone()
            require(count, f"{table}.{column} holds nothing: add to `furnish`")
        return [value for (value,) in database.execute(ON_CLOUDFLARE)]


def make_anonymous(release: Path, scratch: Path) -> None:
    """The record of the last export is the one place that has a path of this machine."""
    note = release / "home/exported.json"
    note.write_text(note.read_text().replace(str(release), "/exports"))
    for file in filter(Path.is_file, release.rglob("*")):
        for path in [scratch, TESTS.parent, Path.home()]:
            require(f"{path}/".encode() not in file.read_bytes(), f"{file} names {path}")


def write_release(sigil: str, scratch: Path) -> Path:
    home, user, release = scratch / "home", scratch / "user", scratch / "release"
    (home / "schemas/order").mkdir(parents=True)
    (home / "schemas/order/1.json").write_text('{"required": ["id"]}\n')
    furnish_user(user)
    release.mkdir()
    with mocks() as servers, cloudflare_double() as cloudflare:
        # With no probes, nothing calls the mock's address once it has gone.
        shared = settings(servers, health=False)
        write_config(home, local={"slots": 3}, cloudflare=cloudflare, **shared)
        with serving([sigil], home) as (_, owner):
            agents, hook = furnish(owner, home, servers)
            # So that the export has all of the server's log.
            owner.ask("POST", "/_api/evict", {"capability": "mcp:helper"})
            export = {"file": str(release / "export.tar.age"), "passphrase": PASSPHRASE}
            owner.ask("POST", "/_api/data/export", export)
    # The answers must come from what is stored, as they do in the tests.
    (user / "unruly.py").unlink()
    shutil.copytree(home, release / "home", ignore=LEFT_OUT)
    shutil.copytree(user, release / "user")
    shutil.rmtree(home)
    shutil.copytree(release / "home", home)

    on_cloudflare = look_into(home / "sigil.db")
    with serving([sigil], home) as (_, owner):
        agents = {name: Client(owner.port, it.token) for name, it in agents.items()}
        answers = record(owner, agents, hook)
    kept = {
        "written_at": int(time.time() * 1000),
        "passphrase": PASSPHRASE,
        "on_cloudflare": on_cloudflare,
        "answers": answers,
    }
    (release / "answers.json").write_text(json.dumps(kept, indent=1) + "\n")
    make_anonymous(release, scratch)
    return release


def folder_of(sigil: str) -> Path:
    """A program that was built before the version was raised must not write either's fixture."""
    version = subprocess.check_output([sigil, "--version"], text=True).split()[-1]
    manifest = tomllib.loads((TESTS.parent / "Cargo.toml").read_text())
    wanted = manifest["workspace"]["package"]["version"]
    require(version == wanted, f"{sigil} is version {version}, and Cargo.toml says {wanted}")
    return TESTS / "fixtures/releases" / version


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sigil")
    parser.add_argument("--to", type=Path, help="a new folder, in place of the release's own")
    options = parser.parse_args()
    target = options.to or folder_of(options.sigil)
    require(not target.exists(), f"{target} exists, and a released fixture is never rewritten")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(write_release(options.sigil, Path(folder)), target)
    print(f"Wrote {target}")
