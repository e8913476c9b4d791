//! Packages, Node's modules, folders and D1, when the backend is on Cloudflare.

use super::site::{REMOTE, Site};
use crate::support::cloudflare::{ACCOUNT_ID, TOKEN};
use crate::support::*;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn packages_and_nodes_modules_follow_to_each_backend_without_the_registry() {
    let npm = Npm::start().await;
    npm.publish_plain("leaf@1.0.0", json!({}));
    npm.publish_plain("leaf@2.0.0", json!({}));
    let code = "const { createHash } = require('crypto'); exports.unused = () => require('child_process');
        exports.hash = (text) => createHash('md5').update(text).digest('hex'); exports.fail = () => { throw new Error('inside') }";
    npm.publish("hasher@1.0.0", json!({}), &[("index.js", code)]);
    let Site { world, cf: _double } = Site::bare("", &npm.setting("")).await;
    let owner = &world.owner;
    owner.set_secret("KEY", "a-value").await;
    owner.define("inner", "return require('npm:leaf@1')").await;
    owner.define("plain", "const { posix } = require('path'); return posix.sep + (await import('node:util')).format('%d', 1)").await;
    let execute = "import { hash, fail } from 'hasher'\nimport { gzipSync, gunzipSync } from 'node:zlib'\nif (input.fail) fail()
        return [hash('a'), gunzipSync(gzipSync('b')).toString(), Buffer.from('c').toString('hex'), require('leaf'), await deps.inner(), process.env.KEY, 'BUILD' in process.env]";
    owner.deploy(json!({ "name": "tool", "requires": ["inner"], "bindings": ["SECRET:KEY"], "execute": execute })).await.expect(201);
    let schema = json!({ "properties": { "n": { "type": "integer", "default": 3 } } });
    owner.deploy(json!({ "name": "module", "schema": schema, "code": handler("return new Response(await request.text())") })).await.expect(201);
    owner.deploy(json!({ "name": "outer", "requires": ["module"], "execute": "return deps.module(input)" })).await.expect(201);
    npm.set_down(true);
    owner.connect(TOKEN, ACCOUNT_ID).await.expect(200);

    let expected = json!([
        "0cc175b9c0f1b6a831c399e269772661",
        "b",
        "63",
        "leaf@2.0.0",
        "leaf@1.0.0",
        "a-value",
        false
    ]);
    for backend in REMOTE.into_iter().chain(["local"]) {
        owner.switch_to(backend).await;
        assert_eq!(owner.call("tool").await.expect(200), expected, "{backend}");
        assert_eq!(owner.call("plain").await.ok(), "/1", "{backend}");
        assert_eq!(owner.call("tool?fail=1").await.expect(500)["line"], 3, "{backend}");
        assert_eq!(owner.call("outer").await.ok(), r#"{"n":3}"#, "{backend}");
        assert_has(&owner.call("outer?n=x").await.text, "does not fit");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn what_cannot_follow_is_refused_by_name() {
    let npm = Npm::start().await;
    npm.publish("eager@1.0.0", json!({}), &[("index.js", "module.exports = crypto.randomUUID()")]);
    let (site, folder) =
        (Site::on("worker-pool", &npm.setting("")).await, tempfile::tempdir().unwrap());
    for (field, value) in
        [("folders", json!([folder.path()])), ("memory_mb", json!(256)), ("cpu_time", json!(45))]
    {
        let refusal = site
            .world
            .owner
            .deploy(json!({ "name": "a", "execute": "return 1", field: value }))
            .await;
        assert_has(refusal.refused(400, "unsupported"), "`local`");
        assert_eq!(refusal.json["field"], field);
    }
    let refusal = site
        .world
        .owner
        .deploy(json!({ "name": "a", "execute": "import id from 'eager'; return id" }))
        .await;
    assert_has(refusal.refused(400, "invalid_code"), "only inside the handler");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_database_that_needed_no_grant_here_needs_one_for_the_owners_at_cloudflare() {
    let Site { world, cf } = Site::bare("d1: { DB: db-1 }", "").await;
    cf.set(json!({ "databases": { "orders": "db-1" } })).await;
    let (owner, alice) = (&world.owner, world.agent("alice").await);
    alice.deploy(json!({ "name": "tool", "bindings": ["D1:DB"], "execute": "return typeof env.DB.prepare" })).await.expect(201);
    owner.connect(TOKEN, ACCOUNT_ID).await.expect(200);
    world.set("backend", "worker-pool".into()).await;
    eventually("the grant is asked for", async || {
        owner.get("/_api/grants").await.json["requests"][0]["needs"][0]["grant"] == "D1:DB"
    })
    .await;
    assert_has(alice.call("tool").await.refused(403, "grant_missing"), "D1:DB");
    owner
        .approve(&json!({ "capability": "alice--tool", "version": 1 }), json!({}))
        .await
        .expect(200);
    assert_eq!(alice.call("tool").await.ok(), "function");
}
