//! The payload headers, and the owner's schemas.

use std::io::Write;

use prost_reflect::prost::Message as _;
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, EnumValueDescriptorProto, FieldDescriptorProto,
    FileDescriptorProto, FileDescriptorSet,
};

use super::wire::{Socket, audited, packed};
use crate::support::*;

const NAMES: [&str; 3] = ["X-Content-Type", "X-Payload-Format", "X-Schema-Version"];
const AS_JSON: [&str; 3] = ["application/json", "json", "1"];
const AS_PROTOBUF: [&str; 3] = ["application/x-protobuf", "protobuf", "1"];
const LENGTH: &str = "return new Response(`${(await request.arrayBuffer()).byteLength} bytes`)";

fn put(world: &World, file: &str, content: impl AsRef<[u8]>) {
    let path = world.home.path().join("schemas").join(file);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

fn needing(field: &str) -> String {
    let items = json!({ "items": { "properties": { "count": { "type": "integer" } } } });
    json!({ "type": "object", "required": [field], "properties": { "items": items } }).to_string()
}

/// With version 1 of the schema `order`, which needs `id`, and the capability `take`, which asks for it.
async fn with_order(settings: &str) -> (World, Caller) {
    let world = World::start(settings).await;
    let alice = world.agent("alice").await;
    put(&world, "order/1.json", needing("id"));
    take(&alice, json!({ "schema": "order" })).await.expect(201);
    (world, alice)
}

async fn take(caller: &Caller, payload: Value) -> Reply {
    caller.deploy(json!({ "name": "take", "code": handler(LENGTH), "payload": payload })).await
}

/// A header whose value is empty is left out.
async fn post(
    caller: &Caller,
    path: &str,
    values: [&str; 3],
    body: impl Into<reqwest::Body>,
) -> Reply {
    let headers = NAMES.into_iter().zip(values).filter(|(_, value)| !value.is_empty());
    Reply::to(
        headers
            .fold(caller.request(Method::POST, path), |request, (name, value)| {
                request.header(name, value)
            })
            .body(body),
    )
    .await
}

#[track_caller]
fn assert_refused(reply: &Reply, status: u16, field: &str) {
    reply.refused(status, if status == 400 { "payload_mismatch" } else { "schema_violation" });
    assert_eq!([&reply.json["layer"], &reply.json["field"]], ["protocol", field], "{}", reply.text);
}

/// `message Order { required string id = 1; repeated Item items = 2; repeated Size sizes = 3; }`
fn descriptor() -> Vec<u8> {
    let field = |name: &str, number, label: Label, kind: Type, type_name: Option<&str>| {
        FieldDescriptorProto {
            name: Some(name.into()),
            number: Some(number),
            label: Some(label.into()),
            r#type: Some(kind.into()),
            type_name: type_name.map(Into::into),
            ..Default::default()
        }
    };
    let message = |name: &str, field| DescriptorProto {
        name: Some(name.into()),
        field,
        ..Default::default()
    };
    let order = vec![
        field("id", 1, Label::Required, Type::String, None),
        field("items", 2, Label::Repeated, Type::Message, Some(".shop.Item")),
        field("sizes", 3, Label::Repeated, Type::Enum, Some(".shop.Size")),
    ];
    let small =
        EnumValueDescriptorProto { name: Some("SMALL".into()), number: Some(1), options: None };
    let file = FileDescriptorProto {
        name: Some("shop.proto".into()),
        package: Some("shop".into()),
        message_type: vec![
            message("Order", order),
            message("Item", vec![field("count", 1, Label::Optional, Type::Int32, None)]),
        ],
        enum_type: vec![EnumDescriptorProto {
            name: Some("Size".into()),
            value: vec![small],
            ..Default::default()
        }],
        ..Default::default()
    };
    FileDescriptorSet { file: vec![file] }.encode_to_vec()
}

#[tokio::test]
async fn headers_that_are_missing_or_contradict_the_body_are_a_400() {
    let (world, alice) = with_order("").await;
    let good = r#"{"id":1}"#;
    let cases = [
        (["", "json", "1"], good, 0),
        (["application/json", "", "1"], good, 1),
        (["application/json", "json", ""], good, 2),
        (["application/x-protobuf", "json", "1"], good, 0),
        (["application/xml", "json", "1"], good, 0),
        (["application/json", "yaml", "1"], good, 1),
        (["text/plain", "text", "1"], good, 1),
        (["application/json", "json", "9"], good, 2),
        (AS_JSON, "id=1", 1),
        (AS_JSON, "", 1),
    ];
    for (headers, body, culprit) in cases {
        assert_refused(&post(&alice, "/run/take", headers, body).await, 400, NAMES[culprit]);
    }
    assert_eq!(post(&alice, "/run/take", AS_JSON, good).await.ok(), "8 bytes");
    assert_eq!(alice.call("take").await.ok(), "0 bytes");
    assert_eq!(audited(&world.owner, "payload_headers").await, ["alice--take incident"]);

    take(&alice, Value::Null).await.expect(201);
    post(&alice, "/run/take", ["", "", ""], "id=1").await.ok();
    post(&alice, "/run/take", ["", "yaml", ""], "id=1").await.ok();
    assert_refused(&post(&alice, "/run/take", AS_JSON, "x".repeat(100_000)).await, 400, NAMES[1]);
}

#[tokio::test]
async fn a_body_that_fails_its_schema_is_a_422_that_costs_no_slot_and_trips_no_breaker() {
    let (world, alice) = with_order("local: { slots: 1 }").await;
    alice.define("other", "return 1").await;
    let large = json!({ "id": "x".repeat(200_000), "items": [{ "count": 1 }, { "count": "two" }] });
    for _ in 0..3 {
        assert_refused(&post(&alice, "/run/take", AS_JSON, "{}").await, 422, "id");
        assert_refused(
            &post(&alice, "/run/take", AS_JSON, large.to_string()).await,
            422,
            "items.1.count",
        );
        let as_msgpack = ["application/msgpack", "msgpack", "1"];
        assert_refused(
            &post(&alice, "/run/take", as_msgpack, packed(&large)).await,
            422,
            "items.1.count",
        );
    }
    assert_eq!(world.owner.residents().await, ["other"]);
    assert_eq!(audited(&world.owner, "payload_schema").await, ["alice--take incident"]);
    post(&alice, "/run/take", AS_JSON, r#"{"id":1}"#).await.ok();
}

#[tokio::test]
async fn the_schema_holds_by_every_door() {
    let (_world, alice) = with_order("").await;
    let batch = json!({ "calls": [{ "capability": "take", "input": {} }, { "capability": "take", "input": { "id": 1 } }] });
    let results = alice.post("/_api/batch", batch).await.expect(200)["results"].take();
    assert_eq!([&results[0]["status"], &results[1]["status"]], [422, 200]);

    let parent = json!({ "name": "parent", "requires": ["take"], "execute": "return deps.take(input).catch(String)" });
    alice.deploy(parent).await.expect(201);
    assert_has(&alice.post("/run/parent", json!({})).await.ok(), "does not fit");
    assert_eq!(alice.post("/run/parent", json!({ "id": 1 })).await.ok(), "8 bytes");

    let headers: Value = NAMES.into_iter().zip(AS_JSON).collect();
    let answer = Socket::open(&alice)
        .await
        .ask("/run/take", json!({ "input": {}, "headers": headers }))
        .await;
    assert_eq!(answer.heads, [422]);

    alice
        .deploy(
            json!({ "name": "typed", "execute": "return input", "payload": { "schema": "order" } }),
        )
        .await
        .expect(201);
    alice.call("typed").await.refused(400, "payload_mismatch");
    post(&alice, "/run/typed?items=x", AS_JSON, r#"{"id":1}"#)
        .await
        .refused(400, "payload_mismatch");
}

#[tokio::test]
async fn versions_stand_side_by_side_and_a_broken_file_leaves_the_last_good_one() {
    let (world, alice) = with_order("").await;
    let status = async |version, body: &'static str| {
        post(&alice, "/run/take", ["application/json", "json", version], body).await.status
    };
    put(&world, "order/2.json", needing("sku"));
    eventually("version 2 is loaded", async || status("2", r#"{"sku":1}"#).await == 200).await;
    assert_eq!([status("1", r#"{"id":1}"#).await, status("2", r#"{"id":1}"#).await], [200, 422]);

    put(&world, "order/2.json", r#"{"type": 5"#);
    let file = "schemas/order/2.json open".to_owned();
    eventually("it is reported", async || {
        audited(&world.owner, "payload_schema").await.contains(&file)
    })
    .await;
    assert_eq!([status("2", r#"{"sku":1}"#).await, status("2", "{}").await], [200, 422]);
    put(&world, "stray.json", "{}");
    let listed = world.owner.get("/_api/schemas").await.expect(200);
    assert_eq!(column(&listed, "file"), ["order/1.json", "order/2.json", "stray.json"]);
    assert_eq!(column(&listed, "in_force"), [true, true, false]);
    assert_has(listed["items"][1]["problem"].as_str().unwrap(), "line 1");

    put(&world, "order/2.json", needing("name"));
    eventually("the mended file is loaded", async || status("2", r#"{"name":1}"#).await == 200)
        .await;
    assert_eq!(
        audited(&world.owner, "payload_schema").await.last().unwrap(),
        "schemas/order/2.json closed"
    );

    std::fs::remove_dir_all(world.home.path().join("schemas")).unwrap();
    eventually("calls are refused", async || status("1", r#"{"id":1}"#).await == 503).await;
    put(&world, "order/1.json", needing("id"));
    eventually("a new folder is noticed", async || status("1", r#"{"id":1}"#).await == 200).await;
}

#[tokio::test]
async fn protobuf_is_checked_against_its_descriptor() {
    let (world, alice) = with_order("").await;
    put(&world, "shop/1.binpb", descriptor());
    take(&alice, json!({ "schema": "shop" })).await.expect(201);
    let send = async |body: &'static [u8]| post(&alice, "/run/take", AS_PROTOBUF, body).await;
    send(b"\x0a\x01a\x12\x02\x08\x05\x1a\x02\x01\x01\x18\x01").await.ok();
    let cases: [(&[u8], _); 6] = [
        (b"", "id"),
        (b"\x08\x01", "id"),
        (b"\x0a\x01\xff", "id"),
        (b"\x0a\x01a\x12\x03\x0a\x01x", "items.count"),
        (b"\x0a\x01a\x1a\x02\x01\x07", "sizes"),
        (b"\x0a\x01a\x12\x02\x48\x01", "items.9"),
    ];
    for (body, field) in cases {
        assert_refused(&send(body).await, 422, field);
    }
    for garbage in [&b"\x0a\x7fa"[..], br#"{"id":"a"}"#, &[0x0b; 5000]] {
        assert_refused(&send(garbage).await, 400, NAMES[1]);
    }
    assert_refused(&post(&alice, "/run/take", AS_JSON, "{}").await, 400, NAMES[1]);

    take(&alice, json!({ "schema": "shop", "message": "shop.Item" })).await.expect(201);
    send(b"\x08\x01").await.ok();
    let listed = world.owner.get("/_api/schemas").await.expect(200);
    assert_eq!(listed["items"][1]["messages"], json!(["shop.Order", "shop.Item"]));
}

#[tokio::test]
async fn a_deploy_names_a_schema_that_is_there_and_inspect_shows_it() {
    let (world, alice) = with_order("").await;
    assert_has(
        take(&alice, json!({ "schema": "ordre" })).await.refused(400, "invalid_schema"),
        "Did you mean `order`?",
    );
    take(&alice, json!({ "schema": "order", "versions": [2] }))
        .await
        .refused(400, "invalid_schema");
    for rule in
        [json!({ "schema": "../order" }), json!({ "versions": [1] }), json!({ "shema": "order" })]
    {
        take(&alice, rule).await.refused(400, "invalid_request");
    }
    take(&alice, json!({ "schema": "order", "versions": [1] })).await.expect(201);
    let world = world.restart().await;
    let shown = world.owner.inspect("alice--take").await.expect(200);
    assert_eq!(
        shown["payload"],
        json!({ "schema": "order", "versions": ["1"], "require_headers": true })
    );
    assert_refused(&post(&world.owner, "/run/alice--take", AS_JSON, "{}").await, 422, "id");
}

#[tokio::test]
async fn a_route_checks_before_any_upstream_is_called() {
    let payload = json!({ "schema": "chat", "require_headers": false });
    let rig =
        Rig::lone(json!({ "routes": [{ "model": "*", "pool": "chat", "payload": payload }] }))
            .await;
    assert_has(rig.alice.chat().await.model_error(503, "schema_unavailable"), "schemas/chat/");
    put(&rig.world, "chat/v9.json", needing("old"));
    put(&rig.world, "chat/v10.json", needing("user"));
    rig.owner.get("/_api/schemas").await.expect(200);

    let refused = rig.alice.chat().await;
    refused.model_error(422, "schema_violation");
    assert_eq!(refused.json["error"]["param"], "user");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(br#"{"model":"m"}"#).unwrap();
    let request =
        rig.alice.request(Method::POST, "/v1/chat/completions").header("content-encoding", "gzip");
    Reply::to(request.body(gzip.finish().unwrap())).await.model_error(422, "schema_violation");
    assert!(rig.a.calls().is_empty());

    rig.alice.chat().with("user", "me").await.ok();
    rig.alice.chat().with("old", 1).header("x-schema-version", "v9").await.ok();
    let change = json!({ "set": { "routes[0].payload": { "versions": [1] } } });
    assert_has(
        rig.owner.send(Method::PATCH, "/_api/config", change).await.refused(400, "invalid_config"),
        "payload.schema",
    );
}

#[tokio::test]
async fn a_file_over_the_limit_is_loaded_once_the_limit_is_raised() {
    let (world, alice) = with_order("schemas: { file_kb: 1 }").await;
    let status =
        async || post(&alice, "/run/take", ["application/json", "json", "2"], "{}").await.status;
    put(&world, "order/2.json", json!({ "description": "x".repeat(1500) }).to_string());
    let file = "schemas/order/2.json open".to_owned();
    eventually("it is reported", async || {
        audited(&world.owner, "payload_schema").await.contains(&file)
    })
    .await;
    assert_eq!(status().await, 503);
    world.set("schemas.file_kb", json!(2)).await;
    eventually("it is loaded", async || status().await == 200).await;
}
