"""Runs each scenario of the conformance suite that applies, with `as_owner.py` as its client."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
LEFT_OUT = {
    "elicitation-sep1034-client-defaults": "a server's questions are not passed on",
    "auth/client-credentials-jwt": "it is an extension, for a client with no user",
    "auth/client-credentials-basic": "it is an extension, for a client with no user",
    "auth/cross-app-access-complete-flow": "it is an extension, for a company's identity provider",
}


def suite(*arguments: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as home:
        env = {name: os.environ[name] for name in ["PATH", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE"]}
        command = [str(HERE / "node_modules/.bin/conformance"), *arguments]
        return subprocess.run(
            command,
            check=False,
            cwd=home,
            env={**env, "HOME": home},
            capture_output=True,
            text=True,
        )


def main() -> None:
    sigil, *chosen = sys.argv[1:]
    listed = suite("list", "--client").stdout.splitlines()
    client = shlex.join([sys.executable, str(HERE / "as_owner.py"), sigil])
    failed = 0
    for name in chosen or [line.split()[1] for line in listed if line.startswith("  - ")]:
        if name in LEFT_OUT:
            print(f"{name:46}left out: {LEFT_OUT[name]}")
            continue
        run = suite("client", "--command", client, "--scenario", name)
        print(f"{name:46}{'FAILED' if run.returncode else 'passed'}", flush=True)
        if run.returncode:
            failed += 1
            print(run.stdout + run.stderr)
    sys.exit(bool(failed))


main()
