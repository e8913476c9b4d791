"""Starts Sigil Console and its peers, each on a free port, in a folder of its own."""

import json
import os
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from load import Line

# Loads each capability at its first call, as the `dynamic` backend's gateway does.
LOADER = """
const modules = %s;
export default {
  fetch(request, env) {
    const name = new URL(request.url).pathname.slice('/run/'.length);
    const source = modules[name.split('-')[0]].replace('@NAME', name);
    const code = () => ({ compatibilityDate: '%s', mainModule: 'main.js', modules: { 'main.js': source } });
    return env.LOADER.get(name, code).getEntrypoint().fetch(request);
  },
};
"""
COMPATIBILITY_DATE = "2026-04-03"


@dataclass
class Server:
    pid: int
    port: int
    token: str = ""
    start_ms: float = 0

    def line(self) -> Line:
        return Line(self.port, self.token)

    def family(self) -> list[Path]:
        folders = [Path(f"/proc/{self.pid}")]
        for folder in folders:
            for children in folder.glob("task/*/children"):
                folders += [Path(f"/proc/{pid}") for pid in children.read_text().split()]
        return folders

    def megabytes(self, kind: str = "Pss") -> float:
        """Resident memory of it and its children. A page that two of them share counts once.

        The kind `Pss_Anon` leaves out the pages of files, such as the programs' code.
        """
        sums = [(folder / "smaps_rollup").read_text() for folder in self.family()]
        field = re.compile(rf"^{kind}: +(\d+)", re.MULTILINE)
        return sum(int(field.findall(text)[0]) for text in sums) / 1024

    def cpu_seconds(self) -> float:
        stats = [
            (folder / "stat").read_text().rpartition(")")[2].split() for folder in self.family()
        ]
        return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


@contextmanager
def running(command: list[str], env: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def listening(command: list[str], port: int, **env: str) -> Iterator[Server]:
    with running(command, {"PATH": os.environ["PATH"], **env}) as process:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    yield Server(process.pid, port)
                    return
            time.sleep(0.05)
        raise RuntimeError(f"{command[0]} did not start")


@contextmanager
def sigil(
    program: str, home: Path, environment: dict[str, str] | None = None, **settings: object
) -> Iterator[Server]:
    """As an agent with a token. Only the cooldown between deploys differs from the defaults."""
    home.mkdir(exist_ok=True)
    config = {"sigil": {"agents": {"deploy_cooldown": 0}, **settings}}
    (home / "config.yaml").write_text(json.dumps(config))
    env = {"SIGIL_HOME": str(home), "SIGIL_USER_HOME": str(home), "SIGIL_SECRET_STORE": "file"}
    env.update(environment or {})
    began = time.perf_counter()
    with running([program, "serve", "--listen", "127.0.0.1:0"], env) as process:
        assert process.stdout
        port = int(process.stdout.readline().rpartition(":")[2])
        owner = Line(port, (home / "owner.token").read_text())
        agents = owner.send("GET", "/_api/agents").json()["items"]
        start_ms = (time.perf_counter() - began) * 1000
        route, body = ("/bench/rotate", {}) if agents else ("", {"name": "bench"})
        token = owner.send("POST", f"/_api/agents{route}", body).json()["token"]
        yield Server(process.pid, port, token, start_ms)


@contextmanager
def workerd(program: str, folder: Path, modules: dict[str, str]) -> Iterator[Server]:
    """`/run/KIND-N` runs `modules[KIND]`, in an isolate of its own."""
    folder.mkdir(exist_ok=True)
    port = free_port()
    (folder / "loader.js").write_text(LOADER % (json.dumps(modules), COMPATIBILITY_DATE))
    (folder / "config.capnp").write_text(f"""
        using Workerd = import "/workerd/workerd.capnp";
        const config :Workerd.Config = (
          services = [(name = "main", worker = (
            modules = [(name = "loader.js", esModule = embed "loader.js")],
            bindings = [(name = "LOADER", workerLoader = ())],
            compatibilityDate = "{COMPATIBILITY_DATE}"))],
          sockets = [(name = "http", address = "127.0.0.1:{port}", http = (), service = "main")]);
    """)
    with listening([program, "serve", "--experimental", str(folder / "config.capnp")], port) as it:
        yield it


@contextmanager
def nginx(folder: Path, workers: int, location: str, upstream: str = "") -> Iterator[Server]:
    folder.mkdir(exist_ok=True)
    port = free_port()
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    (folder / "nginx.conf").write_text(f"""
        daemon off; worker_processes {workers}; pid {folder}/pid; error_log stderr;
        events {{ worker_connections 1024; }}
        http {{
          access_log off; keepalive_requests 1000000000;
          {" ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)}
          {upstream}
          server {{ listen 127.0.0.1:{port} reuseport; location / {{ {location} }} }}
        }}
    """)
    with listening(["nginx", "-e", "stderr", "-c", str(folder / "nginx.conf")], port) as server:
        yield server


@contextmanager
def litellm(program: str, folder: Path, model: str, url: str) -> Iterator[Server]:
    """Before one chat server, with one worker, no database and no log."""
    folder.mkdir(exist_ok=True)
    port = free_port()
    upstream = {"model": f"hosted_vllm/{model}", "api_base": url, "api_key": "none"}
    config = {
        "model_list": [{"model_name": model, "litellm_params": upstream}],
        "general_settings": {"master_key": "sk-bench"},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    (folder / "log.json").write_text('{"version": 1}')
    options = ["--config", str(folder / "config.yaml"), "--log_config", str(folder / "log.json")]
    command = [program, *options, "--host", "127.0.0.1", "--port", str(port)]
    env = {"HOME": str(folder), "LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOG": "ERROR"}
    with listening(command, port, **env) as server:
        server.token = "sk-bench"
        yield server
