//! Imports from npm, against a registry on loopback.

mod locks;
mod refusals;

use crate::support::*;

/// A development build is slow, and these tests are not about speed.
const PATIENT: &str = "local: { cpu_time: 60s, timeout: 120s }";

async fn start(more: &str) -> (World, Caller, Npm) {
    let npm = Npm::start().await;
    let world = World::start(&format!("{}\n{PATIENT}", npm.setting(more))).await;
    let alice = world.agent("alice").await;
    (world, alice, npm)
}

impl Npm {
    /// CommonJS, whose export is its own label.
    pub fn publish_plain(&self, label: &str, dependencies: Value) {
        let needed = dependencies
            .as_object()
            .unwrap()
            .keys()
            .map(|name| format!(" + ' ' + require('{name}')"));
        let code = format!("module.exports = '{label}'{}", needed.collect::<String>());
        self.publish(label, json!({ "dependencies": dependencies }), &[("index.js", &code)]);
    }
}

impl Caller {
    /// Deploys a body as `tool`, and calls it.
    pub async fn evaluate(&self, execute: &str) -> String {
        let deployed = self.deploy(json!({ "name": "tool", "execute": execute })).await;
        assert!(matches!(deployed.status, 200 | 201), "{}", deployed.text);
        self.call("tool").await.ok()
    }
}

#[tokio::test]
async fn every_way_to_import_works_in_a_body_and_in_a_module() {
    let (_world, alice, npm) = start("").await;
    npm.publish(
        "old@1.0.0",
        json!({ "main": "lib/main" }),
        &[
            (
                "lib/main.js",
                "module.exports = Object.assign(() => 'called', { named: require('../data').n })",
            ),
            ("lib/deep.js", "exports.deep = require('path').basename('/a/deep')"),
            ("data.json", r#"{"n": 7}"#),
        ],
    );
    let exports = json!({ "type": "module", "exports": { ".": "./a.js", "./more": "./b.js" } });
    npm.publish("@new/esm@1.0.0", exports, &[
        ("a.js", "export let count = 0; export const add = () => ++count; export default await 'awaited'"),
        ("b.js", "globalThis.effect = 'effect'"),
    ]);
    let imports = "import old, { named } from 'old';\nimport * as all from 'npm:@new/esm@1';\n\
        import esm, { count, add as more, type Unused } from \"@new/esm\"\nimport '@new/esm/more';\n\
        import data from 'old/data.json' with { type: 'json' };\nimport { join } from 'path';\n\
        import type { Absent } from 'only-types';\n";
    let values = "[old(), named, esm, more(), count, all.count, effect, data.n, join('a', 'b'), \
        require('old/lib/deep').deep, (await import(`old`)).default(), typeof require('node:zlib').gzipSync, \
        typeof (await import('crypto')).createHash] as unknown[]";
    let expected =
        r#"["called",7,"awaited",1,1,1,"effect",7,"a/b","deep","called","function","function"]"#;
    assert_eq!(alice.evaluate(&format!("{imports}return {values}")).await, expected);

    let code = format!("{imports}{}", handler(&format!("return Response.json({values})")));
    let deployed = alice.deploy(json!({ "name": "module", "code": code })).await.expect(201);
    assert_eq!(deployed["packages"], json!(["@new/esm@1.0.0", "old@1.0.0"]));
    assert_eq!(alice.call("module").await.ok(), expected);
    let detail = alice.inspect("module").await.expect(200);
    assert_eq!((&detail["code"], &detail["packages"]), (&json!(code), &deployed["packages"]));
}

#[tokio::test]
async fn real_packages_run() {
    let (_world, alice, npm) = start("").await;
    for name in ["marked", "zod", "hono"] {
        npm.publish_folder(&workerd::built_folder().join("node_modules").join(name));
    }
    let body = "import { marked } from 'marked'\nimport { z } from 'zod'\n\
        return [marked.parse('# Hi'), z.object({ a: z.number() }).safeParse({ a: '1' }).success]";
    assert_eq!(alice.evaluate(body).await, r#"["<h1>Hi</h1>\n",false]"#);
    let code = "import { Hono } from 'hono'\nexport default new Hono().get('/:name', (c) => c.text(c.req.param('name')))";
    alice.deploy(json!({ "name": "app", "code": code })).await.expect(201);
    assert_eq!(alice.call("app/ada").await.ok(), "ada");
}

#[tokio::test]
async fn each_package_gets_the_version_that_it_asks_for_and_a_peer_is_shared() {
    let (_world, alice, npm) = start("").await;
    for label in ["leaf@1.0.0", "leaf@1.2.0", "leaf@2.0.0"] {
        npm.publish_plain(label, json!({}));
    }
    npm.publish_plain("a@1.0.0", json!({ "leaf": "^1.1" }));
    npm.publish_plain("b@1.0.0", json!({ "leaf": "^2", "a": "*", "first": "npm:leaf@1.0.0" }));
    let peer = json!({ "peerDependencies": { "leaf": ">=1", "absent": "1" }, "peerDependenciesMeta": { "absent": { "optional": true } } });
    npm.publish("plugin@1.0.0", peer, &[("index.js", "module.exports = require('leaf')")]);
    let body = "return [require('b'), require('plugin'), require('npm:leaf@1.0'), require('leaf@2'), require('leaf')]";
    let expected = json!([
        "b@1.0.0 leaf@2.0.0 a@1.0.0 leaf@1.2.0 leaf@1.0.0",
        "leaf@1.0.0",
        "leaf@1.0.0",
        "leaf@2.0.0",
        "leaf@1.0.0"
    ]);
    assert_eq!(alice.evaluate(body).await, expected.to_string());
}

#[tokio::test]
async fn the_build_for_workers_is_taken_or_else_nodes_and_never_the_browsers() {
    let (_world, alice, npm) = start("").await;
    let builds = ["browser", "node", "worker"]
        .map(|it| (format!("{it}.js"), format!("module.exports = '{it}'")));
    let files: Vec<_> = builds.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    npm.publish("field@1.0.0", json!({ "main": "node.js", "browser": "browser.js" }), &files);
    let two = json!({ "browser": "./browser.js", "default": "./node.js" });
    npm.publish("two@1.0.0", json!({ "exports": two }), &files);
    let three = json!({ "browser": "./browser.js", "workerd": "./worker.js", "node": "./node.js" });
    npm.publish("three@1.0.0", json!({ "exports": three }), &files);
    let taken =
        alice.evaluate("return [require('field'), require('two'), require('three')].join()").await;
    assert_eq!(taken, "node,node,worker");
}

#[tokio::test]
async fn a_package_that_only_mentions_what_is_unsupported_deploys_and_fails_by_name_if_it_uses_it()
{
    let (_world, alice, npm) = start("").await;
    npm.publish(
        "addon@1.0.0",
        json!({}),
        &[("index.js", "module.exports = require('./a.node')"), ("a.node", "\x7fELF")],
    );
    let manifest = json!({ "dependencies": { "addon": "1", "fork": "github:a/b" }, "optionalDependencies": { "extra": "1" }, "scripts": { "install": "exit 1" } });
    let code = "module.exports = { plain: () => 'fine', spawn: () => require('child_process').execSync('ls'), \
        wasm: () => WebAssembly.compile(), extra: () => require('extra'), fork: () => import('fork'), \
        gone: () => require('./gone'), addon: () => require('addon'), \
        data: () => require('fs').readFileSync(__dirname + '/font.afm') }";
    npm.publish("mixed@1.0.0", manifest, &[("index.js", code)]);
    alice.define("tool", "import mixed from 'mixed'\n\nreturn await mixed[input.use]()").await;
    assert_eq!(alice.call("tool?use=plain").await.ok(), "fine");
    for (used, cause) in [
        ("spawn", "child_process"),
        ("wasm", "WebAssembly"),
        ("extra", "extra"),
        ("fork", "fork"),
        ("gone", "gone"),
        ("addon", "addon@1.0.0 needs a native addon"),
        ("data", "not its other files"),
    ] {
        assert_has(
            alice.call(&format!("tool?use={used}")).await.refused(500, "capability_error"),
            cause,
        );
        // So that the breaker stays closed.
        alice.call("tool?use=plain").await.ok();
        alice.call("tool?use=plain").await.ok();
    }
}

#[tokio::test]
async fn errors_keep_the_authors_lines_also_from_inside_a_package() {
    let (_world, alice, npm) = start("").await;
    npm.publish(
        "thrower@1.0.0",
        json!({}),
        &[("index.js", "exports.fail = () => { throw new RangeError('no') }")],
    );
    let body = "import {\n  fail,\n} from 'thrower'\nconst n: number = 1; if (input.own) null.x\nconst é = require('thrower'); fail()";
    alice.define("tool", body).await;
    assert_eq!(alice.call("tool?own=1").await.json["line"], 4);
    let inside = alice.call("tool").await;
    assert_has(inside.refused(500, "capability_error"), "RangeError: no");
    assert_eq!(inside.json["line"], 5);
    let broken = alice
        .deploy(json!({ "name": "tool", "execute": "import a from 'thrower'\n\nreturn a +* 1" }))
        .await;
    assert_eq!((broken.status, &broken.json["line"]), (400, &json!(3)), "{}", broken.text);
}

#[tokio::test]
async fn nodes_modules_need_no_registry_and_a_pasted_librarys_own_require_is_left_alone() {
    let (_world, alice, npm) = start("enabled: false").await;
    let body = "import { createHash } from 'node:crypto'\nconst { basename } = require('path')\n\
        return basename('/a/' + createHash('md5').update(Buffer.from('a')).digest('hex'))";
    assert_eq!(alice.evaluate(body).await, "0cc175b9c0f1b6a831c399e269772661");
    let pasted =
        "return (function (require) { return require('left-pad') })((name) => `own ${name}`)";
    assert_eq!(alice.evaluate(pasted).await, "own left-pad");
    assert_eq!(
        alice.evaluate("return typeof module === 'object' ? require('left-pad') : 'none'").await,
        "none"
    );
    let refusal =
        alice.deploy(json!({ "name": "tool", "execute": "return require('yaml')" })).await;
    assert_has(refusal.refused(403, "forbidden"), "packages.enabled");
    assert!(npm.take_requests().is_empty());
}

#[tokio::test]
async fn a_long_deploy_shows_its_progress_while_the_old_version_serves() {
    let (world, alice, npm) = start("").await;
    npm.publish_plain("leaf@1.0.0", json!({}));
    npm.publish_plain("slow@1.0.0", json!({ "leaf": "1" }));
    alice.define("tool", "return 'old'").await;
    npm.hold_tarballs(true);
    let deploys = async || world.owner.get("/_api/status").await.json["deploys"].clone();
    let watch = async {
        let downloading =
            json!([{ "capability": "alice--tool", "step": "downloading", "done": 0, "total": 2 }]);
        eventually("the download shows", async || deploys().await == downloading).await;
        assert_eq!(alice.call("tool").await.ok(), "old");
        npm.hold_tarballs(false);
    };
    let (answer, ()) = tokio::join!(alice.evaluate("return require('slow')"), watch);
    assert_eq!((answer.as_str(), deploys().await), ("slow@1.0.0 leaf@1.0.0", json!([])));
}

#[tokio::test]
async fn the_owners_npm_settings_name_the_registry_and_its_token() {
    let (npm, sigil) = (Npm::start().await, Program::new(""));
    npm.publish_plain("@acme/a@1.0.0", json!({}));
    let place = npm.url.trim_start_matches("http:");
    std::fs::create_dir_all(sigil.path(USER)).unwrap();
    sigil.write(
        "user/.npmrc",
        &format!("\u{feff}@acme:registry = {}/\r\n{place}/:_authToken=hush\r\n", npm.url),
    );
    let server = sigil.serve().await;
    assert_eq!(server.owner.evaluate("return require('@acme/a')").await, "@acme/a@1.0.0");
    let tokens: Vec<_> = npm.take_requests().into_iter().filter_map(|(_, token)| token).collect();
    assert_eq!(tokens, ["Bearer hush", "Bearer hush"]);
}

#[tokio::test]
async fn a_package_keeps_its_names_and_finds_its_files_as_in_node() {
    let (_world, alice, npm) = start("").await;
    let banner = "import { createRequire as __createRequire } from 'node:module';
        const require = __createRequire(import.meta.url);
        import other from './other.js';
        class Named {}
        export default [require('path').sep, Named.name, other.name]";
    let files = [("index.js", banner), ("other.js", "export default class Named {}")];
    npm.publish("built@1.0.0", json!({ "type": "module" }), &files);
    let loader = "module.exports = (name) => require('./locale/' + name)";
    let files = [("index.js", loader), ("locale/fr.js", "module.exports = 'oui'")];
    npm.publish("words@1.0.0", json!({}), &files);
    npm.publish_plain("events@3.0.0", json!({}));
    let body =
        "import built from 'built'; import words from 'words'; import events from 'npm:events';
        let absent; try { require('words/absent') } catch (error) { absent = error.code }
        return [...built, words('fr'), events, require('events/'), absent]";
    let expected =
        r#"["/","Named","Named","oui","events@3.0.0","events@3.0.0","MODULE_NOT_FOUND"]"#;
    assert_eq!(alice.evaluate(body).await, expected);
}

#[tokio::test]
async fn code_that_asks_where_it_runs_gets_what_it_then_requires() {
    let (_world, alice, npm) = start("").await;
    npm.publish_plain("plain@1.0.0", json!({}));
    let body = "const isNode = typeof process === 'object', isCommon = typeof module === 'object';
        if (isCommon) require('not-on-the-registry');
        return [isNode && require('path').sep, require('plain')]";
    assert_eq!(alice.evaluate(body).await, r#"["/","plain@1.0.0"]"#);
    let shadowed = "[1].map((process) => process); return typeof process.env";
    assert_eq!(alice.evaluate(shadowed).await, "object");
}
