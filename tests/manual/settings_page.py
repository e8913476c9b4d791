"""Every key of `config.yaml`, from the answer of `GET /_api/config/schema`."""

import json
from collections.abc import Iterator
from typing import Any

from markup import codes, prose, table

# The page states this ceiling once, since most numbers have it.
USUAL_MAX = 10**9
KINDS = {"switch": "`true`, `false`", "nested": "YAML"}


def render(schema: Any) -> Iterator[str]:
    top = {"key": "", "help": "the keys that stand directly under `sigil:`"}
    for section in [top, *sorted(schema["sections"], key=lambda it: it["key"])]:
        yield f"### {section['key'] or 'Top level'}"
        yield sentence(section["help"])
        rows = [
            [f"`{it['key']}`", default(it["default"]), values(it), prose(it["help"]).rstrip(".")]
            for it in schema["settings"]
            if it["section"] == section["key"]
        ]
        if rows:
            yield table(["Key", "Default", "Values", "Meaning"], rows)


def sentence(text: str) -> str:
    return prose(text[0].upper() + text[1:])


def default(value: object) -> str:
    if value is None or value == "":
        return ""
    text = value if isinstance(value, str) else json.dumps(value).replace('"', "")
    return f"`{text}`"


def values(setting: Any) -> str:
    kind, least, most = setting["kind"], setting.get("min"), setting.get("max")
    if setting["choices"]:
        return ("list of " if kind == "list" else "") + codes(setting["choices"])
    if kind == "integer":
        return f"{least:,} or more" if most == USUAL_MAX else f"{least:,} to {most:,}"
    return KINDS.get(kind, str(kind))
