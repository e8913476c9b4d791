"""What an owner does on Windows. Each step raises an error if it sees something wrong."""

import json
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import PATIENCE_SECONDS, Client, require, until
from wine import HOME, INSTALLED, USER, Windows

SERVERS = Path(__file__).resolve().parent.parent / "mcp_servers/node_modules/@modelcontextprotocol"
PASSPHRASE = "a long passphrase"


@dataclass
class Trial:
    windows: Windows
    app: subprocess.Popen[str]
    owner: Client

    def call(self, name: str, body: object = None, expect: int = 200) -> Any:
        return self.owner.ask("POST", f"/run/{name}", body or {}, expect=[expect])

    def add_memory_server(self, *options: str) -> None:
        """Through `npx.cmd`, which leaves four processes between the app and the server."""
        script = "Z:" + str(SERVERS / "server-memory/dist/index.js").replace("/", "\\")
        store = f"MEMORY_FILE_PATH={USER}\\memory.jsonl"
        command = ["npx", "--offline", "--call", f'node "{script}"']
        self.windows.run("server", "add", "memory", "--env", store, *options, "--", *command)


def equal(found: object, expected: object) -> None:
    require(found == expected, f"expected {expected!r}, and found {found!r}")


def calls_and_evictions(trial: Trial) -> None:
    run = trial.windows.run
    for name in "abc":
        run("deploy", "-", "--execute", "--name", name, given=f"return ['{name}é', input.n]\r\n")
    equal(trial.owner.ask("GET", "/_health")["eviction_count"], 1)
    equal(run("invoke", "a", '{"n": 1}')["body"], ["aé", 1])
    run("evict", "a")
    equal(trial.call("a", {"n": 2}), ["aé", 2])
    run("doctor")
    second = subprocess.run(
        [*trial.windows.sigil, "serve"], env=trial.windows.env, capture_output=True, check=False
    )
    require(b"already running" in second.stderr, f"a second app said {second.stderr!r}")


def packages(trial: Trial) -> None:
    trial.owner.deploy("greet", "import greet from 'greeter'; return [greet(input.name)]")
    equal(trial.call("greet", {"name": "Zoë"}), ["HELLO, ZOË"])
    work = trial.windows.path(HOME) / "packages"
    until("the bundler's folder has gone", lambda: not list(work.rglob("esbuild.exe")))


def runaways(trial: Trial) -> None:
    trial.owner.deploy("calm", "globalThis.calls = (globalThis.calls ?? 0) + 1; return calls")
    equal(trial.call("calm"), 1)
    for number, (code, sign) in enumerate(
        [
            ("while (true);", "CPU"),
            ("/(a+)+$/.test('a'.repeat(60) + 'b')", "CPU"),
            ("const all = []; while (true) all.push(new Uint8Array(1 << 22).fill(1))", "memory"),
            ("const down = () => 1 + down(); down()", "stack"),
        ]
    ):
        trial.owner.deploy("wild", code)
        error = trial.owner.ask("POST", "/run/wild", {}, expect=range(500, 600))["error"]
        require(sign in error, f"{code} gave: {error}")
        equal(trial.call("calm"), number + 2)


def local_time(trial: Trial) -> None:
    code = """const noon = new Date(2027, 6, 1, 12);
        const inSql = await env.DB.prepare("SELECT time(0, 'unixepoch', 'localtime')").raw();
        return [noon.toISOString(), noon.getTimezoneOffset(), new Date(0).getHours(),
            Date.parse('1970-01-01T00:00'), noon.toLocaleTimeString('en-GB'), inSql[0][0]]"""
    trial.owner.deploy("clock", code, bindings=["D1:DB"])
    equal(trial.call("clock"), ["2027-07-01T12:00:00.000Z", 0, 0, 0, "12:00:00", "00:00:00"])
    # A schedule, though, is in the owner's zone.
    trial.owner.deploy("daily", "return 1", schedule="0 8 * * *")
    require("Asia/Tokyo" in json.dumps(trial.windows.run("schedule", "list")), "no zone was found")


COUNTER = """await env.DB.exec('CREATE TABLE IF NOT EXISTS calls (n)');
    await env.DB.prepare('INSERT INTO calls VALUES (1)').run();
    const count = Number(await env.STORE.get('count')) + 1;
    await env.STORE.put('count', String(count));
    return [count, await env.DB.prepare('SELECT count(*) AS n FROM calls').first('n')]"""
STORES = ["KV:STORE", "D1:DB"]


def kv_and_sql(trial: Trial) -> None:
    trial.owner.deploy("count", COUNTER, bindings=STORES)
    equal([trial.call("count") for _ in range(3)], [[1, 1], [2, 2], [3, 3]])
    # Windows deletes no file that is open.
    trial.owner.ask("POST", "/_api/agents", {"name": "aux"}, expect=[400])
    alice = trial.owner.add_agent("alice")
    alice.deploy("count", COUNTER, bindings=STORES)
    equal(alice.ask("POST", "/run/count", {}), [1, 1])
    trial.windows.run("agent", "remove", "alice", "--force")
    left = [it.name for it in (trial.windows.path(HOME) / "databases").rglob("*alice*")]
    equal(left, [])


def folders(trial: Trial) -> None:
    windows, notes = trial.windows, USER + r"\Documents\notes"
    windows.path(notes + r"\old").mkdir(parents=True)
    windows.path(notes + r"\old\a.txt").write_text("one")
    windows.path(USER + r"\Documents\private.txt").write_text("private")
    code = r"""import fs from 'node:fs'; import path from 'node:path';
        if (input.read) try { return [fs.readFileSync(input.read, 'utf8')] } catch (e) { return [e.code] }
        const copy = path.join('~/out', 'deep', path.basename(input.file));
        fs.mkdirSync(path.dirname(copy), { recursive: true });
        for (const text of ['draft', fs.readFileSync(input.file, 'utf8')]) fs.writeFileSync(copy, text);
        fs.appendFileSync(copy, '!');
        fs.renameSync(copy, '~\\out\\b.txt');
        fs.rmSync('~/out/deep', { recursive: true });
        return [path.resolve('old'), fs.realpathSync('old'), fs.readdirSync('.', { recursive: true })]"""
    trial.owner.deploy("files", code, folders=[notes, {"path": r"~\out", "write": True}])
    old = notes + r"\old"
    equal(trial.call("files", {"file": old + r"\a.txt"}), [old, old, ["old", r"old\a.txt"]])
    equal(windows.path(USER + r"\out\b.txt").read_text(), "one!")
    equal([it.name for it in windows.path(USER + r"\out").iterdir()], ["b.txt"])
    for path, expected in {
        old.replace("\\", "/") + "/a.txt": "one",
        (old + r"\a.txt").lower(): "one",
        r"~\Documents\notes\old\a.txt": "one",
        r"old\none.txt": "ENOENT",
        r"old\a.txt:hidden": "EINVAL",
        r"old\a.txt.": "EINVAL",
        r"old\con.txt": "EINVAL",
        r"..\private.txt": "EACCES",
        r"old/..\..\private.txt": "EACCES",
        USER[2:] + r"\Documents\private.txt": "EACCES",
        rf"\\?\{USER}\Documents\private.txt": "EACCES",
        HOME + r"\owner.token": "EACCES",
    }.items():
        equal((path, trial.call("files", {"read": path})), (path, [expected]))
    aliases = (rf"\\?\{HOME}", rf"\\localhost\C${HOME[2:]}", HOME + ".", HOME.upper())
    for folder in ("C:\\", r"~\appdata", HOME + r"\AGENTS", *aliases):
        request = {"name": "spy", "execute": "return 1", "folders": [folder]}
        trial.owner.ask("POST", "/_api/deploy", request, expect=[400])


def model_calls(trial: Trial) -> None:
    request = {"model": "small", "messages": [{"role": "user", "content": "Hi"}]}
    whole = trial.owner.ask("POST", "/v1/chat/completions", request)
    equal(whole["choices"][0]["message"]["content"], "Hello")
    streamed = trial.owner.ask("POST", "/v1/chat/completions", request | {"stream": True})
    equal(streamed.count("word "), 8)


def settings(trial: Trial) -> None:
    """The file as Notepad saves it, and then as the app does while it is being read."""
    file = trial.windows.path(HOME) / "config.yaml"
    text = file.read_text().replace('"slots": 2', '"slots": 5')
    file.write_text("\ufeff" + text, newline="\r\n")
    until("the change is seen", lambda: trial.owner.ask("GET", "/_health")["total_slots"] == 5)
    trial.windows.run("route", "set", "big-*", "chat")
    require("big-*" in file.read_text() and "own comment" in file.read_text(), file.read_text())


def client_and_bridge(trial: Trial) -> None:
    """The bridge, started as Claude Desktop would start it, finds the app down and starts it."""
    windows = trial.windows
    file = windows.path(USER + r"\AppData\Roaming\Claude\claude_desktop_config.json")
    file.parent.mkdir(parents=True)
    before = b'{\r\n  "mcpServers": {\r\n    "git": {}\r\n  }\r\n}\r\n'
    file.write_bytes(before)
    windows.run("connect", "claude-desktop", "--yes")
    entry = json.loads(file.read_text())["mcpServers"]["sigil"]
    equal(entry["command"], INSTALLED + r"\sigil.exe")
    trial.app.kill()
    trial.app.wait()

    command, pipe = ["wine", entry["command"], *entry["args"]], subprocess.PIPE
    env = windows.env | entry["env"]
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as bridge:

        def ask(method: str, **params: object) -> Any:
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(message), file=bridge.stdin, flush=True)
            return json.loads(bridge.stdout.readline() if bridge.stdout else "")["result"]

        client = {"name": "trial", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        ask("tools/call", name="deploy", arguments={"name": "seven", "execute": "return 7"})
        answer = ask("tools/call", name="invoke", arguments={"capability": "seven"})
        equal(answer["content"][0]["text"], "7")
        # It returns only if the app has not inherited the pipes.
        bridge.communicate(timeout=PATIENCE_SECONDS)
    windows.run("status")
    windows.run("disconnect", "claude-desktop", "--yes")
    equal(file.read_bytes(), before)


OFFICIAL_CLIENT = """
const [sdk, entry] = [process.argv[1], JSON.parse(process.argv[2])];
const { Client } = require(`${sdk}/client/index.js`);
const { StdioClientTransport } = require(`${sdk}/client/stdio.js`);
const client = new Client({ name: 'trial', version: '1' });
client.connect(new StdioClientTransport(entry))
  .then(() => client.callTool({ name: 'invoke', arguments: { capability: 'memory.read_graph' } }))
  .then((answer) => fs.writeFileSync('C:/answer.json', JSON.stringify(answer)))
  .finally(() => client.close());
"""


def official_client(trial: Trial) -> None:
    """It gives the bridge few variables, and the app that the bridge starts still finds `npx.cmd`."""
    windows = trial.windows
    windows.run("connect", "other", "--agent", "alice", "--yes")
    trial.add_memory_server("--agents", "alice")
    trial.app.kill()
    until("no process is left", lambda: not windows.processes())
    env = {name: value for name, value in windows.env.items() if name.startswith("SIGIL_")}
    entry = {"command": windows.sigil[1], "args": ["mcp", "--agent", "alice"], "env": env}
    sdk = f"Z:{SERVERS}/sdk/dist/cjs"
    windows.call(["wine", "node", "--eval", OFFICIAL_CLIENT, sdk, json.dumps(entry)])
    answer = json.loads(windows.path(r"C:\answer.json").read_text())
    require("entities" in str(answer) and not answer.get("isError"), str(answer))
    windows.run("status")


def mcp_server(trial: Trial) -> None:
    trial.add_memory_server()
    entity = {"name": "Zoë", "entityType": "person", "observations": []}
    trial.call("memory.create_entities", {"entities": [entity]})
    trial.windows.run("server", "stop", "memory")
    until("it has gone", lambda: "node.exe" not in str(trial.windows.processes()))
    require("person" in json.dumps(trial.call("memory.read_graph")), "it has lost its data")


def export_and_import(trial: Trial) -> None:
    """Into the running app, which has to let go of every file, and with the key in Windows's store."""
    run, file = trial.windows.run, USER + r"\all.tar.age"
    run("secret", "set", "KEY", given="sésame\r\n")
    equal(run("secret", "list")["key_store"], "keychain")
    trial.owner.deploy("count", COUNTER, bindings=STORES)
    trial.owner.deploy("key", "return [env.KEY]", bindings=["SECRET:KEY"])
    equal(trial.call("count"), [1, 1])
    run("export", file, given=PASSPHRASE)
    equal(trial.call("count"), [2, 2])
    run("import", file, "--yes", given=PASSPHRASE)
    equal(run("invoke", "count")["body"], [2, 2])
    equal(run("invoke", "key")["body"], ["sésame"])


def kill(trial: Trial) -> None:
    """With the sandbox, a database and a server all running, and two of them busy."""
    trial.add_memory_server()
    trial.call("memory.read_graph")
    trial.owner.deploy("count", COUNTER, bindings=STORES)
    trial.call("count")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    code = f"console.log('begun'); env.DB.prepare('{endless}').run(); await scheduler.wait(99); for (;;);"
    trial.owner.deploy("busy", code, bindings=STORES)

    def keep_busy() -> None:
        with suppress(OSError):
            trial.call("busy")

    threading.Thread(target=keep_busy, daemon=True).start()
    until("it has begun", lambda: "begun" in json.dumps(trial.windows.run("logs", "busy")))
    running = str(trial.windows.processes())
    require(all(it in running for it in ("__sandbox", "__database", "node.exe")), running)
    trial.app.kill()
    until("no process is left", lambda: not trial.windows.processes())
    with trial.windows.serving() as (_, owner):
        equal(owner.ask("POST", "/run/count", {}), [2, 2])


def desktop_app(trial: Trial) -> None:
    """Wine has no WebView2, so this only shows that the program loads, and can be a login item."""
    command = ["wine", INSTALLED + r"\sigil-console.exe", "--version"]
    done = subprocess.run(command, env=trial.windows.env, capture_output=True, check=True)
    require(b"0." in done.stdout, f"it printed {done.stdout!r}")
    equal(trial.owner.ask("PUT", "/_api/login-item", {"enabled": True})["enabled"], True)
    query = ["wine", "reg", "query", r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"]
    listed = subprocess.run(query, env=trial.windows.env, capture_output=True, check=True).stdout
    require(rf'"{INSTALLED}\sigil-console.exe" --hidden'.encode() in listed, repr(listed))


Step = Callable[[Trial], None]
STEPS: list[Step] = [
    calls_and_evictions,
    packages,
    runaways,
    local_time,
    kv_and_sql,
    folders,
    model_calls,
    settings,
    client_and_bridge,
    official_client,
    mcp_server,
    export_and_import,
    kill,
]
DESKTOP_STEPS: list[Step] = [desktop_app]
