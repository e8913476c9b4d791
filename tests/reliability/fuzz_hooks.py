"""What schemathesis loads: our two checks, a note of what succeeds, and changes to its requests."""

import json
import os
import zlib
from typing import Any

import schemathesis

ROLE, MOCK = os.environ["ROLE"], os.environ["MOCK"]
# The capability has failed, and the app has said so.
THEIR_FAULT = {"capability_error", "cpu_limit", "memory_limit"}
CAPABILITIES = ["alice--tool", "alice--spare", "alice--waiting"]
# Those of `features`. They are called and read, and never removed.
FEATURED = [f"alice--{it}" for it in ["packaged", "large", "ledger", "files", "vendor", "relay"]]
FEATURED += ["alice--report", "helper.echo", "helper.write"]
BY_FIELD = {
    "capability": CAPABILITIES,
    "target": [*CAPABILITIES, "mock"],
    "agent": ["alice", "bob"],
    "caller": ["alice"],
    "store": ["S"],
    "pool": ["chat"],
    "model": ["small", "priced"],
    "database": ["DB"],
    "sql": ["SELECT * FROM notes", "SELECT ?", "INSERT INTO notes VALUES (random(), ?)"],
    "tool": ["helper.write-more", "helper.echo"],
    "schedule": ["0 9 29 2 *", "off"],
    "execute": ["return 1", "import shout from 'shout'; return shout(1)"],
    "code": ["export default { fetch: () => new Response('') }"],
}
BY_ROUTE = {
    "agents": ["bob"],
    "clients": ["cursor", "codex"],
    "hooks": ["alice--tool"],
    "logs": [*CAPABILITIES, "alice--report", "mcp:helper"],
    "pools": ["chat"],
    "runs": ["alice--report"],
    "schedules": ["alice--report"],
    "secrets": ["KEY"],
    "server-imports": ["cursor"],
    "servers": ["helper", "remote"],
    "upstreams": ["mock"],
}
# These come before the two above.
BY_OPERATION = {
    "DELETE /_api/databases": {"agent": ["alice"], "database": ["SPARE"]},
    "DELETE /_api/servers/{name}": {"name": ["remote"]},
    "POST /_api/databases/query": {"agent": ["alice"]},
    "POST /_api/evict": {"capability": [*CAPABILITIES, "alice--packaged", "mcp:helper"]},
    "POST /_api/warm": {"capability": [*CAPABILITIES, "alice--packaged", "mcp:helper"]},
}
CHAT = {"model": "priced", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
GEMINI = {"contents": [{"parts": [{"text": "Hi"}]}]}
# A body with many generated fields is refused for the first of them.
# So half become one of these, plus one such field.
VALID_POSTS: dict[str, dict[str, Any]] = {
    "/_api/databases/query": {"agent": "alice", "database": "DB", "sql": "SELECT * FROM notes"},
    "/_api/deploy": {"name": "generated", "execute": "return 1"},
    "/_api/grants/tools": {"agent": "alice", "tool": "helper.write-more", "decision": "approve"},
    "/_api/servers": {"entry": json.dumps({"url": f"{MOCK}/mcp"}), "name": "generated"},
    "/v1/messages": CHAT,
    "/v1/responses": {"model": "priced", "input": "Hi"},
    "/v1beta/models/{model}:generateContent": GEMINI,
    "/v1beta/models/{model}:streamGenerateContent": GEMINI,
}
# None of them is an address, or has one for its default, and none can lock the later requests out.
SETTINGS = ["local.slots", "history.versions", "history.trash", "traffic.calls", "cache.keep"]


def pick(value: object, names: list[str]) -> str:
    return names[zlib.crc32(ascii(value).encode()) % len(names)]


def real(value: object, names: list[str]) -> object:
    """Two in three texts become the name of something that exists."""
    is_chosen = isinstance(value, str) and zlib.adler32(ascii(value).encode()) % 3
    return pick(value, names) if is_chosen else value


def before_call(context: Any, case: Any, kwargs: Any) -> None:
    special = BY_OPERATION.get(f"{case.method} {case.path}", {})
    in_path = {"name": BY_ROUTE.get(f"{case.path}/".split("/")[2], CAPABILITIES + FEATURED)}
    in_path |= {"model": BY_FIELD["model"]}
    if case.path.startswith("/v1/responses/"):
        in_path["id"] = [os.environ["RESPONSE"]]
    places = [(case.path_parameters, in_path), (case.query, BY_FIELD), (case.body, BY_FIELD)]
    for fields, usual in places:
        known = usual | special
        for name in known.keys() & fields if isinstance(fields, dict) else []:
            fields[name] = real(fields[name], known[name])
    valid = VALID_POSTS.get(case.path) if case.method == "POST" else None
    if valid and isinstance(case.body, dict) and zlib.crc32(ascii(case.body).encode()) & 256:
        kept = [pick(case.body, list(case.body))] if case.body else []
        case.body = valid | {name: case.body[name] for name in kept}
    if "wait" in (case.query or {}):
        case.query["wait"] = 0
    aim_at_mock(case)


def after_call(context: Any, case: Any, response: Any) -> None:
    if response.status_code < 300:
        with open("reached", "a") as file:
            print(case.method, case.path, file=file)


def aim_at_mock(case: Any) -> None:
    """Whatever the app would connect to is the mock."""
    if "X-Sigil-Webhook" in (case.headers or {}):
        case.headers["X-Sigil-Webhook"] = MOCK
    body = case.body if isinstance(case.body, dict) else {}
    # A preset has an address of its own, and an upstream's name can be a preset's.
    is_upstream = case.method == "POST" and case.path in ["/_api/upstreams", "/_api/presets/test"]
    if is_upstream or "url" in body:
        body["url"] = f"{MOCK}/v1"
    # An MCP server's entry has a colon or an equals sign if it names an address.
    if isinstance(body.get("entry"), str) and {":", "="} & set(body["entry"]):
        body["entry"] = json.dumps({"url": f"{MOCK}/mcp"})
    if case.path == "/_api/config" and isinstance(body.get("set"), dict):
        body["set"] = {pick(key, SETTINGS): value for key, value in body["set"].items()}


def no_failure_of_ours(context: Any, response: Any, case: Any) -> None:
    """Any other 5xx is a refusal with a reason, which must be in our own shape."""
    if response.status_code >= 500:
        assert "x-sigil-error" in response.headers, "a 5xx that is not one of our errors"
        code = response.json()["code"] if response.content else None
        assert response.status_code != 500 or code in THEIR_FAULT, f"a 500 with the code {code}"


def token_is_checked(context: Any, response: Any, case: Any) -> None:
    wanted = {"nobody": 401, "intruder": 403}.get(ROLE)
    if wanted and case.path != "/_health":
        assert response.status_code == wanted, f"{ROLE} got {response.status_code}, not {wanted}"


schemathesis.hook(before_call)
schemathesis.hook(after_call)
schemathesis.check(no_failure_of_ours)
schemathesis.check(token_is_checked)
