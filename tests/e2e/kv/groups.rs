//! Writes that share a commit.

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, SqliteConnection};

use super::*;

async fn database(world: &World) -> SqliteConnection {
    let file = world.home.path().join("sigil.db");
    SqliteConnectOptions::new().filename(file).connect().await.unwrap()
}

/// How many keys and bytes the agents have, once the running totals are found to be right.
async fn stored(world: &World) -> (i64, i64) {
    let sql = "SELECT count(*), coalesce(sum(bytes), 0), (SELECT coalesce(sum(bytes), 0) FROM kv_usage) FROM kv";
    let mut database = database(world).await;
    let (keys, bytes, counted): (i64, i64, i64) =
        sqlx::query_as(sql).fetch_one(&mut database).await.unwrap();
    database.close().await.unwrap();
    assert_eq!(bytes, counted);
    (keys, bytes)
}

#[tokio::test]
async fn the_quota_is_exact_for_writes_that_arrive_together() {
    let world = World::start("agents: { kv_quota_mb: 1, deploy_cooldown: 0 }").await;
    // With its key and its row, each counts as a sixty-fourth of the quota.
    let puts = "const put = (n, size) => A.put(`${n}`.padStart(3), 'x'.repeat(size - 67)).then(() => 1, () => 0);
                const sum = async (all) => (await Promise.all(all)).reduce((a, b) => a + b);
                const stored = await sum(Array.from({ length: 200 }, (_, n) => put(n, 16384)));
                const keys = (await A.list()).keys.map((key) => key.name);
                return [stored, await sum(keys.map((key) => put(key, 16385))),
                        await sum(keys.map((key, n) => n % 2 ? A.delete(key).then(() => 1) : put(key, 100)))]";
    assert_eq!(run(&world.owner, puts).await.expect(200), json!([64, 0, 64]));
    assert_eq!(stored(&world).await, (32, 3200));
}

#[tokio::test]
async fn a_write_that_the_database_refuses_fails_alone() {
    let world = World::start("").await;
    let refuse = "CREATE TRIGGER refuse BEFORE INSERT ON kv WHEN NEW.key = '20' BEGIN SELECT raise(ABORT, 'no'); END";
    run(&world.owner, "await A.put('first', '')").await.ok();
    sqlx::query(refuse).execute(&mut database(&world).await).await.unwrap();
    let puts = "const all = await Promise.allSettled(Array.from({ length: 40 }, (_, n) => A.put(`${n}`, '')));
                return all.flatMap((it, n) => it.status == 'rejected' ? [n] : [])";
    assert_eq!(run(&world.owner, puts).await.expect(200), json!([20]));
    assert_eq!(stored(&world).await.0, 40);
}

#[tokio::test]
async fn an_agent_that_is_removed_while_it_writes_leaves_nothing_to_the_next_of_its_name() {
    let world = World::start("local: { cpu_time: 30s }").await;
    let alice = world.agent("alice").await;
    let execute = "await Promise.all(Array.from({ length: 32 }, async (_, key) => {
                     for (;;) await env.A.put(`${key}`, 'hers') }))";
    alice
        .deploy(json!({ "name": "tool", "bindings": ["KV:A"], "execute": execute }))
        .await
        .expect(201);
    let writing = alice.start_call("tool");
    eventually("she writes", async || stored(&world).await.0 > 0).await;
    world.owner.delete("/_api/agents/alice?force=true").await.expect(200);
    soon("her call ends", writing).await.unwrap();
    let list = run(&world.agent("alice").await, "return (await A.list()).keys").await;
    assert_eq!((list.expect(200), stored(&world).await), (json!([]), (0, 0)));
}
