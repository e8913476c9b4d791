"""The servers that the features reach out to, each on a loopback port of its own."""

import base64
import functools
import gzip
import hashlib
import io
import json
import tarfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness import Handler, ModelHandler, listening

VERSIONS = ["1.0.0", "1.0.1", "1.0.2"]
VENDOR_KEY = "not-a-real-key-1234"
# Enough for its bytecode to be stored, which takes 16 kB.
LONG_LIST = json.dumps([f"word-{index}" for index in range(2000)])


@dataclass
class Mocks:
    """Their origins."""

    models: str
    registry: str
    vendor: str


def manifest(name: str, version: str) -> dict[str, object]:
    needs = {"words": "^1.0.0"} if name == "shout" else {}
    return {"name": name, "version": version, "dependencies": needs}


@functools.cache
def tarball(name: str, version: str) -> bytes:
    code = {
        "words": f"module.exports = {LONG_LIST}",
        "shout": f"module.exports = n => require('words')[n].toUpperCase() + ' {version}'",
    }[name]
    files = {"package.json": json.dumps(manifest(name, version)), "index.js": code}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(packed.getvalue(), mtime=0)


class RegistryHandler(Handler):
    """An npm registry with `shout`, which depends on `words`."""

    def do_GET(self) -> None:
        name, _, file = self.path[1:].partition("/-/")
        if name not in ["shout", "words"]:
            self.answer(404, {})
        elif file:
            self.answer(200, tarball(name, file.removesuffix(".tgz")))
        else:
            versions = {it: manifest(name, it) | {"dist": self.dist(name, it)} for it in VERSIONS}
            self.answer(200, {"dist-tags": {"latest": VERSIONS[-1]}, "versions": versions})

    def dist(self, name: str, version: str) -> dict[str, str]:
        digest = base64.b64encode(hashlib.sha512(tarball(name, version)).digest()).decode()
        url = f"http://{self.headers['Host']}/{name}/-/{version}.tgz"
        return {"tarball": url, "integrity": f"sha512-{digest}"}


class VendorHandler(Handler):
    """An API that says whether it was given its key."""

    def do_GET(self) -> None:
        self.answer(200, self.headers["Authorization"] == f"Bearer {VENDOR_KEY}")


class ResponsesHandler(ModelHandler):
    """OpenAI's Responses too, which do not stream here. It has every response that is asked for."""

    def do_GET(self) -> None:
        if self.path.startswith("/v1/responses/"):
            self.respond(self.path.split("/")[3])
        else:
            super().do_GET()

    def do_DELETE(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.answer(200, {"object": "response", "deleted": True})

    def do_POST(self) -> None:
        if self.path.startswith("/v1/responses"):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.respond(f"resp_{uuid.uuid4().hex}")
        else:
            super().do_POST()

    def respond(self, name: str) -> None:
        content = [{"type": "output_text", "text": "Hello"}]
        output = [{"type": "message", "role": "assistant", "content": content}]
        usage = {"input_tokens": 11, "output_tokens": 7}
        response = {"id": name, "object": "response", "status": "completed"}
        self.answer(200, response | {"output": output, "usage": usage})


@contextmanager
def mocks() -> Iterator[Mocks]:
    with (
        listening(ResponsesHandler) as models,
        listening(RegistryHandler) as registry,
        listening(VendorHandler) as vendor,
    ):
        yield Mocks(models, registry, vendor)
