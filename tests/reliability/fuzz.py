"""Runs schemathesis against the OpenAPI document: as an agent, as the owner, and with no token.

Generated requests name files and addresses. So this needs a network namespace with loopback alone,
and the app is shut in a folder that holds only itself, its libraries and the CA certificates.
"""

import argparse
import json
import re
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import (
    Client,
    environment,
    model_server,
    model_settings,
    require,
    serving,
    write_config,
)

CHECKS = "no_failure_of_ours,token_is_checked,response_schema_conformance"
# Their answers never end. With no right to them, they are asked like the rest.
ENDLESS = "^/_api/(events|notifications)$"


@contextmanager
def jail(sigil: str, root: Path) -> Iterator[list[str]]:
    """The command that runs the program with `root` as its whole file system."""
    listing = subprocess.run(["ldd", sigil], check=True, capture_output=True, text=True).stdout
    libraries = {it: it for it in re.findall(r"(/\S+) \(0x", listing)}
    roots = ssl.get_default_verify_paths().cafile
    libraries |= {"/etc/ssl/certs/ca-certificates.crt": roots} if roots else {}
    for folder in ["proc", "tmp", "user"]:
        (root / folder).mkdir()
    subprocess.run(["mount", "--bind", root, root], check=True)
    try:
        for inside, source in {"/sigil": sigil, "/dev/null": "/dev/null", **libraries}.items():
            target = root / inside.lstrip("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.touch()
            subprocess.run(["mount", "--bind", "-o", "ro", source, target], check=True)
        yield ["unshare", "--pid", "--kill-child", "--mount-proc", f"--root={root}", "/sigil"]
    finally:
        subprocess.run(["umount", "--lazy", root], check=True)


def furnish(owner: Client) -> Client:
    """What `fuzz_hooks` names, so that requests get past a 404. Returns the agent."""
    alice = owner.add_agent("alice")
    owner.add_agent("bob")
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    alice.deploy(
        "tool", "await env.S.put('k', 'v'); return input", bindings=["KV:S"], schema=schema
    )
    alice.deploy("spare", "return 1", public=True)
    alice.deploy("waiting", "return 1", bindings=["SECRET:KEY"])
    alice.ask("GET", "/run/tool")
    return alice


def run(role: str, client: Client, folder: Path, mock: str, options: argparse.Namespace) -> bool:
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
    env = {"SCHEMATHESIS_HOOKS": hooks, "ROLE": role, "MOCK": mock, "HOME": str(folder)}
    env |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUTF8": "1"}
    return subprocess.run(command, cwd=folder, env=env, check=False).returncode == 0


def main(options: argparse.Namespace, folder: Path, mock: str) -> bool:
    root = folder / "root"
    write_config(
        root / "home",
        agents={"deploy_cooldown": 0, "max_agents": 1000},
        cloudflare={"api_base": mock, "workers_url": mock + "/{name}", "patience": "1s"},
        search={"hub": mock},
        toxicity={"hub": mock},
        **model_settings(mock),
    )
    env = environment(Path("/home"))
    with jail(options.sigil, root) as command, serving(command, root / "home", env) as running:
        process, owner = running
        try:
            alice = furnish(owner)
            (folder / "openapi.json").write_text(json.dumps(owner.ask("GET", "/_api/openapi.json")))
            roles = {"nobody": owner, "intruder": alice, "agent": alice, "owner": owner}
            passed = [run(role, client, folder, mock, options) for role, client in roles.items()]
            owner.ask("GET", "/_health")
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
    with tempfile.TemporaryDirectory() as scratch, model_server() as origin:
        sys.exit(not main(arguments, Path(scratch), origin))
