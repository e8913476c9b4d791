//! No road leads from one agent to another's private capability, KV data or secret.

use crate::support::*;

async fn two_agents() -> (World, Caller, Caller) {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    (world, alice, bob)
}

/// All that `caller` can learn of a name, by every route that takes one.
async fn probe(caller: &Caller, name: &str) -> Vec<(u16, String)> {
    let mut replies = vec![caller.call(name).await, caller.call(&format!("{name}/path")).await];
    for route in [
        "inspect/NAME",
        "inspect/NAME?version=1",
        "versions/NAME",
        "logs/NAME",
        "query",
        "query?q=vault",
        "trash",
        "grants",
    ] {
        replies.push(caller.get(&format!("/_api/{}", route.replace("NAME", name))).await);
    }
    for route in ["evict", "warm", "restore", "remove"] {
        replies.push(caller.act(route, name).await);
    }
    replies.push(caller.post("/_api/restore", json!({ "capability": name, "version": 1 })).await);
    replies.push(
        caller.deploy(json!({ "name": "thief", "requires": [name], "execute": "return 1" })).await,
    );
    replies.into_iter().map(|reply| (reply.status, reply.text)).collect()
}

#[tokio::test]
async fn anothers_private_capability_looks_like_none_at_all() {
    let (_world, alice, bob) = two_agents().await;
    let while_absent = probe(&bob, "alice--vault").await;
    assert_eq!(while_absent[0].0, 404);

    alice.deploy(json!({ "name": "vault", "public": true, "bindings": ["SECRET:KEY"], "execute": "return 1" })).await.expect(202);
    assert_eq!(probe(&bob, "alice--vault").await, while_absent, "while it waits");
    alice.define("vault", "return 'private'").await;
    assert_eq!(probe(&bob, "alice--vault").await, while_absent, "while it serves");
    assert_eq!(alice.call("vault").await.ok(), "private");
    alice.act("remove", "vault").await.expect(200);
    assert_eq!(probe(&bob, "alice--vault").await, while_absent, "in the trash");
}

#[tokio::test]
async fn a_public_capability_can_be_called_but_not_managed() {
    let (_world, alice, bob) = two_agents().await;
    alice.define("tool", "return 'an earlier, private version'").await;
    alice
        .deploy(
            json!({ "name": "tool", "public": true, "execute": "console.log('mine'); return 1" }),
        )
        .await
        .expect(201);
    alice
        .deploy(json!({ "name": "private", "requires": ["tool"], "execute": "return 1" }))
        .await
        .expect(201);

    let call = bob.call("alice--tool").await;
    let trace =
        bob.get(&format!("/_api/calls/{}", call.header("x-request-id").unwrap())).await.expect(200);
    assert_eq!(trace["logs"], json!([]));
    assert_eq!(bob.inspect("alice--tool").await.expect(200)["required_by"], json!([]));
    for route in ["inspect/alice--tool?version=1", "versions/alice--tool", "logs/alice--tool"] {
        bob.get(&format!("/_api/{route}")).await.refused(403, "forbidden");
    }
    for route in ["evict", "warm", "restore", "remove"] {
        bob.act(route, "alice--tool").await.refused(403, "forbidden");
    }
}

#[tokio::test]
async fn a_capability_runs_as_its_author_with_only_its_own_bindings() {
    let (world, alice, bob) = two_agents().await;
    let keeper = json!({
        "name": "keeper", "public": true, "bindings": ["KV:DATA", "SECRET:KEY"],
        "execute": "globalThis.left = env.KEY; await env.DATA.put('who', 'alice'); return Object.keys(env).sort()",
    });
    world
        .owner
        .approve(&alice.deploy(keeper).await.expect(202), json!({ "KEY": "hush" }))
        .await
        .expect(200);
    let snoop = json!({
        "name": "snoop", "requires": ["alice--keeper"], "bindings": ["KV:DATA", "KV:MINE"],
        "execute": "const theirs = await deps['alice--keeper']();
                    return [theirs, env.KEY, globalThis.left, await env.DATA.get('who'), (await env.DATA.list()).keys]",
    });
    bob.deploy(snoop).await.expect(201);
    assert_eq!(bob.call("snoop").await.expect(200), json!([["DATA", "KEY"], null, null, null, []]));

    let reader = json!({ "name": "reader", "bindings": ["KV:DATA"], "execute": "return env.DATA.get('who')" });
    alice.deploy(reader).await.expect(201);
    assert_eq!(alice.call("reader").await.ok(), "alice");
}

#[tokio::test]
async fn a_grant_is_for_one_capability_and_ends_with_it() {
    let (world, alice, bob) = two_agents().await;
    let tool = |name: &str| json!({ "name": name, "bindings": ["SECRET:KEY"], "execute": "return env.KEY" });
    world
        .owner
        .approve(&alice.deploy(tool("tool")).await.expect(202), json!({ "KEY": "hush" }))
        .await
        .expect(200);

    for (agent, name) in [(&bob, "tool"), (&alice, "other")] {
        agent.deploy(tool(name)).await.expect(202);
        agent.call(name).await.refused(403, "grant_missing");
        agent.act("warm", name).await.refused(403, "grant_missing");
    }
    alice.act("remove", "tool").await.expect(200);
    alice.act("restore", "tool").await.expect(202);
}

#[tokio::test]
async fn requires_is_checked_at_each_call_and_never_reaches_through() {
    let (world, alice, bob) = two_agents().await;
    alice.define("inner", "return 'inner'").await;
    let outer = |public| json!({ "name": "outer", "public": public, "requires": ["inner"], "execute": "return deps.inner()" });
    alice.deploy(outer(true)).await.expect(201);
    let execute = "return [await deps['alice--outer'](), Object.keys(deps)]";
    bob.deploy(json!({ "name": "user", "requires": ["alice--outer"], "execute": execute }))
        .await
        .expect(201);
    assert_eq!(bob.call("user").await.expect(200), json!(["inner", ["alice--outer"]]));

    alice.deploy(outer(false)).await.expect(201);
    assert!(bob.call("user").await.refused(500, "capability_error").contains("missing"));
    world.owner.call("bob--user").await.refused(500, "capability_error");
}

#[tokio::test]
async fn a_public_wrapper_cannot_share_a_private_grant() {
    let (world, alice, bob) = two_agents().await;
    let inner = |secret: &str| json!({ "name": "inner", "bindings": [format!("SECRET:{secret}")], "execute": "return 'used'" });
    world
        .owner
        .approve(&alice.deploy(inner("OLD")).await.expect(202), json!({ "OLD": "hush" }))
        .await
        .expect(200);
    world
        .owner
        .approve(&alice.deploy(inner("NEW")).await.expect(202), json!({ "NEW": "hush" }))
        .await
        .expect(200);

    let wrapper = json!({ "name": "wrapper", "public": true, "requires": ["inner"], "execute": "return deps.inner()" });
    let waiting = alice.deploy(wrapper).await.expect(202);
    assert_eq!(
        (&waiting["needs"][0]["capability"], &waiting["needs"][0]["public"]),
        (&json!("alice--inner"), &json!(true))
    );
    world.owner.approve(&waiting, json!({})).await.expect(200);
    assert_eq!(bob.call("alice--wrapper").await.ok(), "used");

    assert_eq!(alice.deploy(inner("OLD")).await.expect(202)["needs"][0]["public"], true);
}

#[tokio::test]
async fn a_pin_reaches_nothing_that_its_author_has_stopped_sharing() {
    let (_world, alice, bob) = two_agents().await;
    let front = |requires: &[&str], execute: &str| json!({ "name": "front", "public": true, "requires": requires, "execute": execute });
    let user = json!({ "name": "user", "requires": ["alice--front"], "execute": "return deps['alice--front']()" });
    alice.define("helper", "return 'shared'").await;
    alice.deploy(front(&["helper"], "return deps.helper()")).await.expect(201);
    bob.deploy(user.clone()).await.expect(201);
    alice.deploy(front(&["helper"], "return 'second'")).await.expect(201);
    assert_eq!(bob.call("user").await.ok(), "shared");

    alice.deploy(front(&[], "return 'third'")).await.expect(201);
    alice.define("helper", "return 'private'").await;
    assert!(bob.call("user").await.refused(500, "capability_error").contains("no longer on offer"));

    bob.deploy(user).await.expect(201);
    alice.act("remove", "front").await.expect(200);
    alice.deploy(front(&[], "return 'unrelated'")).await.expect(201);
    assert!(bob.call("user").await.refused(500, "capability_error").contains("no longer on offer"));
}

#[tokio::test]
async fn an_eviction_does_not_name_anothers_private_capability() {
    let (world, alice, bob) = two_agents().await;
    world.set("local.slots", json!(1)).await;
    alice.define("vault", "return 1").await;
    let deployed = bob.define("tool", "return 1").await;
    assert_eq!((&deployed["cold_start"], deployed.get("evicted")), (&json!(true), None));
    assert_eq!(alice.act("warm", "vault").await.expect(200).get("evicted"), None);
}
