"""One real client in an empty home, with a Sigil Console and scripted model servers of its own."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from chat_api import Chat
from dialogue import PROMPT, Json
from harness import Client, environment, require, serving, write_config
from messages_api import Messages
from responses_api import Responses
from vendor import Api, Vendor


@dataclass(frozen=True)
class Program:
    # As `sigil connect` calls it.
    name: str
    # Without the prompt. The flags only give the consent that a person would be asked for.
    command: str
    # The API that is its own, or the nearest.
    api: Api
    # One that it knows, and so offers its tools to in its own way.
    model: str


PROGRAMS = [
    Program("claude-code", "claude --allowedTools mcp__sigil -p", Messages(), "claude-sonnet-4-5"),
    Program("codex", "codex exec --skip-git-repo-check", Responses(), "gpt-5.5"),
    Program("gemini", "gemini --skip-trust --approval-mode yolo -p", Chat(), "gemini-2.5-pro"),
    Program("opencode", "opencode run", Chat(), "qwen3-coder:30b"),
]


@dataclass
class Trial:
    program: Program
    sigil: Path
    # It has the clients' programs.
    installed: Path
    folder: Path
    save_in: Path | None
    cleanup: ExitStack
    vendors: list[Vendor] = field(default_factory=list)
    output: str = ""

    @property
    def home(self) -> Path:
        return self.folder / "sigil"

    def vendor(self, api: Api, model: str) -> Vendor:
        """It joins the pool, last."""
        self.vendors.append(self.cleanup.enter_context(Vendor(api, model, self.save_in)))
        return self.vendors[-1]

    def configure(self, route: Json | None = None, **settings: object) -> None:
        upstreams = {vendor.api.name: vendor.settings() for vendor in self.vendors}
        pools = {"default": {"upstreams": list(upstreams)}}
        routes = [{"model": "*", "pool": "default", **(route or {})}]
        write_config(self.home, upstreams=upstreams, pools=pools, routes=routes, **settings)

    def serve(self) -> Client:
        """The app's owner."""
        return self.cleanup.enter_context(serving([str(self.sigil)], self.home))[1]

    def connect(self) -> None:
        command = [str(self.sigil), "connect", self.program.name, "--models", "--yes"]
        env = environment(self.home)
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        require(done.returncode == 0, f"`sigil connect` failed: {done.stderr}")

    def run_client(self, seconds: int) -> None:
        """With nothing in its environment but where its home and the programs are."""
        user = Path(environment(self.home)["HOME"])
        project = user / "project"
        project.mkdir(parents=True)
        # Many projects have one, and Gemini CLI would read it in place of its own.
        (project / ".env").write_text("DATABASE_URL=none\n")
        node = Path(shutil.which("node") or "/usr/bin/node").parent
        env = {"HOME": str(user), "PATH": f"{self.installed}:{node}:/usr/bin:/bin"}
        # Or else the bridge would look further up for a desktop, and find the real one.
        env["DISPLAY"] = ""
        log = (self.save_in or self.folder) / "output.txt"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self.program.command.split(), PROMPT],
                cwd=project,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        with suppress(subprocess.TimeoutExpired):
            process.wait(seconds)
        has_ended = process.returncode is not None
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self.output = log.read_text(errors="replace")
        refusals = [refusal for vendor in self.vendors for refusal in vendor.refusals]
        require(not refusals, f"an upstream refused {'; '.join(refusals[:3])}")
        require(has_ended, f"it had not ended after {seconds} s")

    def require_said(self, sentence: str) -> None:
        require(sentence in " ".join(self.output.split()), f"it did not say “{sentence}”")
