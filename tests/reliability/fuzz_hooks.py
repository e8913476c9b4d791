"""What schemathesis loads: our two checks, and changes to its requests."""

import os
import zlib
from typing import Any

import schemathesis

ROLE, MOCK = os.environ["ROLE"], os.environ["MOCK"]
# The capability has failed, and the app has said so.
THEIR_FAULT = {"capability_error", "cpu_limit", "memory_limit"}
CAPABILITIES = ["alice--tool", "alice--spare", "alice--waiting"]
BY_FIELD = {
    "capability": CAPABILITIES,
    "target": [*CAPABILITIES, "mock"],
    "agent": ["alice", "bob"],
    "caller": ["alice"],
    "store": ["S"],
    "pool": ["chat"],
    "execute": ["return 1"],
    "code": ["export default { fetch: () => new Response('') }"],
}
BY_ROUTE = {
    "agents": ["bob"],
    "clients": ["cursor", "codex"],
    "pools": ["chat"],
    "secrets": ["KEY"],
    "upstreams": ["mock"],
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
    if "name" in (case.path_parameters or {}):
        names = BY_ROUTE.get(case.path.split("/")[2], CAPABILITIES)
        case.path_parameters["name"] = real(case.path_parameters["name"], names)
    for fields in [case.query, case.body]:
        for name in BY_FIELD.keys() & fields if isinstance(fields, dict) else []:
            fields[name] = real(fields[name], BY_FIELD[name])
    if "wait" in (case.query or {}):
        case.query["wait"] = 0
    aim_at_mock(case)


def aim_at_mock(case: Any) -> None:
    """Whatever the app would connect to is the mock."""
    if "X-Sigil-Webhook" in (case.headers or {}):
        case.headers["X-Sigil-Webhook"] = MOCK
    body = case.body if isinstance(case.body, dict) else {}
    # A preset has an address of its own, and an upstream's name can be a preset's.
    is_upstream = case.method == "POST" and case.path in ["/_api/upstreams", "/_api/presets/test"]
    if is_upstream or "url" in body:
        body["url"] = f"{MOCK}/v1"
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
schemathesis.check(no_failure_of_ours)
schemathesis.check(token_is_checked)
