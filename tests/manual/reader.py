"""Follows a page as a reader would, against a throwaway Sigil Console.

    ```sh             is run, in one shell for the whole page, and has to succeed
    ```sh untested    is left out
    ```text           is all that the commands before it print; `…` stands for anything
    ```js file=NAME   is saved under that name, in the user's home folder

A question such as `[y/N]` is answered with yes.
"""

import os
import re
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import PATIENCE_SECONDS, environment, require, serving
from pages import ROOT, Block, blocks

USUAL_ORIGIN = "http://127.0.0.1:7445"
USUAL_HOME = "/home/ada"


def follow(name: str, stand_ins: dict[str, str]) -> None:
    """`stand_ins` replaces what the page expects a reader to have, such as a model server."""
    page = (ROOT / name).read_text("utf-8")
    for text in stand_ins:
        require(text in page, f"{name} does not have {text}, so nothing can stand in for it")

    programs = Path(os.environ["SIGIL_BIN_DIR"]).resolve()
    with TemporaryDirectory() as scratch:
        home = Path(scratch).resolve() / "home"
        env = environment(home)
        env["PATH"] = f"{programs}:{env['PATH']}"
        user = Path(env["HOME"])
        user.mkdir()
        with serving([str(programs / "sigil")], home, env) as (_, owner):
            ours = {USUAL_ORIGIN: f"http://127.0.0.1:{owner.port}", USUAL_HOME: str(user)}
            stand_ins = stand_ins | ours
            for text, stand_in in stand_ins.items():
                page = page.replace(text, stand_in)

            found = blocks(page)
            steps = [it for it in zip_longest(found, found[1:]) if it[0].info == "sh"]
            commands = [block for block, _ in steps]
            require(commands, f"{name} has no commands")
            for origin in re.findall(r"https?://[\w.:-]+", "".join(it.text for it in commands)):
                require(origin in stand_ins.values(), f"{name} would call {origin}")

            save_files(found, user)
            for (block, after), printed in zip(steps, run(name, commands, env), strict=True):
                if after and after.info == "text":
                    problem = f"{name}:{block.line} shows\n{after.text}but prints\n{printed}"
                    require(matches(after.text, printed), problem)


def save_files(found: list[Block], user: Path) -> None:
    for block in found:
        if name := block.info.partition(" file=")[2]:
            file = user / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(block.text, "utf-8")


def run(name: str, commands: list[Block], env: dict[str, str]) -> list[str]:
    """What each block printed, on standard output and standard error together."""
    if sys.platform == "win32":
        raise NotImplementedError("Windows has no openpty")
    script = "".join(f"printf '\\0'\n{block.text}" for block in commands)
    # `sigil` asks its questions only at a terminal.
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as typed, open(terminal, "rb") as stdin:
        typed.write(b"y\n" * len(commands))
        shell = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            check=False,
            cwd=env["HOME"],
            env=env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS * len(commands),
        )
    printed = shell.stdout.split("\0")[1:]
    line = commands[len(printed) - 1].line
    require(shell.returncode == 0, f"{name}:{line} exits with {shell.returncode}\n{printed[-1]}")
    return printed


def matches(shown: str, printed: str) -> bool:
    """Spacing does not count, so a page can break a long line, and columns can be of any width."""
    pieces = "".join(shown.split()).split("…")
    return bool(re.fullmatch(".*".join(map(re.escape, pieces)), "".join(printed.split())))
