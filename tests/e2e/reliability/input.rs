//! `config.yaml` and request JSON, as editors, shells and models write them.

use super::*;
use crate::layers::wire::{Message, Socket};

const CHAT: &str = "/v1/chat/completions";

/// With CRLF, with a byte order mark, and as UTF-16 in both orders.
fn savings(text: &str) -> [Vec<u8>; 4] {
    let windows = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{windows}");
    let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    [windows.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
}

fn with_tabs(value: Value) -> String {
    serde_json::to_string_pretty(&value).unwrap().replace("  ", "\t")
}

/// As `curl -d` sends it.
async fn curl(caller: &Caller, path: &str, body: impl Into<Vec<u8>>) -> Reply {
    let request = caller.request(Method::POST, path).body(body.into());
    Reply::to(request.header("content-type", "application/x-www-form-urlencoded")).await
}

fn tool_call(name: &str, arguments: Value) -> Value {
    let params = json!({ "name": name, "arguments": arguments });
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params })
}

#[tokio::test]
async fn every_reader_takes_json_as_windows_saves_it() {
    let World { owner, app: _app, home: _home, .. } = World::start("").await;
    let input = json!({ "word": "café" });
    for form in 0..4 {
        let send = async |path: &str, body: Value| {
            curl(&owner, path, savings(&with_tabs(body))[form].clone()).await
        };
        let execute = format!("return input.word + 'é{form}'");
        send("/_api/deploy", json!({ "name": "say", "execute": execute })).await.expect(201);
        let said = format!("caféé{form}");
        assert_eq!(send("/run/say", input.clone()).await.ok(), said);
        let call = json!({ "capability": "say", "input": input });
        let batch = send("/_api/batch", json!({ "calls": [call] })).await.expect(200);
        assert_eq!(batch["results"][0]["body"], said);
        let told = send("/mcp", tool_call("invoke", call)).await.expect(200);
        assert_eq!(told["result"]["content"][0]["text"], said);
    }
}

#[tokio::test]
async fn a_payload_check_sees_the_same_json_however_it_was_saved() {
    let world = World::start("").await;
    let folder = world.home.path().join("schemas/order");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("1.json"), &savings("{\n\"required\": [\"id\"]\n}")[2]).unwrap();
    let deploy =
        json!({ "name": "take", "execute": "return input.id", "payload": { "schema": "order" } });
    world.owner.deploy(deploy).await.expect(201);
    let post = async |body: Vec<u8>| {
        let request = (world.owner.request(Method::POST, "/run/take").body(body))
            .header("x-content-type", "application/json")
            .header("x-payload-format", "json")
            .header("x-schema-version", "1");
        Reply::to(request).await
    };
    let [good, bad] =
        [json!({ "id": "é" }), json!({ "ID": "é" })].map(|it| savings(&with_tabs(it)));
    for (good, bad) in good.into_iter().zip(bad) {
        assert_eq!(post(good).await.ok(), "é");
        post(bad).await.refused(422, "schema_violation");
    }
}

#[tokio::test]
async fn a_model_call_is_passed_on_as_json_or_refused_by_name() {
    let rig = Rig::lone(json!({})).await;
    let [crlf, marked, little, big] = savings(&with_tabs(json!({ "model": "m", "messages": [] })));
    for body in [crlf, marked] {
        curl(&rig.alice, CHAT, body.clone()).await.ok();
        assert_eq!(rig.a.last().body, body);
        assert_eq!(rig.a.last().headers["content-type"], "application/json");
    }
    for (body, cause) in [(little, "UTF-16"), (big, "UTF-16"), ("{model:m}".into(), "a shell")] {
        assert_has(curl(&rig.alice, CHAT, body).await.refused(400, "invalid_json"), cause);
    }
}

#[tokio::test]
async fn the_socket_takes_loose_white_space_and_names_a_value_that_is_quoted() {
    let world = World::start("").await;
    world.owner.define("one", "return 1").await;
    let mut socket = Socket::open(&world.owner).await;
    socket.call("a", "/run/one", json!({ "deadline_ms": "500" })).await;
    assert_has(&socket.refused(Some("a"), 400, "invalid_request").await, r#"string "500""#);
    let call = with_tabs(json!({ "type": "call", "id": "b", "path": "/run/one" }));
    socket.send_raw(Message::text(call.replace('\n', "\r\n"))).await;
    assert_eq!(socket.finish("b", Default::default()).await.ok(), "1");
}

#[tokio::test]
async fn numbers_and_switches_may_be_quoted_but_text_stays_text() {
    let world = World::start("alerts: { desktop: \"false\" }\nlocal: { slots: \"7\" }").await;
    let owner = &world.owner;
    let config = owner.get("/_api/config").await.expect(200);
    assert_eq!(config["effective"]["alerts"]["desktop"], false);
    assert_eq!(config["effective"]["local"]["slots"], 7);

    let deploy =
        json!({ "name": "7", "public": "True", "description": "true", "execute": "return 1" });
    owner.deploy(deploy).await.expect(201);
    let stored = owner.inspect("7").await.expect(200);
    assert_eq!([&stored["public"], &stored["description"]], [&json!(true), &json!("true")]);
    let restore = async |version: Value| {
        owner.define("7", "return 2").await;
        owner.post("/_api/restore", json!({ "capability": "7", "version": version })).await
    };
    for version in [json!("1"), json!(1.0), json!(" 1.0 ")] {
        restore(version).await.expect(201);
        assert_eq!(owner.call("7").await.ok(), "1");
    }
    for version in [json!(1.5), json!("one"), json!("-1"), json!("1,000"), json!("NaN")] {
        assert_has(restore(version).await.refused(400, "invalid_request"), "a whole number");
    }
    let search = owner.post("/mcp", tool_call("search", json!({ "limit": 2.0 }))).await;
    assert_eq!(search.expect(200)["result"]["isError"], false);
    let bare = owner.deploy(json!({ "name": 7, "execute": "return 1" })).await;
    assert_has(bare.refused(400, "invalid_request"), "Put it in quotes");
}

#[tokio::test]
async fn broken_json_is_refused_with_its_likely_cause() {
    let world = World::start("").await;
    let cases: [(&[u8], &str); 12] = [
        (b"{name:hello}", "a shell may have removed"),
        (b"'{name:hello}'", "a shell may have removed"),
        (b"{\"name\": \"a\",}", "comma after the last"),
        (b"```json\n{}\n```", "Take away the ```"),
        (b"{\n  // mine\n  \"name\": \"a\"}", "no comments"),
        ("{“name”: “a”}".as_bytes(), "curly"),
        (b"{\"ttl\": NaN}", "no NaN"),
        (b"{\"code\": \"a\nb\"}", "a line break as \\n"),
        (br#"{"code": "C:\Users"}"#, "a backslash as"),
        (b"{\"name\": \"a\"", "ends early"),
        (b"{\0}\0", "UTF-16"),
        (b"{\"name\": \"caf\xe9\"}", "saved as UTF-8"),
    ];
    for (body, cause) in cases {
        assert_has(
            curl(&world.owner, "/_api/deploy", body).await.refused(400, "invalid_json"),
            cause,
        );
    }
}

#[tokio::test]
async fn the_config_is_read_however_it_was_saved_or_its_fault_is_named() {
    let world = World::start("").await;
    let save = async |bytes: &[u8]| {
        fs::write(world.home.path().join("config.yaml"), bytes).unwrap();
        world.owner.get("/_api/config").await.expect(200)
    };
    for form in 0..4 {
        let text =
            format!("# café\nsigil:\n  listen: 127.0.0.1:0\n  local:\n    slots:\t1{form}\n");
        let config = save(&savings(&text)[form]).await;
        assert_eq!(config["effective"]["local"]["slots"], 10 + form, "{}", config["problem"]);
    }
    for (text, advice) in [
        ("sigil:\n\tlocal: {}\n", "Indent with spaces"),
        ("```yaml\nsigil:\n```\n", "lines of ```"),
        ("\0\0\0\0", "zero bytes"),
        ("sigil:\n  search:\n    folder: \"C:\\Users\\me\"\n", "single quotes"),
        ("sigil:\n  routes:\n    - model: *\n", "begins with * in quotes"),
        ("sigil:\n  local: {}\n  local: {}\n", "under one of them"),
        ("sigil:\n  local:\n    slots:3\n", "a colon and a space"),
    ] {
        let config = save(text.as_bytes()).await;
        assert_has(config["problem"]["suggestion"].as_str().unwrap(), advice);
        assert_eq!(config["effective"]["local"]["slots"], 13);
    }
    let months = save(b"sigil:\n  local: { timeout: 5M }\n").await;
    assert_has(months["problem"]["message"].as_str().unwrap(), "a small m");
}

#[tokio::test]
async fn an_edit_keeps_the_owners_words_however_they_were_saved_or_changes_nothing() {
    let world = World::start("").await;
    let file = world.home.path().join("config.yaml");
    let edit = async |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        let set = json!({ "set": { "local.slots": 6 } });
        world.owner.send(Method::PATCH, "/_api/config", set).await
    };
    let text = "# café\nsigil:\n  listen: 127.0.0.1:0\n  local:\n    slots: 5 # mine\n";
    for bytes in savings(text) {
        edit(&bytes).await.expect(200);
        let expected = text.replace('5', "6").replace('\n', "\r\n");
        assert_eq!(fs::read_to_string(&file).unwrap(), expected);
    }
    let latin: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    assert_has(edit(&latin).await.refused(400, "invalid_config"), "Save it as UTF-8");
    assert_eq!(fs::read(&file).unwrap(), latin);
}
