"""A disk that really fills up, and a home that really cannot be written. Needs a mount namespace."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from features import Features, furnish_user, importing, settings
from harness import SERVE, Client, environment, require, serving, until, write_config
from mocks import VERSIONS, Mocks, mocks

# Without its capabilities, root is bound by a file's mode like anyone else.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
NOTE = "x" * 50_000


def fill(disk: Path) -> Path:
    filler = disk / "filler"
    with filler.open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(4096))
    return filler


def says(case: str, message: str, words: str) -> None:
    print(f"{case}: {message.strip()}")
    require(words in message, f"{words!r} is missing from that")


def refuses(case: str, program: Sequence[str], home: Path, words: str) -> None:
    kept = [home / name for name in ["sigil.db", "config.yaml", "owner.token"]]
    before = [file.read_bytes() for file in kept]
    command, env = [*program, *SERVE], environment(home)
    run = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False)
    says(case, run.stderr, words)
    require(run.returncode == 1, f"it exited with {run.returncode}")
    require(before == [file.read_bytes() for file in kept], "a file has changed")


def full_while_running(sigil: str, home: Path) -> None:
    with serving([sigil], home) as (_, owner):
        owner.deploy("cold", "return 'cold'")
        owner.deploy("tool", "return 'first'")
        filler = fill(home.parent)
        second = {"name": "tool", "execute": "return 'second'"}
        edit = {"set": {"local.slots": 2}}
        says("deploy", owner.ask("POST", "/_api/deploy", second, [503])["error"], "Make room")
        says("config", owner.ask("PATCH", "/_api/config", edit, [503])["error"], "No space")
        require(owner.ask("GET", "/run/tool") == "first", "the resident does not serve")
        require(owner.ask("GET", "/run/cold") == "cold", "a page-in fails")
        until("the alert", lambda: "save_failed" in owner.alerts())
        says("alert", owner.alerts()["save_failed"], "Make room")

        filler.unlink()
        until("the alert ends", lambda: "save_failed" not in owner.alerts())
        require(owner.ask("POST", "/_api/deploy", second)["version"] == 2, "a version was skipped")
        owner.ask("PATCH", "/_api/config", edit)


def writes(features: Features) -> dict[str, tuple[Client, str, object, int, str]]:
    """Each with the status and some words of its refusal on a full disk."""
    owner, alice, note = features.owner, features.alice, {"text": NOTE}
    package = {"name": "packaged", "execute": importing(VERSIONS[1])}
    schedule = {"name": "tick", "schedule": "0 9 29 2 *"}
    decision = {"agent": "alice", "tool": "helper.write", "decision": "revoke"}
    rotation = {"capability": "alice--report", "rotate": True}
    return {
        "SQL": (alice, "/run/ledger", note, 500, "full"),
        "file": (alice, "/run/files", note, 500, "ENOSPC"),
        "inbox": (alice, "/run/report", {"title": "Full"}, 500, "Make room"),
        "package": (alice, "/_api/deploy", package, 503, "No space"),
        "schedule": (owner, "/_api/deploy", schedule, 503, "Make room"),
        "hook": (owner, "/_api/hooks", rotation, 503, "Make room"),
        "tool's grant": (owner, "/_api/grants/tools", decision, 503, "Make room"),
    }


def features_on_a_full_disk(sigil: str, home: Path, servers: Mocks) -> None:
    """What is stored can be read and run, a write changes nothing, and nothing needs a restart."""
    with serving([sigil], home) as (_, owner):
        features = Features.furnish(owner, owner.add_agent("alice"), servers)
        until("stored bytecode", lambda: len(list(home.glob("bytecode/*"))) == 2)
        # So that it is compiled again, with no room to store it.
        shutil.rmtree(home / "bytecode")
        owner.deploy("tick", "return 1", schedule="* * * * * *")

        def last_run() -> object:
            return owner.ask("GET", "/_api/runs/tick")["items"][:1]

        until("a run", last_run)
        filler = fill(home.parent)
        until("the alert", lambda: "save_failed" in owner.alerts())
        for case, (caller, path, body, status, words) in writes(features).items():
            says(case, caller.ask("POST", path, body, [status])["error"], words)
        owner.ask("POST", "/_api/evict", {"capability": "mcp:helper"})
        features.check()
        stopped_at = last_run()
        # Long enough for two due times.
        time.sleep(2.5)
        require(last_run() == stopped_at, "a schedule runs that cannot be recorded")
        features.check()
        require(os.listdir(home.parent / "user/out") == ["kept.txt"], "a draft is left")
        spent = features.payer.ask("GET", "/_api/usage")

        filler.unlink()
        until("the alert ends", lambda: "save_failed" not in owner.alerts())
        until("the schedule goes on", lambda: last_run() != stopped_at)
        require(owner.ask("GET", "/_api/inbox")["total"] == 1, "a refused message was kept")

    with serving([sigil], home) as (_, owner):
        features = features.on(owner)
        require(features.payer.ask("GET", "/_api/usage") == spent, "some spending is lost")
        log = owner.ask("GET", "/_api/logs/alice--report")["items"]
        require(sum("Reported" in it["message"] for it in log) == 4, f"the log has {log}")
        features.check()
        # The same process must take each write that it has refused.
        filler = fill(home.parent)
        for caller, path, body, status, _words in writes(features).values():
            caller.ask("POST", path, body, [status])
        filler.unlink()
        for caller, path, body, *_refusal in writes(features).values():
            caller.ask("POST", path, body)
        features.gives("packaged", f"WORD-7 {VERSIONS[1]}")


def nearly_full(sigil: str, home: Path) -> None:
    """There is room to download a package, and none to bundle it. That is no fault of the code."""
    with serving([sigil], home) as (_, owner):
        filler = fill(home.parent)
        os.truncate(filler, filler.stat().st_size - (1 << 20))
        request = {"name": "bundled", "execute": importing(VERSIONS[2])}
        says("bundling", owner.ask("POST", "/_api/deploy", request, [503])["error"], "No space")
        filler.unlink()
        owner.ask("POST", "/_api/deploy", request)


def full_at_start(sigil: str, home: Path) -> None:
    filler = fill(home.parent)
    refuses("start", [sigil], home, "disk is full")
    filler.unlink()

    # A crash leaves the files that SQLite would otherwise have to make.
    with serving([sigil], home) as (process, owner):
        owner.deploy("last", "return 'last'")
        process.kill()
    fill(home.parent)
    with serving([sigil], home) as (_, owner):
        require(owner.ask("GET", "/run/last") == "last", "the last deploy is lost")
        filler.unlink()
        status, env = [sigil, "status"], environment(home)
        until(
            "the program finds the app",
            lambda: (
                not subprocess.run(status, env=env, capture_output=True, check=False).returncode
            ),
        )


def read_only(sigil: str, home: Path) -> None:
    subprocess.run(["mount", "-o", "remount,ro", home.parent], check=True)
    refuses("read-only disk", [sigil], home, "Read-only file system")
    subprocess.run(["mount", "-o", "remount,rw", home.parent], check=True)

    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    refuses("read-only files", [*UNPRIVILEGED, sigil], home, "permissions")
    subprocess.run(["chmod", "-R", "u+w", home], check=True)

    home.chmod(0o500)
    refuses("read-only folder", [*UNPRIVILEGED, sigil], home, "writable")
    home.chmod(0o700)


def main(sigil: str, disk: Path, servers: Mocks) -> None:
    home = disk / "home"
    furnish_user(disk / "user")
    pace = {"scheduler": {"save_every": "100ms"}, "schedules": {"min_interval": "1s"}}
    write_config(home, local={"slots": 1}, **pace, **settings(servers))
    full_while_running(sigil, home)
    features_on_a_full_disk(sigil, home, servers)
    full_at_start(sigil, home)
    read_only(sigil, home)
    nearly_full(sigil, home)
    with serving([sigil], home) as (_, owner):
        require(owner.ask("GET", "/run/tool") == "second", "a deploy is lost")
        owner.deploy("new", "return 1")
        stored = owner.ask("GET", "/run/alice--ledger"), owner.ask("GET", "/run/alice--files")[1]
        require(stored == (NOTE, NOTE), "a row or a file is lost")
        require(not owner.alerts(), f"alerts are left: {owner.alerts()}")
    print("Everything has recovered.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, mocks() as running:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], check=True)
        try:
            main(sys.argv[1], Path(folder), running)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
