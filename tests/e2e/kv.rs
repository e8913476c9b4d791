mod groups;
mod turns;

use crate::support::*;

/// Runs `body` with the stores `A` and `B`.
async fn run(agent: &Caller, body: &str) -> Reply {
    let execute = format!("const {{ A, B }} = env; {body}");
    agent
        .deploy(json!({ "name": "tool", "bindings": ["KV:A", "KV:B"], "execute": execute }))
        .await
        .expect(201);
    agent.call("tool").await
}

#[tokio::test]
async fn values_and_metadata_outlast_a_restart() {
    let world = World::start("").await;
    let write = "await A.put('k', '{\"n\":1}', { metadata: { m: 2 } }); await A.put('bytes', new Uint8Array([0, 255]));
                 await A.put('gone', 'x'); await A.delete('gone')";
    run(&world.owner, write).await.ok();

    let world = world.restart().await;
    let read = "const { value, metadata } = await A.getWithMetadata('k', 'json');
                return [value, metadata, [...new Uint8Array(await A.get('bytes', 'arrayBuffer'))], await A.get('gone'), await B.get('k')]";
    assert_eq!(
        run(&world.owner, read).await.expect(200),
        json!([{ "n": 1 }, { "m": 2 }, [0, 255], null, null])
    );
}

#[tokio::test]
async fn a_list_pages_through_exactly_its_prefix() {
    let world = World::start("").await;
    let body = "for (const key of ['a%', 'a%2', 'a%é', 'a%😀', 'ab', 'a', 'b']) await A.put(key, '');
                const pages = []; let cursor;
                do { const page = await A.list({ prefix: 'a%', limit: 2, cursor }); pages.push(page.keys.map((key) => key.name)); cursor = page.cursor } while (cursor);
                return [pages, (await A.list()).keys.length]";
    assert_eq!(
        run(&world.owner, body).await.expect(200),
        json!([[["a%", "a%2"], ["a%é", "a%😀"]], 7])
    );
}

#[tokio::test]
async fn a_key_expires() {
    let world = World::start("").await;
    let body = "if (input.put) await A.put('k', 'v', { expirationTtl: 60 }); return [await A.get('k'), (await A.list()).keys]";
    run(&world.owner, body).await.ok();
    let kept = json!(["v", [{ "name": "k", "expiration": 1_800_000_060 }]]);
    assert_eq!(world.owner.call("tool?put=1").await.expect(200), kept);
    world.pass(seconds(60));
    assert_eq!(world.owner.call("tool").await.expect(200), json!([null, []]));
}

#[tokio::test]
async fn the_quota_spans_an_agents_stores_and_a_refused_write_loses_nothing() {
    let world = World::start("agents: { kv_quota_mb: 1, deploy_cooldown: 0 }").await;
    let body = "const put = (store, key, kb) => store.put(key, 'x'.repeat(kb << 10)).then(() => 'stored', (error) => error.message.includes('kv_quota_mb'));
                return [await put(A, 'k', 600), await put(A, 'k', 700), await put(B, 'k', 600), await put(A, 'k', 1100),
                        (await A.get('k')).length >> 10, await A.delete('k'), await put(B, 'k', 600)]";
    let expected = json!(["stored", "stored", true, true, 700, null, "stored"]);
    for agent in ["alice", "bob"] {
        assert_eq!(run(&world.agent(agent).await, body).await.expect(200), expected);
    }
}

#[tokio::test]
async fn cloudflares_limits_hold_here_too() {
    let world = World::start("breaker: { consecutive_failures: 9 }").await;
    let cases = [
        ("A.get('k'.repeat(513))", "512"),
        ("A.put('k', '', { metadata: 'm'.repeat(1024) })", "1024"),
        ("A.put('k', '', { expirationTtl: 59 })", "60 seconds"),
        ("A.list({ limit: 1001 })", "1000"),
        ("A.list({ cursor: 'made up' })", "cursor"),
    ];
    for (call, words) in cases {
        let reply = run(&world.owner, &format!("await {call}")).await;
        assert!(reply.refused(500, "capability_error").contains(words), "{}", reply.text);
    }
}

#[tokio::test]
async fn a_read_of_many_keys_is_one_subrequest() {
    let world = World::start("local: { cpu_time: 60s, timeout: 5m }").await;
    let execute = "const keys = Array.from({ length: 100 }, (_, n) => `k${n}`); let read = 0;
        for (let n = 0; n < 101; n++) read += (await env.NOTES.get(keys)).size; return read";
    world
        .owner
        .deploy(json!({ "name": "bulk", "bindings": ["KV:NOTES"], "execute": execute }))
        .await
        .expect(201);
    assert_eq!(world.owner.call("bulk").await.ok(), "10100");
}
