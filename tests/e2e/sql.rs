//! `D1:` on the local backend. `parity` compares its answers with Miniflare's.

use std::collections::BTreeSet;

use futures_util::future::join_all;

use crate::support::*;

const ENDLESS: &str =
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";

impl Caller {
    /// Deploys `sql`, which runs the statements that it is given as one batch, on `DB` or `OTHER`.
    pub async fn deploy_sql(&self) {
        let execute = "const db = env[input.on ?? 'DB'];
            return (await db.batch(input.all.map((sql) => db.prepare(sql)))).at(-1).results";
        self.deploy(
            json!({ "name": "sql", "bindings": ["D1:DB", "D1:OTHER"], "execute": execute }),
        )
        .await
        .expect(201);
    }

    pub async fn sql(&self, all: &[&str]) -> Reply {
        self.post("/run/sql", json!({ "all": all })).await
    }
}

async fn query(world: &World, sql: &str, write: bool) -> Reply {
    let request = json!({ "agent": "alice", "database": "DB", "sql": sql, "write": write });
    world.owner.post("/_api/databases/query", request).await
}

#[tokio::test]
async fn a_database_needs_no_grant_belongs_to_its_agent_and_outlasts_capabilities_and_restarts() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    alice.deploy_sql().await;
    bob.deploy_sql().await;
    alice.sql(&["CREATE TABLE t (a)", "INSERT INTO t VALUES ('mine')"]).await.expect(200);
    let missing = bob.sql(&["SELECT * FROM t"]).await;
    assert_has(missing.refused(500, "capability_error"), "D1_ERROR: no such table: t");
    assert_eq!(missing.json["line"], 2);

    alice.act("remove", "sql").await.expect(200);
    let world = world.restart().await;
    let alice = Caller::new(&world.owner.url, &alice.token);
    assert_has(world.owner.delete("/_api/agents/alice").await.refused(409, "in_use"), "databases");
    alice.deploy_sql().await;
    assert_eq!(alice.sql(&["SELECT * FROM t"]).await.json, json!([{ "a": "mine" }]));

    world.owner.delete("/_api/agents/alice?force=true").await.expect(200);
    let successor = world.agent("alice").await;
    successor.deploy_sql().await;
    assert_eq!(successor.sql(&["SELECT * FROM sqlite_master"]).await.json, json!([]));
}

#[tokio::test]
async fn no_statement_opens_another_file() {
    let world = World::start("breaker: { consecutive_failures: 99, min_calls: 99 }").await;
    world.owner.deploy_sql().await;
    let (ours, new) = (world.home.path().join("sigil.db"), world.home.path().join("copy.db"));
    let (ours, shown) = (ours.display(), new.display());
    for statements in [
        format!("ATTACH '{ours}' AS app; SELECT * FROM app.agents"),
        format!("ATTACH '{shown}' AS copy"),
        format!("VACUUM INTO '{shown}'"),
        format!("COMMIT; VACUUM INTO '{shown}'"),
        format!("SELECT load_extension('{shown}')"),
        format!("PRAGMA temp_store_directory = '{}'", world.home.path().display()),
        "SELECT * FROM pragma_database_list".to_owned(),
    ] {
        assert_has(
            world.owner.sql(&[&statements]).await.refused(500, "capability_error"),
            "D1_ERROR",
        );
    }
    assert!(!new.exists());
}

#[tokio::test]
async fn a_statement_ends_with_its_call_and_its_transaction_changes_nothing() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    alice.deploy_sql().await;
    alice.sql(&["CREATE TABLE t (a)"]).await.expect(200);
    let endless = ["INSERT INTO t VALUES (1)", ENDLESS];
    let execute =
        format!("await env.DB.batch({}.map((sql) => env.DB.prepare(sql)))", json!(endless));
    alice.deploy(json!({ "name": "brief", "bindings": ["D1:DB"], "timeout": "300ms", "execute": execute })).await.expect(201);
    assert!(matches!(alice.call("brief").await.status, 500 | 504));
    assert_eq!(alice.sql(&["SELECT * FROM t"]).await.json, json!([]));
    alice.sql(&["PRAGMA case_sensitive_like = 1"]).await.expect(200);
    assert_eq!(alice.sql(&["SELECT 'A' LIKE 'a' AS same"]).await.json, json!([{ "same": 1 }]));

    // With minutes to spare, so that only the hang-up can end it.
    let mock = Mock::start().await;
    let execute = format!(
        "await Promise.all([(async () => {{ {execute} }})(), fetch('{}')])",
        mock.url("/begun")
    );
    let request = json!({ "name": "long", "bindings": ["D1:DB"], "timeout": "10m", "hosts": [mock.host], "execute": execute });
    world.owner.approve(&alice.deploy(request).await.json, json!({})).await.expect(200);
    let call = alice.start_call("long");
    mock.until_asked("/begun", 1).await;
    world.owner.deploy_sql().await;
    assert_eq!(
        world.owner.sql(&["SELECT 1 AS a"]).await.json,
        json!([{ "a": 1 }]),
        "another agent goes on"
    );
    call.abort();
    assert_eq!(alice.sql(&["SELECT * FROM t"]).await.json, json!([]));
}

#[tokio::test]
async fn a_statement_is_bounded_in_memory_and_stopped_inside_a_function() {
    let world = World::start("local: { timeout: 120s }").await;
    let alice = world.agent("alice").await;
    alice.deploy_sql().await;
    let sorting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) \
        SELECT printf('%.*c', 2000000, 'a') FROM n ORDER BY -i";
    assert_has(alice.sql(&[sorting]).await.refused(500, "capability_error"), "more than 512 MB");

    // It would take hours.
    let execute = "await env.DB.prepare('SELECT ltrim(?, ?)').bind('a'.repeat(2e6), 'b'.repeat(2e6) + 'a').run()";
    let request =
        json!({ "name": "slow", "bindings": ["D1:DB"], "timeout": "1s", "execute": execute });
    alice.deploy(request).await.expect(201);
    assert!(matches!(alice.call("slow").await.status, 500 | 504));
    assert_eq!(alice.sql(&["SELECT 1 AS a"]).await.json, json!([{ "a": 1 }]));
}

#[tokio::test]
async fn half_an_emoji_is_stored_as_a_replacement_character() {
    let world = World::start("").await;
    let execute = "return env.DB.prepare('SELECT ? AS a').bind('a😀'.slice(0, 2)).first('a')";
    let request = json!({ "name": "cut", "bindings": ["D1:DB"], "execute": execute });
    world.owner.deploy(request).await.expect(201);
    assert_eq!(world.owner.call("cut").await.ok(), "a\u{fffd}");
}

#[tokio::test]
async fn more_databases_are_used_than_are_kept_open() {
    let world = World::start("").await;
    let bindings: Vec<_> = (0..12).map(|number| format!("D1:DB{number}")).collect();
    let execute = "const counts = [];
        for (const db of Object.values(env)) {
            await db.exec('CREATE TABLE IF NOT EXISTS t (a); INSERT INTO t VALUES (1)');
            counts.push(await db.prepare('SELECT count(*) AS n FROM t').first('n'));
        }
        return counts";
    let request = json!({ "name": "many", "bindings": bindings, "execute": execute });
    world.owner.deploy(request).await.expect(201);
    for round in 1..=2 {
        assert_eq!(world.owner.call("many").await.json, json!(vec![round; 12]));
    }
}

#[tokio::test]
async fn an_agents_databases_share_a_quota_and_deleting_makes_room() {
    let world = World::start("agents: { deploy_cooldown: 0, d1_quota_mb: 3 }").await;
    let alice = world.agent("alice").await;
    alice.deploy_sql().await;
    let fill = ["CREATE TABLE IF NOT EXISTS t (a)", "INSERT INTO t VALUES (zeroblob(2000000))"];
    let in_other = async || alice.post("/run/sql", json!({ "on": "OTHER", "all": fill })).await;
    alice.sql(&fill).await.expect(200);
    assert_has(alice.sql(&fill).await.refused(500, "capability_error"), "agents.d1_quota_mb");
    assert_has(in_other().await.refused(500, "capability_error"), "agents.d1_quota_mb");
    alice.sql(&["DELETE FROM t"]).await.expect(200);
    in_other().await.expect(200);
    let large = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT printf('%.*c', 1000000, 'a') FROM n";
    assert_has(alice.sql(&[large]).await.refused(500, "capability_error"), "over 25 MB");
}

#[tokio::test]
async fn the_owner_lists_queries_and_deletes_and_changes_nothing_by_accident() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    alice.deploy_sql().await;
    let fill = "CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500) SELECT i FROM n";
    alice.sql(&[fill]).await.expect(200);
    alice.get("/_api/databases").await.refused(403, "forbidden");
    assert_eq!(column(&world.owner.get("/_api/databases").await.json, "database"), ["DB"]);

    let page = query(&world, "SELECT i, x'ff', 9007199254740993 FROM t", false).await.expect(200);
    assert_eq!(page["rows"][0], json!([1, [255], "9007199254740993"]));
    assert_eq!((page["rows"].as_array().unwrap().len(), &page["truncated"]), (1000, &json!(true)));
    assert_eq!(query(&world, "SELECT 1; DELETE FROM t", false).await.expect(400)["field"], "write");
    assert_has(query(&world, "SELEC", false).await.refused(400, "invalid_request"), "syntax error");
    assert_eq!(query(&world, "DELETE FROM t RETURNING i", true).await.expect(200)["changes"], 1500);

    world.owner.delete("/_api/databases?agent=alice&database=DB").await.expect(200);
    query(&world, "SELECT 1", false).await.refused(404, "not_found");
    assert_eq!(alice.sql(&["SELECT * FROM sqlite_master"]).await.json, json!([]));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn twenty_writers_lose_nothing_across_sigkill() {
    const WRITERS: usize = 20;
    let sigil = Program::new("");
    let mut server = sigil.serve().await;
    server.owner.deploy_sql().await;
    let tables = [
        "CREATE TABLE entries (id TEXT)",
        "CREATE TABLE total (n)",
        "INSERT INTO total VALUES (0)",
    ];
    server.owner.sql(&tables).await.expect(200);

    let acknowledged = tokio::sync::watch::Sender::new(BTreeSet::new());
    for round in 1..=3 {
        let owner = server.owner.clone();
        let write = async |writer: usize| {
            for number in 0.. {
                let id = format!("{round}-{writer}-{number}");
                let all = json!({ "all": [format!("INSERT INTO entries VALUES ('{id}')"), "UPDATE total SET n = n + 1"] });
                let Ok(response) = owner.request(Method::POST, "/run/sql").json(&all).send().await
                else {
                    return;
                };
                assert_eq!(response.status(), 200);
                acknowledged.send_modify(|ids| _ = ids.insert(id));
            }
        };
        let kill = async {
            acknowledged.subscribe().wait_for(|ids| ids.len() >= round * 200).await.unwrap();
            server.kill().await;
        };
        tokio::join!(join_all((0..WRITERS).map(write)), kill);

        server = sigil.serve().await;
        let rows = server
            .owner
            .sql(&["SELECT id, (SELECT n FROM total) AS n FROM entries"])
            .await
            .expect(200);
        let rows = rows.as_array().unwrap();
        let stored: BTreeSet<_> =
            rows.iter().map(|row| row["id"].as_str().unwrap().to_owned()).collect();
        assert!(stored.is_superset(&acknowledged.borrow()), "an acknowledged write is gone");
        assert_eq!(
            (stored.len(), &rows[0]["n"]),
            (rows.len(), &json!(rows.len())),
            "a batch was split or repeated"
        );
    }
}
