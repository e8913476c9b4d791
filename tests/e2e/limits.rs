//! A capability's own `cpu_time` and `memory_mb`.

use crate::support::*;

#[tokio::test]
async fn a_deploy_may_ask_for_more_memory_up_to_the_owners_ceiling_and_the_error_says_so() {
    let world = World::start("local: { memory_mb: 16, max_memory_mb: 64 }").await;
    let alice = world.agent("alice").await;
    let request = |memory_mb: Value| json!({ "name": "big", "memory_mb": memory_mb, "execute": "return new Uint8Array(32 << 20).fill(1).length" });
    alice.deploy(request(Value::Null)).await.expect(201);
    assert_has(alice.call("big").await.refused(500, "memory_limit"), "`memory_mb` of up to 64");
    assert_has(
        alice.deploy(request(65.into())).await.refused(400, "invalid_request"),
        "local.max_memory_mb",
    );
    alice.deploy(request(64.into())).await.expect(201);
    assert_eq!(alice.call("big").await.ok(), (32 << 20).to_string());
    assert_eq!(alice.inspect("big").await.json["memory_mb"], 64);

    world.set("local.max_memory_mb", 20.into()).await;
    assert_has(
        alice.call("big").await.refused(500, "memory_limit"),
        "more than 20 MB of memory. Hold less at once, or have the owner raise local.max_memory_mb",
    );
}

#[tokio::test]
async fn a_call_is_stopped_at_the_cpu_time_that_its_deploy_asked_for() {
    let world = World::start("local: { cpu_time: 200ms, max_cpu_time: 500ms }").await;
    let request =
        |cpu_time: Value| json!({ "name": "spin", "cpu_time": cpu_time, "execute": "for (;;) {}" });
    for (asked, told) in [
        (
            Value::Null,
            "200ms of CPU time. Look for an endless loop, or deploy it with a `cpu_time` of up to 0.5",
        ),
        (json!(0.3), "300ms of CPU time"),
        (
            json!("500ms"),
            "500ms of CPU time. Look for an endless loop, or have the owner raise local.max_cpu_time",
        ),
    ] {
        world.owner.deploy(request(asked)).await.expect(201);
        assert_has(world.owner.call("spin").await.refused(500, "cpu_limit"), told);
    }
    assert_has(
        world.owner.deploy(request(1.into())).await.refused(400, "invalid_request"),
        "local.max_cpu_time",
    );
}
