//! URLs that need no token, and the names by which the port answers.

use reqwest::RequestBuilder;

use crate::support::*;

const ECHO: &str = "return Response.json({ url: request.url, body: await request.text(), headers: Object.fromEntries(request.headers) })";

async fn hook(world: &World, name: &str) -> String {
    let made = world.owner.post("/_api/hooks", json!({ "capability": name })).await.expect(201);
    made["path"].as_str().unwrap().into()
}

/// As a webhook comes through a tunnel.
fn outside(world: &World, path: &str) -> RequestBuilder {
    world.owner.http.post(format!("{}{path}", world.owner.url)).header("host", "abc.tunnel.example")
}

#[tokio::test]
async fn a_webhook_arrives_as_it_was_sent_from_any_host_and_without_its_key() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    alice
        .deploy(json!({ "name": "in", "code": handler(ECHO), "cache": { "ttl": 60 } }))
        .await
        .expect(201);
    alice.post("/_api/hooks", json!({ "capability": "in" })).await.refused(403, "forbidden");
    let path = hook(&world, "alice--in").await;
    let world = world.restart().await;
    for token in ["Bearer the-senders-own-long-secret", "Bearer another-senders-long-secret"] {
        let request = outside(&world, &format!("{path}/push?n=1"))
            .header("authorization", token)
            .header("origin", "https://sender.example")
            .header("x-forwarded-uri", &path)
            .header("x-sigil-caller", "owner")
            .header("prefer", "respond-async");
        let reply = Reply::to(request.body("{ \"signed\":  1 }")).await;
        assert_has(reply.header("content-security-policy").unwrap(), "sandbox");
        assert!(!reply.text.contains("sgl_"));
        let seen = reply.expect(200);
        assert_eq!(
            json!([
                seen["url"],
                seen["body"],
                seen["headers"]["authorization"],
                seen["headers"]["x-sigil-caller"]
            ]),
            json!(["http://capability.localhost/push?n=1", "{ \"signed\":  1 }", token, "@hook"])
        );
    }
    let traffic = world.owner.get("/_api/traffic").await;
    assert_eq!(column(&traffic.json, "trigger"), ["hook", "hook"]);
    assert!(!traffic.text.contains("sgl_") && !world.has_on_disk(&path["/hook/".len()..]));
    for other in ["/run/alice--in", "/_api/status", "/_health", "/hook"] {
        Reply::to(outside(&world, other).bearer_auth(&world.owner.token))
            .await
            .refused(403, "foreign_host");
    }
}

#[tokio::test]
async fn it_ends_when_it_is_replaced_or_revoked_or_its_capability_or_agent_goes() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    let status = async |path: &str| Reply::to(outside(&world, path)).await.status;
    alice.define("in", "return 1").await;
    let first = hook(&world, "alice--in").await;
    alice.define("in", "return 2").await;
    assert_eq!(Reply::to(outside(&world, &first)).await.ok(), "2");
    owner
        .post("/_api/hooks", json!({ "capability": "alice--in" }))
        .await
        .refused(409, "already_exists");
    let second = owner
        .post("/_api/hooks", json!({ "capability": "alice--in", "rotate": true }))
        .await
        .expect(201);
    let second = second["path"].as_str().unwrap();
    assert_eq!(
        [status(&first).await, status(second).await, status("/hook/guess").await],
        [404, 200, 404]
    );
    owner.delete("/_api/hooks/alice--in").await.expect(200);
    assert_eq!(status(second).await, 404);

    let third = hook(&world, "alice--in").await;
    alice.act("remove", "in").await.expect(200);
    alice.post("/_api/restore", json!({ "capability": "in" })).await.expect(201);
    assert_eq!(status(&third).await, 404);
    let fourth = hook(&world, "alice--in").await;
    owner.post("/_api/agents/alice/revoke", json!({})).await.expect(200);
    assert_eq!(status(&fourth).await, 403);
}

#[tokio::test]
async fn a_stranger_learns_nothing_from_a_failure_and_shuts_only_the_hook() {
    let world = World::start("breaker: { consecutive_failures: 2 }").await;
    let owner = &world.owner;
    let execute = "if (input.bad) throw new Error('private detail'); return Response.redirect('http://capability.localhost/next')";
    owner
        .deploy(json!({ "name": "in", "execute": execute, "schema": { "type": "object" } }))
        .await
        .expect(201);
    let path = hook(&world, "in").await;
    let send = async |body: Value| Reply::to(outside(&world, &path).json(&body)).await;
    assert_eq!(send(json!({})).await.header("location"), Some(&*format!("{path}/next")));
    assert!(!send(json!([])).await.refused(400, "invalid_input").contains("object"));
    let listed = owner.get("/_api/traffic").await.json["total"].take();
    Reply::to(outside(&world, "/hook/guess")).await.refused(404, "not_found");
    assert_eq!(owner.get("/_api/traffic").await.json["total"], listed);
    for (status, code) in
        [(500, "capability_error"), (500, "capability_error"), (503, "breaker_open")]
    {
        let reply = send(json!({ "bad": true })).await;
        assert_eq!(
            reply.refused(status, code),
            "The hook could not answer. Its owner can see why under Traffic."
        );
    }
    assert_has(&owner.log("in").await, "private detail");
    assert_eq!(owner.call("in").await.status, 302);
    owner
        .post("/_api/breakers/reset", json!({ "target": "in", "caller": "@hook" }))
        .await
        .expect(200);
    assert_eq!(send(json!({})).await.status, 302);
    owner
        .post("/_api/breakers/hold", json!({ "target": "in", "caller": "@hook" }))
        .await
        .expect(200);
    let world = world.restart().await;
    Reply::to(outside(&world, &path)).await.refused(503, "breaker_open");
}

#[tokio::test]
async fn a_route_of_the_owners_under_hook_still_answers() {
    let rig =
        Rig::start(json!({ "routes": [{ "path": "/hook", "strip": true, "pool": "chat" }] })).await;
    let chat = json!({ "model": "m", "messages": [] });
    assert_eq!(rig.alice.post("/hook/v1/chat/completions", chat).await.status, 200);
    rig.owner.define("in", "return 1").await;
    assert_eq!(Reply::to(outside(&rig.world, &hook(&rig.world, "in").await)).await.ok(), "1");
}

#[tokio::test]
async fn the_port_answers_to_allowed_hosts_and_still_wants_a_token_and_no_web_page() {
    let world = World::start("").await;
    let owner = &world.owner;
    let status = async |host: &str| {
        Reply::to(owner.request(Method::GET, "/_api/query").header("host", host)).await.status
    };
    for (host, expected) in [
        ("Host.Docker.Internal:7445", 200),
        ("laptop.lan", 403),
        ("host.docker.internal.evil.example", 403),
        ("a@host.docker.internal", 403),
    ] {
        assert_eq!(status(host).await, expected, "{host}");
    }
    world.set("allowed_hosts", json!(["laptop.lan"])).await;
    assert_eq!([status("laptop.lan:80").await, status("host.docker.internal").await], [200, 403]);
    let from_lan =
        || owner.http.get(format!("{}/_api/query", owner.url)).header("host", "laptop.lan");
    Reply::to(from_lan()).await.refused(401, "unauthorized");
    Reply::to(from_lan().header("origin", "http://evil.example"))
        .await
        .refused(403, "foreign_origin");
}
