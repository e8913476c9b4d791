"""Every route of the HTTP API, from `sigil openapi`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from markup import codes, prose, table

GROUPS = {
    "open": "Open routes",
    "agent": "Routes for agents",
    "model": "Model routes",
    "owner": "Routes for the owner",
}
PLACES = {"query": "Query", "header": "Headers"}


def render(api: Any) -> Iterator[str]:
    groups: dict[str, list[list[str]]] = {group: [] for group in GROUPS}
    for path, operations in api["paths"].items():
        # Methods that do the same share a row.
        methods = defaultdict(list)
        for method, operation in operations.items():
            group = "model" if path.startswith("/v1") else operation["tags"][0]
            row = (group, takes(operation, api), prose(operation["summary"]))
            methods[row].append(method.upper())
        for (group, *cells), names in methods.items():
            groups[group].append([f"`{', '.join(names)} {path}`", *cells])
    for group, rows in groups.items():
        yield f"### {GROUPS[group]}"
        yield table(["Route", "Takes", "Does"], rows)


def takes(operation: Any, api: Any) -> str:
    parameters = operation.get("parameters", [])
    inputs = {
        title: [mark(it["name"], it.get("required")) for it in parameters if it["in"] == place]
        for place, title in PLACES.items()
    }
    parts = [f"{title}: {codes(names)}" for title, names in inputs.items() if names]
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
    if reference := body.get("schema", {}).get("$ref"):
        schema = api["components"]["schemas"][reference.rpartition("/")[2]]
        parts.append("Body: " + " or ".join(map(fields, schema.get("oneOf", [schema]))))
    return ". ".join(parts)


def fields(schema: Any) -> str:
    return codes(mark(name, name in schema.get("required", [])) for name in schema["properties"])


def mark(name: str, is_required: bool | None) -> str:
    return name if is_required else f"{name}?"
