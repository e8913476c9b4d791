//! Capabilities reach a pool through `MODEL:`.

use crate::support::*;

const FETCH: &str = "env.chat.fetch(input.url ?? '/v1/chat/completions', { method: 'POST', body: JSON.stringify({ model: 'm', stream: input.stream }) })";

/// Alice's public capability `ask`, which answers with the model's status and text.
async fn deploy_asker(rig: &Rig) -> Value {
    let execute =
        format!("const answer = await {FETCH}; return [answer.status, await answer.json()]");
    let request =
        json!({ "name": "ask", "public": true, "bindings": ["MODEL:chat"], "execute": execute });
    rig.alice.deploy(request).await.expect(202)
}

#[tokio::test]
async fn a_pool_needs_the_owners_grant_and_its_use_is_charged_to_the_author() {
    // No route leads to the pool, so only the binding can.
    let rig = Rig::start(json!({ "routes": null, "upstreams.b.key": "secret:KEY" })).await;
    rig.owner.set_secret("KEY", "sk-hush").await.expect(200);
    let waiting = deploy_asker(&rig).await;
    let need = rig.owner.get("/_api/grants").await.json["requests"][0]["needs"][0].take();
    assert_eq!(need["grant"], "MODEL:chat");
    rig.alice.call("ask").await.refused(403, "grant_missing");
    rig.owner.approve(&waiting, json!({})).await.expect(200);

    rig.a.fails_with(500);
    let bob = rig.world.agent("bob").await;
    let elsewhere = format!("{}/v1/chat/completions", rig.c.url);
    for input in [json!({}), json!({ "url": elsewhere })] {
        let answer = bob.post("/run/alice--ask", input).await.expect(200);
        assert_eq!(answer, json!([200, Api::Chat.whole("from b")]));
        assert_eq!(rig.b.last().header("authorization"), Some("Bearer sk-hush"));
    }
    assert!(rig.c.calls().is_empty());
    assert_eq!(column(&rig.owner.get("/_api/usage").await.json, "agent"), ["alice"]);

    let revocation = json!({ "capability": "alice--ask", "grant": "MODEL:chat" });
    rig.owner.post("/_api/grants/revoke", revocation).await.expect(200);
    rig.alice.call("ask").await.refused(403, "grant_missing");
}

#[tokio::test]
async fn our_refusals_reach_the_code_as_responses() {
    let rig = Rig::start(json!({ "agents.daily_tokens": 1 })).await;
    rig.owner.approve(&deploy_asker(&rig).await, json!({})).await.expect(200);
    let outcome = async |input: Value| {
        let answer = rig.alice.post("/run/ask", input).await.expect(200);
        json!([answer[0], answer[1]["code"]])
    };
    // The grant is for models, and not for whatever else their server does with our key.
    assert_eq!(outcome(json!({ "url": "/api/delete" })).await[0], 404);
    assert!(rig.a.calls().is_empty());
    assert_eq!(outcome(json!({})).await, json!([200, null]));
    assert_eq!(outcome(json!({})).await, json!([429, "quota_exceeded"]));

    rig.world.set("agents.daily_tokens", json!(0)).await;
    rig.owner.delete("/_api/pools/chat").await.expect(200);
    assert_eq!(outcome(json!({})).await, json!([404, "no_route"]));
}

#[tokio::test]
async fn a_capability_can_pass_a_models_stream_on_and_its_callers_hang_up_goes_all_the_way() {
    let rig = Rig::start(json!({})).await;
    let code = handler(&format!("const input = {{ stream: true }}; return {FETCH}"));
    rig.owner
        .deploy(json!({ "name": "relay", "bindings": ["MODEL:chat"], "code": code }))
        .await
        .expect(201);
    let (mut events, mut feed) = rig.stream_from_a(rig.owner.ask_at(Api::Chat, "/run/relay")).await;
    feed.text("second");
    assert_eq!(events.next().await.unwrap(), Api::Chat.text("second"));
    drop(events);
    feed.cancelled().await;
}

#[tokio::test]
async fn a_dummy_key_takes_only_credentials_with_it() {
    let rig = Rig::start(json!({})).await;
    let execute = "const headers = { authorization: 'Bearer x', 'x-own-key': 'x', 'x-note': 'example', 'x-axis': 'x' };
        const init = { method: 'POST', headers, body: JSON.stringify({ model: 'm' }) };
        return (await env.chat.fetch('/v1/chat/completions?key=x&next=max', init)).status";
    let asker = json!({ "name": "ask", "bindings": ["MODEL:chat"], "execute": execute });
    rig.owner.deploy(asker).await.expect(201);
    assert_eq!(rig.owner.call("ask").await.expect(200), 200);
    let seen = rig.a.last();
    let headers = ["authorization", "x-own-key", "x-note", "x-axis"].map(|name| seen.header(name));
    assert_eq!(headers, [None, None, Some("example"), Some("x")]);
    assert_eq!(seen.uri.query(), Some("next=max"));
}
