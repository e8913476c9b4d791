"""A disk that really fills up, and a home that really cannot be written. Needs a mount namespace."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from harness import SERVE, environment, require, serving, until, write_config

# Without its capabilities, root is bound by a file's mode like anyone else.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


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


def main(sigil: str, disk: Path) -> None:
    home = disk / "home"
    write_config(home, local={"slots": 1}, scheduler={"save_every": "100ms"})
    for case in [full_while_running, full_at_start, read_only]:
        case(sigil, home)
    with serving([sigil], home) as (_, owner):
        require(owner.ask("GET", "/run/tool") == "second", "a deploy is lost")
        owner.deploy("new", "return 1")
        require(not owner.alerts(), f"alerts are left: {owner.alerts()}")
    print("Everything has recovered.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], check=True)
        try:
            main(sys.argv[1], Path(folder))
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
