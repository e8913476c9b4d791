//! Tokens, and keeping web pages out.

use std::collections::BTreeSet;

use crate::support::*;

/// Each operation of the OpenAPI document, as its method, a path that leads to it, and its tag.
fn operations() -> Vec<(Method, String, String)> {
    let document = sigil_runtime::openapi();
    let mut operations = Vec::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let tag = operation["tags"][0].as_str().unwrap().to_owned();
            operations.push((
                method.to_uppercase().parse().unwrap(),
                path.replace(['{', '}'], ""),
                tag,
            ));
        }
    }
    assert!(operations.len() > 40);
    operations
}

#[tokio::test]
async fn every_route_but_health_needs_a_token_and_the_owners_routes_the_owners() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    for (method, path, tag) in operations().into_iter().filter(|(_, path, _)| path != "/_health") {
        let bare =
            Reply::to(alice.http.request(method.clone(), format!("{}{path}", alice.url))).await;
        bare.refused(401, "unauthorized");
        assert!(bare.header("x-request-id").is_some());
        let impostor = Caller { token: "sgl_wrong".into(), ..alice.clone() };
        impostor.send(method.clone(), &path, json!({})).await.refused(401, "unauthorized");
        if tag == "owner" {
            alice.send(method, &path, json!({})).await.refused(403, "forbidden");
        }
    }
    Reply::to(alice.http.get(format!("{}/_health", alice.url))).await.expect(200);
}

/// The tags come from the same lists as the guards, so a route in the wrong list would pass above.
#[test]
fn agents_have_these_routes_and_no_others() {
    let allowed = "/_api/batch /_api/calls/request_id /_api/deploy /_api/evict /_api/grants \
        /_api/inspect/name /_api/logs/name /_api/openapi.json /_api/query /_api/remove /_api/restore \
        /_api/resumable /_api/resumable/request_id /_api/runs/name /_api/schedules /_api/sign-in \
        /_api/trash /_api/usage /_api/usage/caps /_api/versions/name /_api/warm \
        /_health /_status/name /_ws /mcp /metrics /run/name";
    let others = operations().into_iter().filter(|(.., tag)| tag != "owner");
    let found: BTreeSet<_> = others.map(|it| it.1).filter(|it| !it.starts_with("/v1")).collect();
    assert_eq!(found, allowed.split(' ').map(String::from).collect());
}

#[tokio::test]
async fn a_web_page_is_refused_on_every_route_even_with_a_token() {
    let world = World::start("").await;
    let others =
        ["/_console/", "/nowhere"].map(|path| (Method::GET, path.to_owned(), String::new()));
    for (method, path, _) in operations().into_iter().chain(others) {
        let cases = [
            ("origin", "https://evil.example", "foreign_origin"),
            ("origin", "null", "foreign_origin"),
            ("origin", "http://127.0.0.1:1", "foreign_origin"),
            ("sec-fetch-site", "cross-site", "foreign_origin"),
            ("host", "evil.example", "foreign_host"),
            ("host", "localhost.evil.example", "foreign_host"),
        ];
        for (header, value, code) in cases {
            Reply::to(world.owner.request(method.clone(), &path).header(header, value))
                .await
                .refused(403, code);
        }
    }
    for (header, value) in
        [("origin", world.owner.url.as_str()), ("host", "localhost:9"), ("host", "[::1]:7445")]
    {
        Reply::to(world.owner.request(Method::GET, "/_api/status").header(header, value))
            .await
            .expect(200);
    }
}

#[tokio::test]
async fn a_token_can_be_limited_rotated_and_revoked() {
    let world = World::start("").await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    alice.define("tool", "return 1").await;

    owner
        .send(Method::PATCH, "/_api/agents/alice", json!({ "invoke_only": true }))
        .await
        .expect(200);
    alice.call("tool").await.ok();
    alice.inspect("tool").await.expect(200);
    alice.deploy(json!({ "execute": "return 2" })).await.refused(403, "forbidden");
    for route in ["remove", "evict", "warm", "restore"] {
        alice.act(route, "tool").await.refused(403, "forbidden");
    }

    let rotated = owner.post("/_api/agents/alice/rotate", json!({})).await.expect(200);
    alice.call("tool").await.refused(401, "unauthorized");
    let alice = Caller { token: rotated["token"].as_str().unwrap().into(), ..alice };
    alice.call("tool").await.ok();

    owner.post("/_api/agents/alice/revoke", json!({})).await.expect(200);
    let world = world.restart().await;
    Caller::new(&world.owner.url, &alice.token).call("tool").await.refused(401, "unauthorized");
    world.owner.call("alice--tool").await.ok();
}

#[tokio::test]
async fn agents_are_limited_in_number_and_in_name() {
    let world = World::start("agents: { max_agents: 1 }").await;
    let add = async |name: &str| world.owner.post("/_api/agents", json!({ "name": name })).await;
    world.agent("alice").await.define("tool", "return 1").await;
    add("alice").await.refused(409, "already_exists");
    add("owner").await.refused(400, "invalid_name");
    add("Alice B").await.refused(400, "invalid_name");
    assert!(add("bob").await.refused(429, "quota_exceeded").contains("max_agents"));
    world
        .owner
        .deploy(json!({ "agent": "bob", "execute": "return 1" }))
        .await
        .refused(404, "not_found");

    world.owner.send(Method::DELETE, "/_api/agents/alice", json!({})).await.refused(409, "in_use");
    world.owner.send(Method::DELETE, "/_api/agents/alice?force=true", json!({})).await.expect(200);
    let namesake = world.agent("alice").await;
    namesake.act("restore", "tool").await.refused(404, "not_found");
    assert_eq!(namesake.define("tool", "return 2").await["version"], 1);
}

#[tokio::test]
async fn a_sign_in_link_works_once_and_soon() {
    let world = World::start("").await;
    let holder = |token: &str| Caller { token: token.into(), ..world.owner.clone() };
    let code = || holder(world.app.sign_in_link().unwrap().split_once("#code=").unwrap().1);

    let (fresh, stale) = (code(), code());
    fresh.get("/_api/status").await.refused(401, "unauthorized");
    let browser =
        holder(fresh.post("/_api/sign-in", json!({})).await.expect(200)["token"].as_str().unwrap());
    fresh.post("/_api/sign-in", json!({})).await.refused(401, "unauthorized");

    world.pass(seconds(300));
    stale.post("/_api/sign-in", json!({})).await.refused(401, "unauthorized");
    browser.get("/_api/status").await.expect(200);
    world.pass(seconds(86_400));
    browser.get("/_api/status").await.refused(401, "unauthorized");
}
