use super::*;

async fn burst(caller: &Caller, capability: &str, count: usize) {
    let calls = vec![json!({ "capability": capability }); count];
    caller.post("/_api/batch", json!({ "calls": calls })).await.expect(200);
}

#[tokio::test]
async fn a_failure_outlasts_good_calls_and_the_refusals_of_the_breaker_that_it_opened() {
    let world = World::start("traffic: { calls: 10 }\nbreaker: { consecutive_failures: 1 }").await;
    let owner = &world.owner;
    owner.define("moody", MOODY).await;
    owner.define("good", "return 1").await;
    owner.call("moody?fail=1").await.expect(500);
    burst(owner, "moody", 50).await;
    burst(owner, "good", 100).await;

    assert_eq!(calls(owner, "").await["total"], 21);
    assert_has(
        latest(owner, "failures=true&target=owner--moody&q=500").await["error"].as_str().unwrap(),
        "boom",
    );
    assert_eq!(owner.get("/_api/status").await.json["totals"]["calls"], 151);
}

#[tokio::test]
async fn a_stream_that_breaks_after_it_was_pushed_out_comes_back_as_a_failure() {
    let (world, mock) = (World::start("traffic: { calls: 10 }").await, Mock::start().await);
    let owner = &world.owner;
    let stream = format!(
        "return new Response(new ReadableStream({{
            start: (out) => out.enqueue(new TextEncoder().encode('first')),
            pull: async () => {{ await fetch('{}'); throw new Error('torn') }},
        }}))",
        mock.url("/gate/g")
    );
    let drip = json!({ "name": "drip", "hosts": [mock.host], "code": handler(&stream) });
    owner.deploy(drip).await.expect(201);
    owner.define("good", "return 1").await;
    let response = owner.request(Method::GET, "/run/drip").send().await.unwrap();
    assert_eq!(latest(owner, "").await["outcome"], "ok");
    burst(owner, "good", 20).await;
    assert_eq!(calls(owner, "target=owner--drip").await["total"], 0);

    mock.open("g");
    assert!(response.text().await.is_err());
    let call = latest(owner, "failures=true").await;
    assert_eq!(json!([call["status"], call["outcome"]]), json!([200, "failed"]));
    assert_has(call["error"].as_str().unwrap(), "torn");
    let total = owner.get("/_api/traffic/series").await.expect(200)["total"].take();
    assert_eq!([&total["calls"], &total["failed"]], [21, 1]);
}

#[tokio::test]
async fn only_the_beginning_of_a_long_method_or_path_is_kept() {
    let world = World::start("").await;
    let stranger = Caller { token: "sgl_wrong".into(), ..world.owner.clone() };
    let (method, path) = ("M".repeat(10_000), format!("/run/tool/{}", "p".repeat(10_000)));
    Reply::to(stranger.request(method.parse().unwrap(), &path)).await.expect(401);
    let call = latest(&world.owner, "").await;
    assert_eq!(call["method"], method[..32]);
    assert_eq!(call["path"], format!("{}…", &path[..200]));
}
