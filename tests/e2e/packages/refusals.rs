//! Imports that cannot be had. Each is refused by name, and the old version serves on.

use super::*;

impl Caller {
    /// What a body whose second line is `import` is told.
    async fn refusal(&self, import: &str, status: u16, code: &str) -> Reply {
        self.deploy(json!({ "name": "tool", "execute": "return 'old'" })).await;
        let reply = self
            .deploy(json!({ "name": "tool", "execute": format!("\n{import}\nreturn a") }))
            .await;
        assert_has(reply.refused(status, code), "Nothing was changed");
        assert_eq!(self.call("tool").await.ok(), "old");
        reply
    }
}

#[tokio::test]
async fn what_is_missing_is_named_at_its_line() {
    let (_world, alice, npm) = start("").await;
    npm.publish(
        "esm@1.0.0",
        json!({ "type": "module", "exports": "./a.js" }),
        &[("a.js", "export const b = 1")],
    );
    npm.publish("gyp@1.0.0", json!({}), &[("index.js", ""), ("binding.gyp", "{}")]);
    let systems = json!({ "@prebuilt/linux-x64": "1", "@prebuilt/darwin-arm64": "1" });
    npm.publish("prebuilt@1.0.0", json!({ "optionalDependencies": systems }), &[("index.js", "")]);
    for (import, code, cause) in [
        ("import a from 'ymal'", "missing_dependency", r#"no package named \"ymal\""#),
        ("import a from 'npm:esm@2'", "missing_dependency", "Its latest is 1.0.0"),
        ("import { a } from 'esm'", "invalid_code", r#"esm@1.0.0 has no export named \"a\""#),
        ("import a from 'esm'", "invalid_code", "no default export"),
        ("const a = require('esm/hidden')", "invalid_code", r#"no module \"./hidden\""#),
        ("import a from './helper.js'", "invalid_code", "one file"),
        ("import a from 'https://esm.sh/yaml'", "invalid_code", "only from npm"),
        ("import a from 'gyp'", "unsupported", "gyp@1.0.0 is a native addon"),
        ("import a from 'prebuilt'", "unsupported", "prebuilt@1.0.0 is a native addon"),
    ] {
        let reply = alice.refusal(import, 400, code).await;
        assert_has(&reply.text, cause);
        assert_eq!(reply.json["line"], 2, "{import}");
    }
    npm.publish_plain("needy@1.0.0", json!({ "gone": "1" }));
    assert_has(
        &alice.refusal("import a from 'needy'", 400, "missing_dependency").await.text,
        "needy@1.0.0 needs gone",
    );
    npm.publish("broken@1.0.0", json!({}), &[("index.js", "let let = ;")]);
    assert_has(
        &alice.refusal("import a from 'broken'", 400, "invalid_code").await.text,
        "broken@1.0.0, in index.js",
    );
    assert_eq!(
        alice.evaluate("try { require('ymal') } catch (error) { return error.code }").await,
        "MODULE_NOT_FOUND"
    );
}

#[tokio::test]
async fn a_registry_that_is_down_or_silent_is_said_to_be() {
    let (world, alice, npm) = start("").await;
    npm.publish_plain("a@1.0.0", json!({}));
    npm.set_down(true);
    assert_has(
        &alice.refusal("import a from 'a'", 502, "registry_unavailable").await.text,
        "it answered 503",
    );
    npm.set_down(false);
    npm.hold_tarballs(true);
    world.set("packages.timeout", json!("200ms")).await;
    assert_has(&alice.refusal("import a from 'a'", 504, "timeout").await.text, "packages.timeout");
    let (_reserved, address) = unused_port();
    world.set("packages.timeout", json!("2m")).await;
    world.set("packages.registry", json!(format!("http://{address}"))).await;
    assert_has(
        &alice.refusal("import a from 'a'", 502, "registry_unavailable").await.text,
        &address.to_string(),
    );
}

#[tokio::test]
async fn a_tampered_tarball_is_neither_used_nor_kept() {
    let (world, alice, npm) = start("").await;
    npm.publish_plain("a@1.0.0", json!({}));
    npm.tamper_with(
        "a@1.0.0",
        Npm::pack([("package/index.js".into(), b"module.exports = 'forged'".to_vec())]),
    );
    let reply = alice.refusal("import a from 'a'", 502, "registry_unavailable").await;
    assert_has(&reply.text, "a@1.0.0 does not match its integrity hash");
    assert_eq!(std::fs::read_dir(world.home.path().join("packages/tarballs")).unwrap().count(), 0);
}

#[tokio::test]
async fn no_tarball_writes_outside_its_package() {
    let (world, alice, npm) = start("").await;
    let outside = tempfile::tempdir().unwrap();
    let file = |path: String, text: &str| (path, text.as_bytes().to_vec());
    let index = || file("package/index.js".into(), "module.exports = 'fine'");
    let paths = [
        "package/../../../../../planted.js".into(),
        format!("{}/planted.js", outside.path().display()),
    ];
    for (version, path) in paths.into_iter().enumerate() {
        npm.shelve(
            json!({ "name": "a", "version": format!("{version}.0.0") }),
            Npm::pack([index(), file(path, "1")]),
        );
        assert_has(
            &alice.refusal("import a from 'a'", 400, "invalid_code").await.text,
            "leads out of the package",
        );
    }
    let link = file("package/link".into(), &format!("->{}", outside.path().display()));
    npm.shelve(
        json!({ "name": "a", "version": "9.0.0" }),
        Npm::pack([index(), link, file("package/link/planted.js".into(), "1")]),
    );
    assert_eq!(alice.evaluate("return require('a')").await, "fine");
    assert_eq!(std::fs::read_dir(outside.path()).unwrap().count(), 0);
    assert!(!world.home.path().join("planted.js").exists());
}

#[tokio::test]
async fn no_package_bundles_a_file_of_the_owners() {
    let (world, alice, npm) = start("").await;
    let private = world.home.path().join("private.json");
    std::fs::write(&private, r#"{"key": "the-owners-own"}"#).unwrap();
    for (name, path) in
        [("absolute", private.to_str().unwrap()), ("relative", "../../../../../private.json")]
    {
        npm.publish(
            &format!("{name}@1.0.0"),
            json!({}),
            &[("index.js", &format!("module.exports = () => require({path:?})"))],
        );
        let deployed = alice
            .deploy(json!({ "name": name, "execute": format!("return require('{name}')()") }))
            .await;
        // Which of the two it is depends on whether the system kept the bundler from the file.
        match deployed.status {
            201 => assert_has(
                alice.call(name).await.refused(500, "capability_error"),
                "Cannot find module",
            ),
            _ => assert_has(deployed.refused(400, "invalid_code"), "a file that is not its own"),
        }
    }
}

#[tokio::test]
async fn each_limit_is_named() {
    let (_world, alice, npm) = start("max_count: 3, unpacked_mb: 3, bundle_mb: 1").await;
    // Two packages that keep asking for each other's other version.
    for (label, needs) in
        [("a@1.0.0", "b@1"), ("b@1.0.0", "a@2"), ("a@2.0.0", "b@2"), ("b@2.0.0", "a@1")]
    {
        let (name, range) = needs.split_once('@').unwrap();
        npm.publish_plain(label, json!({ name: range }));
    }
    npm.publish(
        "bomb@1.0.0",
        json!({}),
        &[("index.js", ""), ("padding.txt", &" ".repeat(4 << 20))],
    );
    npm.publish(
        "large@1.0.0",
        json!({}),
        &[("index.js", &format!("module.exports = '{}'", "a".repeat(1 << 20)))],
    );
    for (name, key) in [("a", "max_count"), ("bomb", "unpacked_mb"), ("large", "bundle_mb")] {
        assert_has(
            &alice.refusal(&format!("import a from '{name}'"), 413, "too_large").await.text,
            key,
        );
    }
}

#[tokio::test]
async fn a_package_that_fails_as_it_loads_is_named() {
    let (_world, alice, npm) = start("").await;
    npm.publish("sloppy@1.0.0", json!({}), &[("index.js", "undeclared = 1")]);
    let reply = alice.refusal("import a from 'sloppy'", 400, "invalid_code").await;
    assert_has(&reply.text, "undeclared is not defined (inside sloppy/index.js)");
}
