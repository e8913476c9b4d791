use futures_util::future::join_all;

use crate::support::*;

/// A capability that returns its name, followed by what its dependencies return.
fn link(name: &str, requires: &[&str]) -> Value {
    let execute = format!(
        "return ['{name}', ...await Promise.all(Object.values(deps).map((call) => call()))].join(' ')"
    );
    json!({ "name": name, "requires": requires, "execute": execute })
}

#[tokio::test]
async fn a_chain_of_dependencies_works_with_one_slot() {
    let world = World::start("local: { slots: 1 }").await;
    for request in [link("d", &[]), link("c", &["d"]), link("b", &["d"]), link("a", &["b", "c"])] {
        world.owner.deploy(request).await.expect(201);
    }
    let evictions = world.paging("eviction").await;
    assert_eq!(world.owner.call("a").await.ok(), "a b d c d");
    assert_eq!(world.paging("eviction").await, evictions);
}

#[tokio::test]
async fn dependency_calls_work_with_every_slot_held_by_a_parent() {
    let (world, mock) = (World::start("local: { slots: 3 }").await, Mock::start().await);
    world.owner.define("shared", "return 'shared'").await;
    let parents = ["a", "b", "c"];
    for name in parents {
        let execute = format!("await fetch('{}'); return deps.shared()", mock.url("/gate/all"));
        world.owner.deploy(json!({ "name": name, "requires": ["shared"], "hosts": [mock.host], "execute": execute })).await.expect(201);
    }
    let calls = parents.map(|name| world.owner.start_call(name));
    mock.until_asked("/gate/all", 3).await;
    mock.open("all");
    for reply in join_all(calls).await {
        assert_eq!(reply.unwrap().ok(), "shared");
    }
}

#[tokio::test]
async fn a_dependency_gives_what_it_returns_and_throws_what_goes_wrong() {
    let world = World::start("").await;
    let owner = &world.owner;
    let schema = json!({ "required": ["value"] });
    owner
        .deploy(json!({ "name": "same", "schema": schema, "execute": "return input.value" }))
        .await
        .expect(201);
    let module = handler(
        "const { status } = await request.json(); return Response.json({ status }, { status })",
    );
    owner.deploy(json!({ "name": "module", "code": module })).await.expect(201);
    let parent = handler(
        "const { same, module } = env.deps;
         const calls = [same({ value: '1' }), same({ value: 1 }), same({ value: [null] }), module({ status: 200 }), same({}), module({ status: 404 })];
         return Response.json(await Promise.all(calls.map((call) => call.catch((error) => error.message))))",
    );
    owner
        .deploy(json!({ "name": "parent", "requires": ["same", "module"], "code": parent }))
        .await
        .expect(201);

    let results = owner.call("parent").await.expect(200);
    assert_eq!(
        results.as_array().unwrap()[..4],
        [json!("1"), json!(1), json!([null]), json!({ "status": 200 })]
    );
    assert!(results[4].as_str().unwrap().contains("`value`"), "{results}");
    assert!(results[5].as_str().unwrap().contains("owner--module answered 404"), "{results}");
}

#[tokio::test]
async fn missing_circular_and_too_deep_dependencies_are_refused_with_the_path() {
    let world = World::start("limits: { dependency_depth: 2 }").await;
    let owner = &world.owner;
    for request in [link("c", &[]), link("b", &["c"]), link("a", &["b"]), link("d", &[])] {
        owner.deploy(request).await.expect(201);
    }
    let cases = [
        (link("x", &["absent"]), "missing_dependency", "owner--x → owner--absent"),
        (link("x", &["x"]), "dependency_cycle", "owner--x → owner--x"),
        (link("c", &["a"]), "dependency_cycle", "owner--c → owner--a → owner--b → owner--c"),
        (
            link("x", &["b", "a"]),
            "dependency_too_deep",
            "owner--x → owner--a → owner--b → owner--c",
        ),
    ];
    for (request, code, path) in cases {
        let reply = owner.deploy(request).await;
        assert!(reply.refused(400, code).contains(path), "{}", reply.text);
    }
    // A chain can also grow at its far end, which only the call can notice.
    owner.deploy(link("c", &["d"])).await.expect(201);
    assert!(owner.call("a").await.refused(500, "capability_error").contains("dependency_depth"));
}

#[tokio::test]
async fn ones_own_dependency_follows_its_new_version_and_needs_force_to_be_removed() {
    let world = World::start("breaker: { consecutive_failures: 1 }").await;
    let owner = &world.owner;
    owner.define("child", "throw new Error('broken')").await;
    owner.deploy(link("parent", &["child"])).await.expect(201);
    owner.call("parent").await.expect(500);
    owner.define("child", "return 'mended'").await;
    assert_eq!(owner.call("parent").await.ok(), "parent mended");

    assert!(owner.act("remove", "child").await.refused(409, "in_use").contains("owner--parent"));
    owner
        .send(Method::DELETE, "/_api/remove", json!({ "capability": "child", "force": true }))
        .await
        .expect(200);
    assert!(owner.call("parent").await.refused(500, "capability_error").contains("owner--child"));
}

#[tokio::test]
async fn anothers_dependency_is_pinned_and_never_blocks_its_removal() {
    let world = World::start("history: { versions: 2, trash: 0 }").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    let publish = async |text: &str| {
        alice
            .deploy(json!({ "name": "lib", "public": true, "execute": format!("return '{text}'") }))
            .await
            .expect(201)
    };
    publish("one").await;
    bob.deploy(link("user", &["alice--lib"])).await.expect(201);
    for text in ["two", "three", "four"] {
        publish(text).await;
    }
    assert_eq!(bob.call("user").await.ok(), "user one");
    bob.deploy(link("user", &["alice--lib"])).await.expect(201);
    assert_eq!(bob.call("user").await.ok(), "user four");

    alice.act("remove", "lib").await.expect(200);
    bob.call("user").await.refused(500, "capability_error");
}

#[tokio::test]
async fn a_dependency_that_passes_a_limit_leaves_its_parent_running() {
    let world = World::start("local: { cpu_time: 100ms }").await;
    world.owner.define("child", "while (input.spin); return 'fine'").await;
    let execute = "return [await deps.child({ spin: true }).catch((error) => error.message), await deps.child()]";
    world
        .owner
        .deploy(json!({ "name": "parent", "requires": ["child"], "execute": execute }))
        .await
        .expect(201);
    let results = world.owner.call("parent").await.expect(200);
    assert!(results[0].as_str().unwrap().contains("CPU time"), "{results}");
    assert_eq!(results[1], "fine");
}
