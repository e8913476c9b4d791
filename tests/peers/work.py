"""What the benchmarks deploy, send and answer."""

import json
import subprocess
from pathlib import Path

# Each capability's own name takes the place of @NAME, so that no two have the same text.
MODULES = {
    "small": """export default { async fetch(request) {
        const { a, b } = await request.json();
        return Response.json({ from: '@NAME', sum: a + b });
    } }""",
    "heavy": """const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));
    export default { fetch: () => Response.json({ from: '@NAME', sum: fib(30) }) }""",
    "endless": "export default { fetch() { for (;;); } }",
    "csv": r"""const FIELD = /(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g;
    const fields = (line) => [...line.matchAll(FIELD)].map((it) => it[2] ?? it[1].replaceAll('""', '"'));
    export default { async fetch(request) {
        const [names, ...lines] = (await request.json()).csv.trim().split('\n').map(fields);
        const rows = lines.map((line) => Object.fromEntries(names.map((name, at) => [name, line[at]])));
        const totals = {};
        for (const { city, amount } of rows) totals[city] = (totals[city] ?? 0) + Number(amount);
        return Response.json({ from: '@NAME', totals });
    } }""",
}
LARGE = """import { Hono } from 'hono';
import * as z from 'zod';
globalThis.z = z;
const Input = z.object({ a: z.number(), b: z.number() });
export default new Hono().post('*', async (c) => {
    const { a, b } = Input.parse(await c.req.json());
    return c.json({ from: '@NAME', sum: a + b });
});"""
INPUT = {"a": 1, "b": 2}
CHAT = {"model": "small", "messages": [{"role": "user", "content": "Say hello."}]}
USAGE = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11}
COMPLETION = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "model": "small",
    "choices": [
        {"index": 0, "message": {"role": "assistant", "content": "Hello."}, "finish_reason": "stop"}
    ],
    "usage": USAGE,
}
FIXED_ANSWER = f"default_type application/json; return 200 '{json.dumps(COMPLETION)}';"


def large_module() -> str:
    """A Hono app with the whole of zod, bundled as wrangler would."""
    folder = Path(__file__).parent.parent / "cloudflare"
    command = ["node_modules/.bin/esbuild", "--bundle", "--format=esm"]
    return subprocess.check_output(command, input=LARGE, cwd=folder, text=True)


def orders() -> str:
    """A megabyte of CSV, with quotes in one column."""
    rows = (
        f'{n},2026-05-{n % 28 + 1:02},city {n % 40},"Chair, ""oak"", model {n % 97}",{n % 500}.25\n'
        for n in range(17_000)
    )
    return "id,date,city,item,amount\n" + "".join(rows)


def streamed_answer() -> str:
    """A chat completion of 200 words, as events."""
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "model": "small"}
    word = {**head, "choices": [{"index": 0, "delta": {"content": "word "}}]}
    last = {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": USAGE}
    events = [*map(json.dumps, [word] * 200 + [last]), "[DONE]"]
    return "".join(f"data: {event}\n\n" for event in events)


def conversation() -> dict[str, object]:
    """A coding agent's, of 200 kB: a system prompt, 20 tools, and 40 files that it has read."""
    prose = "Read the code before you change it, and say what you have run. "
    code = '    let name = format!("{}/{}", folder, file);\n'
    path = {"type": "string", "description": prose}
    schema = {"type": "object", "properties": {"path": path, "glob": path}, "required": ["path"]}
    turns: list[object] = [{"role": "user", "content": "Mend the build."}]
    for number in range(40):
        use = {"type": "tool_use", "id": f"call_{number}", "name": "tool_0", "input": {"path": "a"}}
        result = {"type": "tool_result", "tool_use_id": use["id"], "content": code * 73}
        turns.append({"role": "assistant", "content": [{"type": "text", "text": prose}, use]})
        turns.append({"role": "user", "content": [result]})
    tools = [
        {"name": f"tool_{number}", "description": prose * 18, "input_schema": schema}
        for number in range(20)
    ]
    system = prose * 200
    return {
        "model": "small",
        "max_tokens": 100,
        "system": system,
        "tools": tools,
        "messages": turns,
    }
