"""Runs schemathesis against the OpenAPI document: as an agent, as the owner, and with no token.

Generated requests name files and addresses. So this needs a network namespace with loopback alone,
and the app is shut in a folder that holds only itself, Python for an MCP server, their libraries
and the CA certificates.
"""

import argparse
import json
import re
import ssl
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from features import Features, furnish_user, settings
from fuzz_tour import stored_response, tour
from harness import Client, environment, require, serving, write_config
from mocks import Mocks, mocks

CHECKS = "no_failure_of_ours,token_is_checked,response_schema_conformance"
# Their answers never end. With no right to them, they are asked like the rest.
ENDLESS = "^/_api/(events|notifications)$"
PYTHON = str(Path(sys.executable).resolve())


@contextmanager
def jail(sigil: str, root: Path) -> Iterator[list[str]]:
    """The command that runs the program with `root` as its whole file system."""
    listing = subprocess.check_output(["ldd", sigil, PYTHON], text=True)
    needed = [PYTHON, sysconfig.get_path("stdlib"), *re.findall(r"(/\S+) \(0x", listing)]
    libraries = {it: it for it in needed}
    roots = ssl.get_default_verify_paths().cafile
    libraries |= {"/etc/ssl/certs/ca-certificates.crt": roots} if roots else {}
    for folder in ["proc", "tmp"]:
        (root / folder).mkdir()
    subprocess.run(["mount", "--bind", root, root], check=True)
    try:
        for inside, source in {"/sigil": sigil, "/dev/null": "/dev/null", **libraries}.items():
            target = root / inside.lstrip("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            (target.mkdir if Path(source).is_dir() else target.touch)()
            subprocess.run(["mount", "--bind", "-o", "ro", source, target], check=True)
        yield ["unshare", "--pid", "--kill-child", "--mount-proc", f"--root={root}", "/sigil"]
    finally:
        subprocess.run(["umount", "--lazy", root], check=True)


def furnish(owner: Client, servers: Mocks) -> Features:
    """What `fuzz_hooks` names, so that requests get past a 404."""
    alice = owner.add_agent("alice")
    owner.add_agent("bob")
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    alice.deploy(
        "tool", "await env.S.put('k', 'v'); return input", bindings=["KV:S"], schema=schema
    )
    alice.deploy("spare", "return 1", public=True)
    alice.deploy("waiting", "return 1", bindings=["SECRET:KEY"])
    alice.ask("GET", "/run/tool")
    features = Features.furnish(owner, alice, servers)
    features.spend_a_cap()
    return features


def furnish_spares(features: Features, mock: str) -> None:
    """For the generated requests that remove a thing. The others must still find theirs."""
    owner, entry = features.owner, json.dumps({"url": f"{mock}/mcp"})
    owner.ask("POST", "/_api/servers", {"name": "remote", "entry": entry})
    owner.ask("POST", "/_api/hooks", {"capability": "alice--tool"})
    execute = "await env.SPARE.exec('CREATE TABLE t (a)'); return 1"
    features.alice.deploy("scratch", execute, bindings=["D1:SPARE"])
    features.gives("scratch", 1)


def report_reach(document: dict[str, Any], folder: Path) -> None:
    """A request that is refused at the door tests little."""
    paths = document["paths"].items()
    operations = {f"{method.upper()} {path}" for path, methods in paths for method in methods}
    missed = operations - set((folder / "reached").read_text().splitlines())
    print(f"\nGenerated requests have succeeded at all of {len(operations)} operations but these:")
    print(", ".join(sorted(missed)))


def run(
    role: str, client: Client, folder: Path, names: dict[str, str], options: argparse.Namespace
) -> bool:
    print(f"\n==> As {role}", flush=True)
    command = [
        *[str(Path(sys.executable).with_name("st")), "run", "openapi.json", "--no-color"],
        *[f"--url=http://127.0.0.1:{client.port}", f"--checks={CHECKS}", "--warnings=off"],
        *[f"--seed={options.seed}", "--generation-database=none", "--continue-on-failure"],
        *["--suppress-health-check=all", "--request-timeout=60", "--max-redirects=0"],
        "--generation-with-security-parameters=false",
    ]
    deep = ["--phases=coverage,fuzzing", f"--max-examples={options.examples}"]
    # A route checks the token before it reads anything, so a few requests will do.
    shallow = ["--phases=fuzzing", "--max-examples=3"]
    token = f"--header=Authorization: Bearer {client.token}"
    command += {
        "nobody": shallow,
        "intruder": [*shallow, token, "--include-tag=owner"],
        "agent": [*deep, token, "--include-tag=agent"],
        "owner": [*deep, token, f"--exclude-path-regex={ENDLESS}"],
    }[role]
    hooks = str(Path(__file__).with_name("fuzz_hooks.py"))
    env = {"SCHEMATHESIS_HOOKS": hooks, "ROLE": role, "HOME": str(folder), **names}
    env |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUTF8": "1"}
    return subprocess.run(command, cwd=folder, env=env, check=False).returncode == 0


def main(options: argparse.Namespace, folder: Path, servers: Mocks) -> bool:
    root, mock = folder / "root", servers.models
    furnish_user(root / "user")
    (root / "user/.cursor").mkdir()
    movable = {"mcpServers": {"moved": {"url": f"{mock}/moved"}}}
    (root / "user/.cursor/mcp.json").write_text(json.dumps(movable))
    shared = settings(servers, PYTHON)
    shared["agents"]["max_agents"] = 1000
    write_config(
        root / "home",
        cloudflare={"api_base": mock, "workers_url": mock + "/{name}", "patience": "1s"},
        search={"hub": mock},
        toxicity={"hub": mock},
        **shared,
    )
    env = environment(Path("/home"))
    with jail(options.sigil, root) as command, serving(command, root / "home", env) as running:
        process, owner = running
        try:
            features, document = furnish(owner, servers), owner.ask("GET", "/_api/openapi.json")
            (folder / "openapi.json").write_text(json.dumps(document))
            tour(document, features, mock)
            furnish_spares(features, mock)
            alice, names = features.alice, {"MOCK": mock, "RESPONSE": stored_response(features)}
            roles = {"nobody": owner, "intruder": alice, "agent": alice, "owner": owner}
            passed = [run(role, client, folder, names, options) for role, client in roles.items()]
            owner.ask("GET", "/_health")
            report_reach(document, folder)
        finally:
            # `unshare` ignores SIGTERM while it waits.
            process.kill()
    return all(passed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sigil")
    parser.add_argument("--examples", type=int, default=50, help="for each operation")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    require(not routes, "the network leads somewhere: run this through scripts/reliability")
    with tempfile.TemporaryDirectory() as scratch, mocks() as started:
        sys.exit(not main(arguments, Path(scratch), started))
