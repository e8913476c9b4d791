"""Valid requests about things that exist, which generated ones would seldom hit on.

Each must succeed and fit its schema.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import schemathesis

from features import SCHEDULE, Features, importing, model_call
from harness import require
from mocks import VERSIONS


@dataclass
class Request:
    # The method, and the path as the OpenAPI document has it.
    operation: str
    path: Mapping[str, object] = field(default_factory=dict)
    query: Mapping[str, object] = field(default_factory=dict)
    body: object = None


def as_agent(features: Features) -> Iterator[Request]:
    bindings = ["D1:DB", "NOTIFY", "MCP:helper", "SECRET:VENDOR@api.invalid"]
    deploys: list[dict[str, object]] = [
        {"execute": importing(VERSIONS[1])},
        {"execute": "return 1", "schedule": SCHEDULE, "folders": ["~/notes"]},
        {"execute": "return 1", "bindings": bindings},
    ]
    for fields in deploys:
        yield Request("POST /_api/deploy", body={"name": "toured", **fields})
    for name in ["packaged", "large", "ledger", "files", "vendor", "report", "relay"]:
        yield Request("GET /run/{name}", {"name": name})
        for route in ["inspect", "versions", "logs"]:
            yield Request(f"GET /_api/{route}/{{name}}", {"name": name})
    yield Request("POST /run/{name}", {"name": "helper.write"}, body={})
    yield Request("GET /_api/query", query={"q": "echo", "tools": "true"})
    yield Request("GET /_api/schedules")
    for method in ["POST", "GET"]:
        yield Request(f"{method} /_api/runs/{{name}}", {"name": "report"})

    for api in ["chat/completions", "messages", "responses"]:
        path, body = model_call(api)
        yield Request(f"POST {path}", body=body)
    yield Request("POST /v1/messages/count_tokens", body=model_call("messages")[1])
    for action in ["generateContent", "countTokens"]:
        operation = f"POST /v1beta/models/{{model}}:{action}"
        yield Request(operation, {"model": "priced"}, body=model_call("gemini")[1])
    stored = {"id": stored_response(features)}
    for operation in ["GET /v1/responses/{id}", "GET /v1/responses/{id}/input_items"]:
        yield Request(operation, stored)
    yield Request("POST /v1/responses/{id}/cancel", stored)
    yield Request("DELETE /v1/responses/{id}", stored)
    yield Request("GET /_api/usage", query={"by": "model"})


def as_owner(features: Features, mock: str) -> Iterator[Request]:
    """What it removes is spare, so that the generated requests still find the rest."""
    owner, report = features.owner, {"name": "alice--report"}
    for page in ["databases", "hooks", "inbox", "servers", "grants", "secrets", "usage/caps"]:
        yield Request(f"GET /_api/{page}")
    database: dict[str, object] = {"agent": "alice", "database": "DB"}
    select = {"sql": "SELECT *, 1.5, NULL, x'00' FROM notes WHERE key = ?", "params": ["kept"]}
    yield Request("POST /_api/databases/query", body=database | select)
    owner.deploy("scratch", "await env.SPARE.exec('CREATE TABLE t (a)')", bindings=["D1:SPARE"])
    owner.ask("GET", "/run/scratch", expect=(200, 204))
    yield Request("DELETE /_api/databases", query={"agent": "owner", "database": "SPARE"})

    for paused in [True, False]:
        yield Request("PATCH /_api/schedules/{name}", report, body={"paused": paused})
    newest = {"id": owner.ask("GET", "/_api/inbox")["items"][0]["id"]}
    yield Request("POST /_api/inbox/read", body=newest)
    yield Request("DELETE /_api/inbox", body=newest)
    yield Request("POST /_api/hooks", body={"capability": "owner--scratch"})
    yield Request("DELETE /_api/hooks/{name}", {"name": "owner--scratch"})

    helper = {"name": "helper"}
    yield Request("GET /_api/servers/{name}", helper)
    yield Request("PATCH /_api/servers/{name}", helper, body={"allow": ["write-*"]})
    yield Request("GET /_api/logs/{name}", {"name": "mcp:helper"})
    for action in ["evict", "warm"]:
        yield Request(f"POST /_api/{action}", body={"capability": "mcp:helper"})
    for decision in ["refuse", "revoke", "approve"]:
        grant = {"agent": "alice", "tool": "helper.write", "decision": decision}
        yield Request("POST /_api/grants/tools", body=grant)
    entry = json.dumps({"url": f"{mock}/mcp"})
    yield Request("POST /_api/servers", body={"name": "remote", "entry": entry})
    yield Request("DELETE /_api/servers/{name}/sign-in", {"name": "remote"})
    yield Request("DELETE /_api/servers/{name}", {"name": "remote"})
    yield Request("POST /_api/clients/{name}/connect", {"name": "cursor"}, body={})
    yield Request("GET /_api/server-imports")
    for action in ["", "/undo"]:
        yield Request(f"POST /_api/server-imports/{{name}}{action}", {"name": "cursor"}, body={})

    waiting = owner.ask("GET", "/_api/inspect/alice--toured")["grant_request"]
    request = {"capability": "alice--toured", "version": waiting["version"]}
    for action in ["refuse", "dismiss"]:
        yield Request(f"POST /_api/grants/{action}", body=request)
    yield Request("GET /_api/routes/match", query={"model": "priced"})
    for move in [{"from": 0, "to": 1}, {"from": 1, "to": 0}]:
        yield Request("POST /_api/routes/move", body=move)
    yield Request("GET /_api/traffic/series", query={"range": "7d"})
    for call in owner.ask("GET", "/_api/traffic?limit=200")["items"]:
        yield Request("GET /_api/traffic/{id}", {"id": call["id"]})


def stored_response(features: Features) -> str:
    request = {"model": "small", "input": "Hi"}
    return str(features.alice.ask("POST", "/v1/responses", request)["id"])


def tour(document: dict[str, Any], features: Features, mock: str) -> None:
    schema, count = schemathesis.openapi.from_dict(document), 0
    conforms = schemathesis.checks.CHECKS.get_by_names(["response_schema_conformance"])
    parts = [(features.alice, as_agent(features)), (features.owner, as_owner(features, mock))]
    for client, requests in parts:
        origin, token = f"http://127.0.0.1:{client.port}", f"Bearer {client.token}"
        for request in requests:
            method, path = request.operation.split()
            body = {} if request.body is None else {"body": request.body}
            case = schema[path][method].Case(
                path_parameters=request.path,
                query=request.query,
                media_type="application/json" if body else None,
                **body,
            )
            response = case.call(base_url=origin, headers={"Authorization": token}, timeout=60)
            status = response.status_code
            require(status < 300, f"{request} gave {status}: {response.text[:500]}")
            case.validate_response(response, checks=conforms)
            count += 1
    print(f"{count} requests about real things have succeeded, and fit their schemas.")
