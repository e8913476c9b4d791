//! What the owner browses: the sorted list of capabilities, and the KV stores.

use crate::support::*;

/// The total, and the names of the page with a space between them.
async fn listed(world: &World, query: &str) -> (u64, String) {
    let page = world.owner.get(&format!("/_api/capabilities?{query}")).await.expect(200);
    let items = page["items"].as_array().unwrap();
    let names: Vec<_> = items.iter().map(|item| item["capability"].as_str().unwrap()).collect();
    (page["total"].as_u64().unwrap(), names.join(" "))
}

#[tokio::test]
async fn the_list_is_filtered_sorted_and_read_from_any_offset() {
    let world = World::start("").await;
    world.agent("ada").await;
    for mut request in [
        json!({ "name": "resize", "description": "Scales an ÉCRAN image", "type": "ephemeral" }),
        json!({ "name": "ocr", "agent": "ada", "tags": ["Image"] }),
        json!({ "name": "notes", "type": "persistent" }),
    ] {
        request["execute"] = json!("return 1");
        world.owner.deploy(request).await.expect(201);
        world.pass(seconds(1));
    }
    world.owner.call("resize").await.ok();
    world.until_idle().await;
    world.owner.act("evict", "notes").await.expect(200);

    for (query, total, names) in [
        ("", 3, "ada--ocr owner--notes owner--resize"),
        ("order=desc", 3, "owner--resize owner--notes ada--ocr"),
        ("offset=1&limit=1", 3, "owner--notes"),
        ("offset=99", 3, ""),
        ("sort=type", 3, "owner--notes ada--ocr owner--resize"),
        ("sort=created_at", 3, "owner--resize ada--ocr owner--notes"),
        ("sort=last_access", 3, "ada--ocr owner--notes owner--resize"),
        ("sort=access_count&order=desc", 3, "owner--resize ada--ocr owner--notes"),
        ("sort=deployed&order=desc", 3, "ada--ocr owner--resize owner--notes"),
        ("contains=MAG", 2, "ada--ocr owner--resize"),
        ("contains=mag+%C3%A9cran", 1, "owner--resize"),
        ("contains=r--no", 1, "owner--notes"),
        ("agent=owner&deployed=true", 1, "owner--resize"),
        ("type=normal", 1, "ada--ocr"),
    ] {
        assert_eq!(listed(&world, query).await, (total, names.to_owned()), "{query}");
    }
    world.owner.get("/_api/capabilities?sort=size").await.refused(400, "invalid_request");
}

#[tokio::test]
async fn the_owner_reads_and_deletes_what_a_capability_stored() {
    let world = World::start("").await;
    let owner = &world.owner;
    let execute = "if (await env.A.get('long')) return await env.A.get('a b');
        await env.A.put('a b', 'text', { metadata: { n: 1 } });
        await env.A.put('bytes', new Uint8Array([255]), { expirationTtl: 60 });
        await env.A.put('long', '€'.repeat(30000))";
    owner
        .deploy(json!({ "name": "tool", "bindings": ["KV:A"], "execute": execute }))
        .await
        .expect(201);
    owner.call("tool").await.ok();
    let keys = async |query: &str| {
        let path = format!("/_api/kv/keys?agent=owner&store=A&{query}");
        owner.get(&path).await.expect(200)["items"].clone()
    };
    let entry = |key: &str| format!("/_api/kv/entry?agent=owner&store=A&key={key}");

    assert_eq!(owner.get("/_api/kv").await.expect(200)["items"][0]["keys"], 3);
    assert_eq!(keys("limit=1").await, json!([{ "key": "a b" }]));
    assert_eq!(keys("after=bytes").await, json!([{ "key": "long" }]));
    assert!(keys("prefix=by").await[0]["expires_at"].is_string());
    assert_eq!(
        owner.get(&entry("a+b")).await.expect(200),
        json!({ "key": "a b", "bytes": 4, "text": "text", "truncated": false, "metadata": "{\"n\":1}" })
    );
    assert!(owner.get(&entry("bytes")).await.expect(200).get("text").is_none());
    let long = owner.get(&entry("long")).await.expect(200);
    assert_eq!((&long["bytes"], &long["truncated"]), (&json!(90_000), &json!(true)));
    assert_eq!(long["text"], "€".repeat(21_845));

    owner.delete(&entry("a+b")).await.expect(200);
    owner.delete(&entry("a+b")).await.refused(404, "not_found");
    assert_eq!(owner.call("tool").await.expect(200), Value::Null);
    world.pass(seconds(60));
    assert_eq!(owner.get("/_api/kv").await.expect(200)["items"][0]["keys"], 1);
}
