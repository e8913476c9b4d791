//! The settings as a form, and drafts of the file.

use crate::support::*;

const MINE: &str =
    "# mine\nsigil:\n  local:\n    slots: 3 # few\n\n  # patient\n  breaker:\n    window: 1m\n";

async fn preview(owner: &Caller, text: &str, set: Value) -> Value {
    owner.post("/_api/config/preview", json!({ "text": text, "set": set })).await.expect(200)
}

fn leaves(value: &Value, path: &str) -> Vec<String> {
    match value.as_object().filter(|keys| !keys.is_empty()) {
        Some(keys) => {
            keys.iter().flat_map(|(key, it)| leaves(it, &format!("{path}.{key}"))).collect()
        }
        None => vec![path[1..].to_owned()],
    }
}

#[tokio::test]
async fn the_schema_has_every_key_with_its_help_and_a_default_that_is_the_default() {
    let world = World::start("").await;
    let owner = &world.owner;
    let schema = owner.get("/_api/config/schema").await.expect(200);
    let settings = schema["settings"].as_array().unwrap();
    let mut keys: Vec<_> = settings.iter().map(|it| it["key"].as_str().unwrap()).collect();
    assert_eq!(keys[..2], ["backend", "listen"]);
    let mut in_force = leaves(&owner.get("/_api/config").await.json["effective"], "");
    keys.sort_unstable();
    in_force.sort_unstable();
    assert_eq!(keys, in_force);
    for described in settings.iter().chain(schema["sections"].as_array().unwrap()) {
        assert_ne!(described["help"], "", "{} has no comment in defaults.yaml", described["key"]);
    }

    for (key, kind, field, wanted) in [
        ("local.slots", "integer", "default", json!(440)),
        ("limits.code_mb", "integer", "max", json!(32)),
        ("connection.resume_at", "integer", "default", Value::Null),
        ("history.trash", "duration", "default", json!("7d")),
        ("timeouts.hosted.slow", "duration", "section", json!("timeouts.hosted")),
        ("alerts.desktop", "switch", "default", json!(true)),
        ("worker_pool.invoke", "choice", "choices", json!(["forward", "redirect"])),
        ("sharing.names", "list", "choices", json!([])),
        ("alerts.webhook", "text", "default", Value::Null),
        ("routes", "nested", "section", json!("")),
        ("cloudflare.d1", "nested", "default", json!({})),
    ] {
        let setting = find(&schema["settings"], "key", key);
        assert_eq!((&setting["kind"], &setting[field]), (&json!(kind), &wanted), "{key}");
    }

    let plain = settings.iter().filter(|it| it["kind"] != "nested" && !it["default"].is_null());
    let defaults: serde_json::Map<_, _> =
        plain.map(|it| (it["key"].as_str().unwrap().to_owned(), it["default"].clone())).collect();
    let written = preview(owner, "", defaults.clone().into()).await;
    let values = json!({ "items": written["values"] });
    assert_eq!(column(&values, "is_default"), vec![true; defaults.len()], "{}", written["text"]);
}

#[tokio::test]
async fn a_draft_is_edited_with_its_comments_and_judged_field_by_field_and_nothing_is_saved() {
    let world = World::start("").await;
    let owner = &world.owner;
    let before = owner.get("/_api/config").await.expect(200);
    let edited = preview(owner, MINE, json!({ "local.slots": 7, "breaker.window": "90s" })).await;
    assert_eq!(edited["text"], MINE.replace("slots: 3", "slots: 7").replace("1m", "90s"));
    assert_eq!(edited["slots"]["slots"], 7);
    assert_eq!(owner.get("/_api/config").await.expect(200), before);

    let as_it_is = preview(owner, MINE, json!({})).await;
    let window = json!({ "key": "breaker.window", "value": "1m", "line": 8, "is_default": true });
    assert_eq!(find(&as_it_is["values"], "key", "breaker.window"), window);
    assert_eq!(find(&as_it_is["values"], "key", "local.slots")["is_default"], false);

    let wrong = preview(owner, MINE, json!({ "local.slots": 0, "breaker.window": "soon" })).await;
    for (key, words) in [("local.slots", "from 1"), ("breaker.window", "a duration")] {
        assert_has(find(&wrong["values"], "key", key)["problem"].as_str().unwrap(), words);
    }
    assert!(wrong["problem"].is_object() && wrong.get("slots").is_none());

    let torn = preview(owner, "sigil: { local: [", json!({})).await;
    assert!(torn["problem"].is_object() && torn.get("values").is_none());
    let unusable = json!({ "text": "sigil: { local: [", "set": { "local.slots": 1 } });
    owner.post("/_api/config/preview", unusable).await.refused(400, "invalid_config");
}

#[tokio::test]
async fn the_slot_arithmetic_follows_the_draft() {
    let world = World::start("").await;
    let sum = async |set: Value| {
        let slots =
            preview(&world.owner, "sigil:\n  backend: worker-pool\n", set).await["slots"].take();
        let terms = ["quota", "system_reserved", "user_reserved", "safety_margin", "slots"];
        json!([terms.map(|it| &slots["worker_pool"][it]), slots["slots"]])
    };
    assert_eq!(sum(json!({})).await, json!([[500, 5, 50, 5, 440], 440]));
    assert_eq!(
        sum(json!({ "worker_pool.user_reserved": 90 })).await,
        json!([[500, 5, 90, 5, 400], 400])
    );
    assert_eq!(sum(json!({ "cloudflare.plan": "free" })).await, json!([[100, 1, 10, 1, 88], 88]));
    assert_eq!(sum(json!({ "backend": "platform" })).await[1], Value::Null);
}
