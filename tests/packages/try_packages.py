"""Tries the cases and the tools as an agent would, with MCP's `deploy` and `invoke` alone."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import lasting  # noqa: F401 (it adds its tools)
import servers
from mcp_agent import Agent, Refusal
from on_node import CASES, Echo, serve
from wanted import TOOLS, Desk, Site

AGREEMENTS_WANTED = 55
# What the app needs of the environment to reach the registry.
PASSED_ON = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "SSL_CERT_FILE", "npm_config_registry"]


def try_case(agent: Agent, name: str, echo: str, expected: Any) -> bool:
    capability, source = name.replace(".", "-"), CASES[name]
    began = time.perf_counter()
    try:
        agent.deploy(capability, source, hosts=[echo] if "input.url" in source else [])
        deployed = time.perf_counter()
        text = agent.invoke(capability, url=f"http://{echo}")
        called = time.perf_counter()
    except Refusal as refusal:
        print(f"{name:20} fails    {refusal}")
        return False
    agrees = bool(text == expected if isinstance(expected, str) else json.loads(text) == expected)
    times = f"deploy {deployed - began:5.1f} s, first call {(called - deployed) * 1000:4.0f} ms"
    contrast = f"\n  ours  {text[:600]}\n  Node  {json.dumps(expected)[:600]}"
    print(f"{name:20} {'agrees ' if agrees else 'DIFFERS'}  {times}{'' if agrees else contrast}")
    return agrees


def try_tool(desk: Desk, name: str) -> bool:
    began = time.perf_counter()
    try:
        TOOLS[name](desk)
    except (Refusal, AssertionError) as problem:
        print(f"{name:20} FAILS    {problem!r}")
        return False
    print(f"{name:20} works    {time.perf_counter() - began:.1f} s")
    return True


def main(program: str, installed: str, *names: str) -> bool:
    answers = json.loads((Path(installed) / "answers.json").read_text())
    echo, site = serve(Echo), serve(Site)
    with tempfile.TemporaryDirectory() as top:
        home, user = Path(top, "home"), Path(top, "user")
        user.mkdir()
        environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        environment["SIGIL_USER_HOME"] = str(user)
        upstreams = {"laptop": {"url": f"http://{site}/v1"}}
        models = {"upstreams": upstreams, "pools": {"default": {"upstreams": ["laptop"]}}}
        with servers.sigil(program, home, environment, **models) as server:
            agent = Agent(server, (home / "owner.token").read_text())
            cases = [name for name in CASES if name in names or not names]
            agreed = sum(try_case(agent, name, echo, answers[name]) for name in cases)
            tools = [name for name in TOOLS if name in names or not names]
            worked = sum(try_tool(Desk(agent, user, site), name) for name in tools)
    print(f"{agreed} of {len(cases)} packages agree with Node.js.", end=" ")
    print(f"{worked} of {len(tools)} tools work.")
    return agreed >= min(AGREEMENTS_WANTED, len(cases)) and worked == len(tools)


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
