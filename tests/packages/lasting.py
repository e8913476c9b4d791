"""The tools that outlast a conversation, as a model would write them. They run by the real clock."""

import hashlib
import hmac
import json
import time
import urllib.request
from typing import Any

from load import Line
from mcp_agent import SECRET
from wanted import Desk, Site, tool

PATIENCE_SECONDS = 75


def notification(desk: Desk, name: str) -> Any:
    """Waits for the first that this capability sends."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        items = desk.agent.owner().send("GET", "/_api/inbox").json()["items"]
        if sent := [item for item in items if item["capability"].endswith(f"--{name}")]:
            return sent[-1]
        time.sleep(0.5)
    raise AssertionError(desk.agent.use("logs", capability=name))


@tool
def feed_digest(desk: Desk) -> None:
    code = """import Parser from 'rss-parser';
export default {
  async scheduled(event, env, ctx) {
    const response = await fetch('http://SITE/feed.xml');
    const feed = await new Parser().parseString(await response.text());
    const body = feed.items.slice(0, 10).map((item) => `- ${item.title}`).join('\\n');
    ctx.waitUntil(env.NOTIFY.send({ title: `Today in ${feed.title}`, body }));
  },
};""".replace("SITE", desk.site)
    soon = time.localtime(time.time() + 65)
    desk.agent.deploy(
        "feed-digest",
        None,
        code=code,
        bindings=["NOTIFY"],
        hosts=[desk.site],
        schedule={"cron": f"{soon.tm_min} {soon.tm_hour} * * *"},
    )
    sent = notification(desk, "feed-digest")
    assert (sent["title"], sent["body"]) == ("Today in Town", "- Rain\n- Fair"), sent


@tool
def page_watcher(desk: Desk) -> None:
    code = """const { createHash } = require('node:crypto');
const html = await (await fetch(input.url)).text();
const hash = createHash('sha256').update(html).digest('hex');
const previous = await env.PAGES.get(input.url);
await env.PAGES.put(input.url, hash);
const changed = previous !== null && previous !== hash;
if (changed) await env.NOTIFY.send({ title: 'Page changed', body: input.url });
return { changed };"""
    url = f"http://{desk.site}/price"
    desk.agent.deploy(
        "page-watcher",
        code,
        schema={"type": "object", "properties": {"url": {"type": "string"}}, "required": ["url"]},
        bindings=["KV:PAGES", "NOTIFY"],
        hosts=[desk.site],
        schedule={"cron": "* * * * *", "input": {"url": url}},
    )
    assert desk.agent.invoke("page-watcher", url=url) == '{"changed":false}'
    Site.price += 1
    assert notification(desk, "page-watcher")["body"] == url
    told = desk.agent.use("logs", capability="page-watcher")
    assert "Its schedule: Every minute" in told[1]["text"], told


@tool
def webhook_receiver(desk: Desk) -> None:
    code = """import { createHmac, timingSafeEqual } from 'node:crypto';
export default {
  async fetch(request, env) {
    const body = await request.text();
    const expected = 'sha256=' + createHmac('sha256', env.HOOK_SECRET).update(body).digest('hex');
    const given = request.headers.get('x-hub-signature-256') ?? '';
    if (given.length !== expected.length
        || !timingSafeEqual(Buffer.from(given), Buffer.from(expected))) {
      return new Response('Bad signature', { status: 401 });
    }
    await env.NOTIFY.send({ title: 'New push', body: JSON.parse(body).ref });
    return new Response(null, { status: 204 });
  },
};"""
    name = "webhook-receiver"
    desk.agent.deploy(name, None, code=code, bindings=["SECRET:HOOK_SECRET", "NOTIFY"])
    found = json.loads(desk.agent.use("inspect", capability=name)[0]["text"].split("\n")[0])
    # The owner's part, which is what `sigil hook` does.
    hook = desk.agent.owner().send("POST", "/_api/hooks", {"capability": found["capability"]})
    body = b'{ "ref": "refs/heads/main" }'
    signature = "sha256=" + hmac.new(SECRET.encode(), body, hashlib.sha256).hexdigest()
    headers = {"Host": "abc.tunnel.example", "X-Hub-Signature-256": signature}
    request = urllib.request.Request(hook.json()["url"], body, headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        assert response.status == 204
    assert notification(desk, name)["body"] == "refs/heads/main"


@tool
def share_a_tool(desk: Desk) -> None:
    desk.agent.deploy("shout", "return input.text.toUpperCase()")
    token = desk.agent.owner().send("POST", "/_api/agents", {"name": "second"}).json()["token"]
    second = Line(desk.agent.server.port, token)
    desk.agent.use("deploy", name="shout", public=True)
    found = second.send("GET", "/_api/query?q=shout").json()["items"][0]["capability"]
    assert second.send("POST", f"/run/{found}", {"text": "hi"}).body == b"HI"
