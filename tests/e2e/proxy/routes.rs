//! From a request to a pool.

use crate::support::*;

/// With a pool for each of `a` and `b`, under its name.
async fn routed(routes: Value) -> Rig {
    let pools = json!({ "a": { "upstreams": ["a"] }, "b": { "upstreams": ["b"] } });
    Rig::start(json!({ "pools": pools, "routes": routes })).await
}

#[tokio::test]
async fn the_first_glob_that_matches_the_model_wins() {
    let rig = routed(json!([
        { "model": "gpt-*-mini", "pool": "b" },
        { "model": "gpt-*", "pool": "a" },
        { "model": "*llama*", "pool": "b" },
    ]))
    .await;
    for (model, pool) in
        [("gpt-5-mini", "b"), ("gpt-5", "a"), ("gpt-llama", "a"), ("org/llama3:8b", "b")]
    {
        assert_eq!(rig.alice.chat().with("model", model).answerer().await, pool, "{model}");
    }
    assert_has(
        rig.alice.chat().with("model", "my-gpt-5").await.model_error(404, "no_route"),
        "my-gpt-5",
    );
}

#[tokio::test]
async fn a_path_prefix_leads_to_a_pool_and_to_its_servers_own_paths() {
    let rig = routed(json!([
        { "path": "/laptop", "strip": true, "pool": "b" },
        { "path": "/v1/embeddings", "pool": "b" },
        { "path": "/api", "pool": "a" },
        { "model": "*", "pool": "a" },
    ]))
    .await;
    assert_eq!(rig.alice.ask_at(Api::Chat, "/laptop/v1/chat/completions").answerer().await, "b");
    assert_eq!(rig.b.last().target(), "/v1/chat/completions");
    assert_eq!(rig.alice.ask(Api::Embeddings).answerer().await, "b");
    assert_eq!(rig.answerers(1).await, "a");

    rig.a.set_page("/api/tags", 200, "a's tags");
    rig.b.set_page("/api/tags", 200, "b's tags");
    assert_eq!(rig.alice.get("/api/tags").await.ok(), "a's tags");
    assert_eq!(rig.alice.get("/laptop/api/tags?all=1").await.ok(), "b's tags");
    assert_eq!(rig.b.visits("/api/tags")[0].target(), "/api/tags?all=1");

    let stranger = Caller { token: "sgl_wrong".into(), ..rig.alice.clone() };
    stranger.get("/api/tags").await.expect(401);
    for path in ["/laptops/api/tags", "/v1/files"] {
        assert_eq!(rig.alice.get(path).await.header("x-sigil-upstream"), None, "{path}");
        rig.alice.get(path).await.expect(404);
    }
}

#[tokio::test]
async fn a_stream_of_lines_on_a_servers_own_path_is_not_held_back() {
    let rig = routed(json!([{ "path": "/api", "pool": "a" }])).await;
    let (sent, call) = rig.reach_a(rig.alice.ask_at(Api::Chat, "/api/chat")).await;
    let feed = call.accept_as(("content-type", "application/x-ndjson"));
    feed.raw("{\"done\":false}\n");
    let mut response = sent.events().await.response;
    assert_eq!(
        soon("the first line", response.chunk()).await.unwrap().unwrap(),
        "{\"done\":false}\n"
    );
    feed.raw("{\"done\":true}\n");
    drop(feed);
    assert_eq!(Reply::read(response).await.ok(), "{\"done\":true}\n");
}

#[tokio::test]
async fn a_script_names_a_pool_takes_its_routes_pool_or_passes() {
    let script = "async function route(request) {
        if (request.headers['x-team'] === 'b') return 'b';
        return request.agent === 'bob' || (request.model === 'null' ? null : false);
    }";
    let rig =
        routed(json!([{ "script": script, "pool": "a" }, { "model": "null", "pool": "b" }])).await;
    let bob = rig.world.agent("bob").await;
    assert_eq!(bob.chat().header("x-team", "b").answerer().await, "b");
    assert_eq!(bob.chat().answerer().await, "a");
    assert_eq!(rig.alice.chat().with("model", "null").answerer().await, "b");
    rig.alice.chat().await.model_error(404, "no_route");

    let typed = "function route(): string { return 'b' }";
    rig.world.set("routes", json!([{ "script": typed }])).await;
    assert_eq!(rig.answerers(1).await, "b");
}

#[tokio::test]
async fn a_script_sees_the_facts_of_the_call_and_no_credential() {
    let script = "function route({ method, path, agent, model, stream, api, bytes, headers }) {
        const secret = ['authorization', 'x-api-key', 'cookie'].some((name) => name in headers);
        throw new Error([method, path, agent, model, stream, api, bytes, secret].join(' '));
    }";
    let rig = routed(json!([{ "script": script }])).await;
    let ask = rig.alice.ask(Api::Messages).streamed();
    let reply = ask.header("x-api-key", &rig.alice.token).header("cookie", "a=b").await;
    let bytes = Api::Messages.request().to_string().len() + r#","stream":true"#.len();
    let facts = format!("POST /v1/messages alice m true anthropic {bytes} false");
    assert_has(reply.model_error(500, "route_failed"), &facts);
}

#[tokio::test]
async fn a_script_that_goes_wrong_fails_its_own_call_and_no_other() {
    let script = "function route({ model }) { while (model === 'spin'); return model }";
    let rig = routed(json!([{ "script": script }])).await;
    rig.world.set("local.cpu_time", json!("200ms")).await;
    let ask = |model: &str| rig.alice.chat().with("model", model);
    assert_has(ask("absent").await.model_error(500, "route_failed"), "absent");
    ask("spin").await.model_error(500, "route_failed");
    rig.world.set("local.cpu_time", json!("1m")).await;
    assert_eq!(ask("a").answerer().await, "a");
}

#[tokio::test]
async fn a_path_cannot_climb_out_of_its_prefix() {
    let rig = routed(json!([{ "path": "/api/tags", "pool": "a" }])).await;
    // The client would resolve plain dots before sending them.
    for path in ["/api/tags/..%2fdelete", "/api/tags/%2e%2e%5cdelete", "/api/tags/..;/delete"] {
        rig.alice.post(path, json!({})).await.refused(400, "invalid_request");
    }
    assert!(rig.a.calls().is_empty());
}

#[tokio::test]
async fn a_call_that_changes_a_server_is_neither_renamed_nor_sent_to_a_second_one() {
    let routes = json!([{ "path": "/api", "pool": "chat" }]);
    let rig = Rig::start(json!({ "upstreams.a.model": "theirs", "routes": routes })).await;
    for status in [404, 500] {
        rig.a.fails_with(status);
        rig.alice
            .send(Method::DELETE, "/api/delete", json!({ "model": "old" }))
            .await
            .expect(status);
        rig.alice.post("/api/pull", json!({ "model": "old" })).await.expect(status);
    }
    assert!(rig.a.calls().iter().all(|call| call.json()["model"] == "old"));
    assert!(rig.b.calls().is_empty());

    assert_eq!(rig.alice.post("/api/chat", json!({ "model": "old" })).await.answerer(), "b");
    assert_eq!(rig.a.last().json()["model"], "theirs");
    rig.alice.post("/api/embed", json!({ "model": "old" })).await.expect(500);
}
