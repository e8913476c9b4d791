"""A throwaway Windows under Wine, with Sigil Console and Node.js installed."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from harness import PATIENCE_SECONDS, Client, require, serving

# Far from UTC, and with spaces and an accent, as real names have.
ZONE = "Asia/Tokyo"
USER = r"C:\users\Zoë Ann"
HOME = USER + r"\AppData\Local\sigil-console"
INSTALLED = r"C:\Program Files\Sigil & Co"
NODE = r"C:\Program Files\nodejs"


class Windows:
    def __init__(self, root: Path, built: Path, tools: Path) -> None:
        self.root = root
        self.env = {
            "HOME": str(root),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "TZ": ZONE,
            "WINEPREFIX": str(root / "prefix"),
            "WINEDEBUG": "-all",
            # Nothing is downloaded, and no menu is written.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "WINEPATH": NODE,
            "SIGIL_HOME": HOME,
            "SIGIL_USER_HOME": USER,
            "SIGIL_LOCAL_SERVERS": "",
        }
        (root / "prefix").mkdir()
        self.call(["wineserver", "--persistent"])
        self.call(["wine", "winecfg", "-v", "win10"])
        self.path(INSTALLED).mkdir()
        for file in [*built.glob("*.exe"), *built.glob("WebView2Loader.dll")]:
            shutil.copy(file, self.path(INSTALLED))
        shutil.copy(tools / "bcryptprimitives.dll", self.path(r"C:\windows\system32"))
        shutil.copytree(tools / "node", self.path(NODE))
        self.sigil = ["wine", INSTALLED + r"\sigil.exe"]

    def call(self, command: list[str]) -> None:
        """Wine's own services inherit the output of whatever starts them, so it goes nowhere."""
        quiet = subprocess.DEVNULL
        subprocess.run(command, env=self.env, stdout=quiet, stderr=quiet, check=True)

    def close(self) -> None:
        """Ends the processes of this prefix, and no others."""
        subprocess.run(["wineserver", "--kill"], env=self.env, check=False)
        subprocess.run(["wineserver", "--wait"], env=self.env, check=False)

    def path(self, windows_path: str) -> Path:
        return self.root.joinpath("prefix", "drive_c", *windows_path.split("\\")[1:])

    def run(self, *arguments: str, given: str = "") -> Any:
        """The answer of a `sigil` command."""
        done = subprocess.run(
            [*self.sigil, "--json", *arguments],
            env=self.env,
            input=given,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS * 2,
            check=False,
        )
        require(done.returncode == 0, f"sigil {' '.join(arguments)}: {done.stdout}{done.stderr}")
        return json.loads(done.stdout)

    @contextmanager
    def serving(self) -> Iterator[tuple[subprocess.Popen[str], Client]]:
        with serving(self.sigil, self.path(HOME), self.env) as running:
            yield running

    def processes(self) -> dict[int, str]:
        """The command lines of this prefix's programs, without Wine's own, by Linux's ids."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                line = (folder / "cmdline").read_text().replace("\0", " ")
                is_here = (folder / "maps").read_text().count(self.env["WINEPREFIX"])
                if is_here and any(name in line for name in ("sigil", "node.exe", "esbuild")):
                    found[int(folder.name)] = line
        return found
