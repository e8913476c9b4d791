"""What Node.js makes of each case: `install FOLDER` needs the registry, and `answer FOLDER` does not."""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from shutil import which

CASES = {file.stem: file.read_text() for file in sorted(Path(__file__).parent.glob("cases/*.js"))}
IMPORT = re.compile(r"^import\b[^;]*;$", re.MULTILINE)
PACKAGE = re.compile(r"""(?:from |import |require\()['"](?!node:)((?:@[\w.-]+/)?[\w.-]+)""")
MODULE = """{imports}
import {{ createRequire }} from 'node:module';
const require = createRequire(import.meta.url);
const answer = await (async (input) => {{ {body} }})(JSON.parse(process.argv[2]));
process.stdout.write('\\n' + JSON.stringify(answer), () => process.exit());
"""


class Echo(BaseHTTPRequestHandler):
    def answer(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"] or 0)).decode()
        text = json.dumps({"method": self.command, "path": self.path, "body": body}).encode()
        self.send_response_only(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = answer


def serve(handler: type[BaseHTTPRequestHandler]) -> str:
    """Returns its host and port."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"127.0.0.1:{server.server_port}"


def install(folder: Path) -> None:
    """The latest of each, which is what a deploy takes."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text("{}")
    options = ["--ignore-scripts", "--omit=optional", "--no-package-lock", "--loglevel=error"]
    names = {name for source in CASES.values() for name in PACKAGE.findall(source)}
    packages = [f"{name}@latest" for name in sorted(names)]
    subprocess.run(["npm", "install", *options, *packages], cwd=folder, check=True)


def answer(folder: Path) -> None:
    given = json.dumps({"url": f"http://{serve(Echo)}"})
    home = folder / "home"
    home.mkdir(exist_ok=True)
    answers = {}
    for name, source in CASES.items():
        imports = "\n".join(IMPORT.findall(source))
        (folder / "case.mjs").write_text(
            MODULE.format(imports=imports, body=IMPORT.sub("", source))
        )
        command = [which("node") or "node", "case.mjs", given]
        environment = {"HOME": str(home), "TZ": "UTC"}
        run = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        if run.returncode:
            sys.exit(f"{name} fails on Node.js itself:\n{run.stderr}")
        answers[name] = json.loads(run.stdout.rpartition("\n")[2])
    (folder / "answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    {"install": install, "answer": answer}[sys.argv[1]](Path(sys.argv[2]))
