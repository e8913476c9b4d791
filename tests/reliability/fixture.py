"""Writes the home, the export and the answers that every later release is tested against."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Client, model_server, model_settings, require, serving, write_config

RELEASES = Path(__file__).parent.parent / "fixtures" / "releases"
PASSPHRASE = "only a fixture"
# They depend on the run, not on what is stored.
PASSING = {"deployed", "state", "url", "error", "slot"}
READ = "return { secret: env.KEY, ...(await env.S.getWithMetadata('grüße')) }"
WRITE = "await env.S.put('grüße', '你好', { metadata: { by: 'alice' }, expirationTtl: 3600 })"
MODULE = "export default { fetch: () => Response.json({ module: true }) }"


def lasting(value: object) -> object:
    if isinstance(value, dict):
        return {name: lasting(field) for name, field in value.items() if name not in PASSING}
    return [lasting(item) for item in value] if isinstance(value, list) else value


def furnish(owner: Client, home: Path) -> dict[str, Client]:
    """Something of every kind that is stored. Returns the agents."""
    owner.ask("POST", "/_api/clients/other/connect", {"agent": "alice"})
    alice = Client(owner.port, (home / "agents/alice.token").read_text().strip())
    bob, gone = owner.add_agent("bob", invoke_only=True), owner.add_agent("gone")
    owner.ask("POST", "/_api/agents/gone/revoke")
    owner.ask("POST", "/_api/sharing/certificates", {"agent": "bob", "label": "desktop"})

    alice.deploy("add", "return 0")
    alice.deploy(
        "add",
        "return input.a + input.b",
        schema={"type": "object", "properties": {it: {"type": "integer"} for it in "ab"}},
        type="persistent",
        public=True,
        description="Adds two numbers",
        tags=["maths"],
        timeout=5,
        cache={"ttl": 60, "max_stale": 30},
    )
    alice.deploy("double", "return deps.add({ a: 2, b: 2 })", requires=["add"], fallback="add")
    alice.deploy("brief", "return 1", type="ephemeral", ttl=3600)
    alice.deploy("checked", "return 1", payload={"schema": "order"})
    alice.ask("POST", "/_api/deploy", {"name": "module", "code": MODULE})
    alice.deploy("write", f"{WRITE}; return 1", bindings=["KV:S"])
    alice.ask("GET", "/run/write")
    asked = alice.deploy("read", READ, bindings=["KV:S", "SECRET:KEY", "MODEL:chat"])
    approval = {name: asked[name] for name in ["capability", "version"]}
    owner.ask("POST", "/_api/grants/approve", approval | {"secrets": {"KEY": "not a real key"}})
    alice.deploy("waiting", "return 1", bindings=["SECRET:OTHER"])

    alice.deploy("trashed", "throw new Error('no')")
    for _ in range(5):
        alice.ask("GET", "/run/trashed", expect=[500])
    alice.ask("DELETE", "/_api/remove", {"capability": "trashed"})
    alice.ask("POST", "/v1/chat/completions", {"model": "small", "messages": []})
    return {"alice": alice, "bob": bob, "gone": gone}


def record(owner: Client, agents: dict[str, Client]) -> list[object]:
    """The calls come last, since they change the counts."""
    lists = ["agents", "trash", "grants", "secrets", "usage", "sharing", "schemas", "kv"]
    lists += ["audit?layer=capability", "versions/alice--add", "inspect/alice--add?version=1"]
    names = ["add", "double", "brief", "checked", "module", "write", "read", "waiting"]
    questions = [("owner", f"/_api/{it}") for it in lists]
    questions += [("alice", f"/_api/inspect/{name}") for name in names]
    questions += [("alice", f"/run/{name}") for name in ["read", "double", "module", "waiting"]]
    questions += [("bob", "/run/alice--add?a=1&b=2"), ("bob", "/run/alice--read")]
    questions += [("bob", "/_api/trash"), ("gone", "/_api/query")]
    answers: list[object] = []
    for name, path in questions:
        agent = agents.get(name)
        with (agent or owner).open("GET", path) as response:
            body = lasting(json.load(response))
        require(agent or response.status == 200, f"{path} gave {body}")
        if isinstance(body, dict):
            body.pop("folder", None)
        token = agent.token if agent else None
        answers.append({"token": token, "path": path, "status": response.status, "body": body})
    return answers


def main(sigil: str, scratch: Path) -> None:
    run = subprocess.run([sigil, "--version"], check=True, capture_output=True, text=True)
    target = RELEASES / run.stdout.split()[-1]
    require(not target.exists(), f"{target} exists, and a released fixture is never rewritten")
    home, release = scratch / "home", scratch / "release"
    (home / "schemas/order").mkdir(parents=True)
    (home / "schemas/order/1.json").write_text('{"required": ["id"]}\n')
    with model_server() as origin:
        # With no probes, nothing calls that address once the mock has gone.
        write_config(home, local={"slots": 3}, **model_settings(origin, health=False))
        with serving([sigil], home) as (_, owner):
            agents = furnish(owner, home)
    shutil.copytree(home, release / "home", ignore=shutil.ignore_patterns("logs", "lock"))

    with serving([sigil], home) as (_, owner):
        export = {"file": str(release / "export.tar.age"), "passphrase": PASSPHRASE}
        owner.ask("POST", "/_api/data/export", export)
        agents = {name: Client(owner.port, agent.token) for name, agent in agents.items()}
        answers = record(owner, agents)
    kept = {"written_at": int(time.time() * 1000), "passphrase": PASSPHRASE, "answers": answers}
    (release / "answers.json").write_text(json.dumps(kept, indent=1) + "\n")
    shutil.copytree(release, target)
    print(f"Wrote {target}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
