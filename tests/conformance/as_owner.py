"""One scenario's client: an owner who adds the server, signs in when asked to, and calls its tools."""

import json
import os
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

import servers
from load import Line

# The app never signs in by itself, so this is the owner's patience.
MOST_SIGN_INS = 3
CLIENT_DOCUMENT = "https://conformance-test.local/client-metadata.json"
SERVER = "/_api/servers/tested"


def settled(owner: Line) -> Any:
    while (server := owner.send("GET", SERVER).json())["state"] == "starting":
        time.sleep(0.05)
    return server


def works(owner: Line) -> bool:
    """False if it wants a sign-in."""
    server = settled(owner)
    try:
        for tool in server["tools"]:
            owner.send("POST", f"/run/{tool['tool']}", {"a": 2, "b": 3})
    except RuntimeError as error:
        if "sign_in_required" not in str(error):
            raise
        return False
    if server["state"] == "failed":
        raise RuntimeError(server["problem"])
    return bool(server["state"] != "sign_in")


def main() -> None:
    sigil, url = sys.argv[1:]
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    oauth = {"client_id": context.get("client_id")}
    if os.environ["MCP_CONFORMANCE_SCENARIO"] == "auth/basic-cimd":
        oauth["client_id"] = CLIENT_DOCUMENT
    if "client_secret" in context:
        oauth["client_secret"] = "env:CLIENT_SECRET"
    environment = {"CLIENT_SECRET": context.get("client_secret", "")}
    settings = {"servers": {"tested": {"url": url, "oauth": oauth}}}
    with (
        tempfile.TemporaryDirectory() as home,
        servers.sigil(sigil, Path(home), environment, mcp=settings) as app,
    ):
        owner = Line(app.port, Path(home, "owner.token").read_text())
        for _ in range(MOST_SIGN_INS):
            if works(owner):
                return
            urllib.request.urlopen(owner.send("POST", f"{SERVER}/sign-in").json()["url"]).read()
            time.sleep(0.2)
        sys.exit(not works(owner))


main()
