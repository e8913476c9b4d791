"""The guides' commands, and the README's, work and print what the pages show."""

import json
import shutil
import unittest
from datetime import UTC, datetime

from harness import ModelHandler, listening
from pages import ROOT
from reader import follow

MEMORY_SERVER = "tests/mcp_servers/node_modules/@modelcontextprotocol/server-memory/dist/index.js"


class Ollama(ModelHandler):
    """Lists its model with a tag, as Ollama does."""

    def do_GET(self) -> None:
        self.answer(200, {"object": "list", "data": [{"id": "llama3.2:latest"}]})


class Guides(unittest.TestCase):
    def test_readme(self) -> None:
        follow("README.md", {})

    def test_connect_a_client(self) -> None:
        follow("docs/guides/connect-a-client.md", {})

    def test_add_a_model(self) -> None:
        with listening(Ollama) as laptop, listening(Ollama) as gpu:
            servers = {"http://127.0.0.1:11434": laptop, "http://gpu-box:8000": gpu}
            follow("docs/guides/add-a-model.md", servers)

    def test_share_a_server(self) -> None:
        # The same server, from the installed copy, since npx would download it.
        installed = {
            '"npx"': json.dumps(shutil.which("node")),
            '["-y", "@modelcontextprotocol/server-memory"]': json.dumps(
                [f"{ROOT}/{MEMORY_SERVER}"]
            ),
        }
        follow("docs/guides/share-a-server.md", installed)

    def test_schedule_a_tool(self) -> None:
        # A zone in which 09:00 is hours away, so that no run falls due during the test.
        zone = "Asia/Tokyo" if 4 <= datetime.now(UTC).hour < 12 else "Europe/Berlin"
        follow("docs/guides/schedule-a-tool.md", {"Europe/Berlin": zone})

    def test_no_guide_is_left_out(self) -> None:
        for guide in ROOT.glob("docs/guides/*.md"):
            self.assertIn(f"test_{guide.stem.replace('-', '_')}", dir(self))
