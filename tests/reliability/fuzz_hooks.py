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


def real(value: object, names: list[str]) -> object:
    """Two in three texts become the name of something that exists."""
    dice = zlib.crc32(ascii(value).encode())
    return names[dice // 3 % len(names)] if isinstance(value, str) and dice % 3 else value


def before_call(context: Any, case: Any, kwargs: Any) -> None:
    if "name" in (case.path_parameters or {}):
        names = BY_ROUTE.get(case.path.split("/")[2], CAPABILITIES)
        case.path_parameters["name"] = real(case.path_parameters["name"], names)
    for fields in [case.query, case.body]:
        for name in BY_FIELD.keys() & fields if isinstance(fields, dict) else []:
            fields[name] = real(fields[name], BY_FIELD[name])
    # A preset has an address of its own.
    if isinstance(case.body, dict) and case.body.keys() & {"url", "preset"}:
        case.body["url"] = f"{MOCK}/v1"
    if "wait" in (case.query or {}):
        case.query["wait"] = 0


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
