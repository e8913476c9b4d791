use super::*;
use crate::process::is_on_disk;

const RECORDING: &str = "traffic: { record_bodies: true, body_kb: 1 }";

async fn with_mirror(settings: &str) -> World {
    let world = World::start(settings).await;
    let mirror = handler("return new Response(await request.arrayBuffer())");
    world.owner.deploy(json!({ "name": "mirror", "code": mirror })).await.expect(201);
    world
}

/// What is recorded of a body, which is the same in both directions.
async fn recorded(owner: &Caller, body: impl Into<Vec<u8>>) -> Value {
    let body = body.into();
    let sent = owner.request(Method::POST, "/run/mirror").body(body.clone()).send().await.unwrap();
    assert_eq!(sent.bytes().await.unwrap(), body);
    let call = latest(owner, "").await;
    assert_eq!(call["request_body"], call["response_body"]);
    call["request_body"].clone()
}

#[tokio::test]
async fn bodies_are_recorded_only_while_that_is_on_and_never_reach_the_disk() {
    let world = with_mirror("").await;
    let owner = &world.owner;
    assert_eq!(recorded(owner, "a private word").await, Value::Null);

    world.set("traffic.record_bodies", json!(true)).await;
    let whole = json!({ "text": "a private word", "truncated": false });
    assert_eq!(recorded(owner, "a private word").await, whole);
    let id = latest(owner, "").await["request_id"].take();
    assert!(
        !owner.get(&format!("/_api/calls/{}", id.as_str().unwrap())).await.ok().contains("private")
    );
    let long = recorded(owner, "€".repeat(100_000)).await;
    assert_eq!(long, json!({ "text": "€".repeat(4096 / 3), "truncated": true }));
    assert_eq!(recorded(owner, [0xff, 0, 1]).await, json!({ "truncated": false }));

    world.set("traffic.record_bodies", json!(false)).await;
    world.set("traffic.record_bodies", json!(true)).await;
    assert_eq!(latest(owner, "").await.get("request_body"), None);
    let world = world.restart().await;
    assert!(!is_on_disk(world.home.path(), "a private word"));
}

#[tokio::test]
async fn secrets_and_whatever_looks_like_a_credential_are_masked() {
    let world = with_mirror(RECORDING).await;
    let owner = &world.owner;
    owner.set_secret("KEY", "open \"sesame\"").await.expect(200);
    for (sent, kept) in [
        (r#"say open "sesame" twice"#, "say [secret KEY] twice"),
        (r#"{"say":"open \"sesame\""}"#, r#"{"say":"[secret KEY]"}"#),
        (&format!("mine is {}!", owner.token), "mine is [hidden]!"),
        (
            r#"{"text":"line\nsk-abc123 and a task-list"}"#,
            r#"{"text":"line\n[hidden] and a task-list"}"#,
        ),
        (r#"{"apiKey": "a \" b", "max_tokens": 5}"#, r#"{"apiKey": "[hidden]", "max_tokens": 5}"#),
        (r#"{"args":"{\"password\":\"x y\"}"}"#, r#"{"args":"{\"password\":\"[hidden]\"}"}"#),
        ("user=é&client_secret=abc&n=1", "user=é&client_secret=[hidden]&n=1"),
        (
            "Authorization: Basic abc\nuse Bearer def now",
            "Authorization: [hidden]\nuse Bearer [hidden] now",
        ),
        (r#"{"password":"cut short"#, r#"{"password":"[hidden]"#),
    ] {
        assert_eq!(recorded(owner, sent).await["text"], kept);
    }
    let cut = recorded(owner, format!("{}open \"sesame\"", "-".repeat(1014))).await;
    assert_eq!(cut, json!({ "text": "-".repeat(1014), "truncated": true }));
}

#[tokio::test]
async fn a_model_stream_is_recorded_without_the_key_that_its_upstream_quotes() {
    let settings = json!({ "traffic.record_bodies": true, "upstreams.a.key": "secret:A_KEY" });
    let rig = Rig::start(settings).await;
    rig.owner.set_secret("A_KEY", "plain-hush").await.expect(200);
    rig.a.always(|call| call.answer("your key is plain-hush"));
    assert_has(&rig.alice.chat().with("user", "asker").streamed().await.ok(), "plain-hush");
    let call = latest(&rig.owner, "").await;
    assert_has(call["request_body"]["text"].as_str().unwrap(), "asker");
    assert_has(call["response_body"]["text"].as_str().unwrap(), "[secret A_KEY]");
    assert!(!call.to_string().contains("plain-hush"));
}

#[tokio::test]
async fn a_webhook_from_the_environment_is_masked() {
    // A test cannot set a variable of its own process, so one that is always there stands in.
    let settings = "traffic: { record_bodies: true, body_kb: 16 }\nalerts: { webhook: 'env:PATH' }";
    let world = with_mirror(settings).await;
    let sent = format!("post to {}", std::env::var("PATH").unwrap());
    assert_eq!(recorded(&world.owner, sent).await["text"], "post to [secret PATH]");
}
