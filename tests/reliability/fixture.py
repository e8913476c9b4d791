"""Writes the home, the export and the answers that every later release is tested against."""

import argparse
import json
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness import Client, model_server, model_settings, require, serving, write_config

TESTS = Path(__file__).parent.parent
PASSPHRASE = "only a fixture"
ACCOUNT = {"token": "cfut_double".ljust(53, "0"), "account_id": "0123456789abcdef" * 2}
# They depend on the run or are wording, and are not what is stored.
PASSING = {"deployed", "slot", "folder", "problem", "fingerprint", "error", "notice", "prompt"}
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


def furnish(owner: Client, home: Path) -> dict[str, Client]:
    """Something of every kind that is stored. Returns the agents."""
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
    alice.ask("POST", "/v1/chat/completions", {"model": "small", "messages": []})
    owner.ask("GET", "/_api/models")

    owner.ask("POST", "/_api/cloudflare/connect", ACCOUNT | {"plan": "paid"})
    owner.ask("POST", "/_api/publish", {"capability": "alice--write"})
    # With no token, nothing calls the double's address once it has gone.
    owner.ask("PATCH", "/_api/config", {"set": {"cloudflare.token": "env:SIGIL_NEVER_SET"}})
    return {"alice": alice, "bob": bob, "gone": gone}


def record(owner: Client, agents: dict[str, Client]) -> list[object]:
    """The calls come last, since they change the counts."""
    lists = ["agents", "trash", "grants", "secrets", "usage", "sharing", "schemas", "kv"]
    lists += ["published", "audit?layer=capability", "paging?before=8", "versions/alice--add"]
    lists += ["inspect/alice--add?version=1", "inspect/pinned"]
    runs = ["read", "double", "module", "typed", "waiting", "refused"]
    questions = [("owner", f"/_api/{it}") for it in lists]
    questions += [("alice", f"/_api/inspect/{it}") for it in ["add", "brief", "checked", *runs]]
    questions += [("alice", f"/run/{name}") for name in runs] + [("owner", "/run/pinned")]
    questions += [("bob", "/run/alice--add?a=1&b=2"), ("bob", "/run/alice--read")]
    questions += [("bob", "/_api/trash"), ("gone", "/_api/query")]
    answers: list[object] = []
    for name, path in questions:
        agent = agents.get(name)
        with (agent or owner).open("GET", path) as response:
            text = response.read().decode().replace(f"http://127.0.0.1:{owner.port}", "ORIGIN")
        body = lasting(json.loads(text))
        require(response.status < (500 if agent else 300), f"{path} gave {body}")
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


def write_release(sigil: str, home: Path, release: Path) -> None:
    (home / "schemas/order").mkdir(parents=True)
    (home / "schemas/order/1.json").write_text('{"required": ["id"]}\n')
    release.mkdir()
    with model_server() as origin, cloudflare_double() as cloudflare:
        # With no probes, nothing calls the mock's address once it has gone.
        models = model_settings(origin, health=False)
        write_config(home, local={"slots": 3}, cloudflare=cloudflare, **models)
        with serving([sigil], home) as (_, owner):
            agents = furnish(owner, home)
            export = {"file": str(release / "export.tar.age"), "passphrase": PASSPHRASE}
            owner.ask("POST", "/_api/data/export", export)
    shutil.copytree(home, release / "home", ignore=shutil.ignore_patterns("logs", "lock"))

    with serving([sigil], home) as (_, owner):
        answers = record(owner, {name: Client(owner.port, it.token) for name, it in agents.items()})
    kept = {
        "written_at": int(time.time() * 1000),
        "passphrase": PASSPHRASE,
        "on_cloudflare": look_into(home / "sigil.db"),
        "answers": answers,
    }
    (release / "answers.json").write_text(json.dumps(kept, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sigil")
    program = parser.parse_args().sigil
    run = subprocess.run([program, "--version"], check=True, capture_output=True, text=True)
    target = TESTS / "fixtures/releases" / run.stdout.split()[-1]
    require(not target.exists(), f"{target} exists, and a released fixture is never rewritten")
    with tempfile.TemporaryDirectory() as folder:
        write_release(program, Path(folder, "home"), Path(folder, "release"))
        shutil.copytree(Path(folder, "release"), target)
    print(f"Wrote {target}")
