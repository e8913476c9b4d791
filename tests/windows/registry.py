"""An npm registry on loopback, with one package that has a dependency."""

import base64
import hashlib
import io
import json
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Each with its dependencies and its files.
PACKAGES = {
    "greeter": (
        {"@scope/shout": "^1"},
        {
            "index.js": "module.exports = require('./lib/greet')",
            "lib/greet.js": "const fs = require('fs'), path = require('path');"
            "const word = fs.readFileSync(path.join(__dirname, 'word.txt'), 'utf8');"
            "try { require('./missing') } catch {}"
            "module.exports = (name) => require('@scope/shout')(`${word}, ${name}`)",
            "lib/word.txt": "hello",
        },
    ),
    "@scope/shout": ({}, {"index.js": "module.exports = (text) => text.toUpperCase()"}),
}


def pack(files: dict[str, str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


@contextmanager
def npm_registry() -> Iterator[str]:
    """Its URL."""
    answers: dict[str, bytes] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = answers.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        for name, (dependencies, files) in PACKAGES.items():
            manifest = {"name": name, "version": "1.0.0", "dependencies": dependencies}
            tarball = answers[f"/{name}.tgz"] = pack(files | {"package.json": json.dumps(manifest)})
            digest = base64.b64encode(hashlib.sha512(tarball).digest()).decode()
            dist = {"tarball": f"{url}/{name}.tgz", "integrity": f"sha512-{digest}"}
            versions = {"1.0.0": manifest | {"dist": dist}}
            document = {"dist-tags": {"latest": "1.0.0"}, "versions": versions}
            answers["/" + name.replace("/", "%2f")] = json.dumps(document).encode()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield url
        finally:
            server.shutdown()
