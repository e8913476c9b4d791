//! `NOTIFY`, and the inbox.

use futures_util::{FutureExt, StreamExt};

use crate::support::*;

async fn teller(caller: &Caller, name: &str, execute: &str) {
    caller
        .deploy(json!({ "name": name, "execute": execute, "bindings": ["NOTIFY"] }))
        .await
        .expect(201);
}

async fn inbox(world: &World) -> Value {
    world.owner.get("/_api/inbox").await.expect(200)
}

#[tokio::test]
async fn it_needs_no_grant_reaches_the_desktop_and_is_on_disk_once_sent() {
    let world = World::start("").await;
    let alice = world.agent("alice").await;
    let mut shown = Box::pin(world.app.notifications());
    teller(&alice, "news", "await env.NOTIFY.send({ title: 'Two\\nlines', body: '<b>a</b>\\nb' })")
        .await;
    alice.call("news").await.expect(200);
    let alert = soon("a notification", shown.next()).await.unwrap();
    assert_eq!(
        json!([alert.subject, alert.title, alert.message]),
        json!(["alice--news", "Two lines", "<b>a</b>\nb"])
    );
    alice.get("/_api/inbox").await.refused(403, "forbidden");

    let world = world.after_a_crash().await;
    let item = json!({ "id": 1, "capability": "alice--news", "title": "Two lines", "body": "<b>a</b>\nb", "at": DAWN.0, "read": false });
    assert_eq!(inbox(&world).await, json!({ "items": [item], "total": 1, "unread": 1 }));
    assert_eq!(world.owner.get("/_api/status").await.json["unread"], 1);
}

#[tokio::test]
async fn what_a_model_would_write_arrives_whole_and_without_its_secrets() {
    let world = World::start("").await;
    world.owner.set_secret("KEY", "hunter2").await;
    let execute = "await env.NOTIFY.send('Plain');
        await env.NOTIFY.send({ title: 'Link', message: 'See', url: 'https://example.com', count: 2 });
        await env.NOTIFY.send({ body: { key: env.KEY } });
        env.NOTIFY.send({ title: 'Not awaited' });
        return env.NOTIFY.send({}).catch((error) => error.message)";
    let request =
        json!({ "name": "any", "execute": execute, "bindings": ["NOTIFY", "SECRET:KEY"] });
    world.owner.deploy(request).await.expect(201);
    assert_has(&world.owner.call("any").await.ok(), "nothing to send");
    eventually("all arrive", async || inbox(&world).await["total"] == 4).await;
    let page = inbox(&world).await;
    assert_eq!(column(&page, "title"), ["Not awaited", "any", "Link", "Plain"]);
    assert_eq!(
        column(&page, "body"),
        ["", "{\n  \"key\": \"[secret KEY]\"\n}", "See\nhttps://example.com\ncount: 2", ""]
    );
}

#[tokio::test]
async fn a_flood_is_limited_and_pushes_out_only_its_own() {
    let world = World::start("inbox: { items: 12 }").await;
    let owner = &world.owner;
    teller(owner, "digest", "await env.NOTIFY.send({ title: 'Digest' })").await;
    teller(owner, "flood", "for (;;) await env.NOTIFY.send({ title: 'Again' })").await;
    owner.call("digest").await.expect(200);
    let mut shown = Box::pin(world.app.notifications());
    for total in [11, 12] {
        assert_has(owner.call("flood").await.refused(500, "capability_error"), "inbox.per_minute");
        assert_eq!(inbox(&world).await["total"], total);
        assert_eq!(std::iter::from_fn(|| shown.next().now_or_never().flatten()).count(), 5);
        world.pass(seconds(60));
    }
    assert_eq!(inbox(&world).await["items"][11]["title"], "Digest");
}

#[tokio::test]
async fn reading_and_clearing_leave_alone_what_came_later() {
    let world = World::start("alerts: { desktop: false }").await;
    let owner = &world.owner;
    let mut shown = Box::pin(world.app.notifications());
    teller(owner, "four", "for (const title of 'abcd') await env.NOTIFY.send({ title })").await;
    owner.call("four").await.expect(200);
    assert!(shown.next().now_or_never().is_none());
    assert_eq!(
        owner.post("/_api/inbox/read", json!({ "up_to": 3 })).await.expect(200),
        json!({ "total": 4, "unread": 1 })
    );
    owner.send(Method::DELETE, "/_api/inbox", json!({ "id": 2 })).await.expect(200);
    assert_eq!(column(&owner.get("/_api/inbox?before=4&limit=5").await.json, "title"), ["c", "a"]);
    owner.send(Method::DELETE, "/_api/inbox", json!({ "up_to": 3 })).await.expect(200);
    assert_eq!(column(&inbox(&world).await, "title"), ["d"]);
}

#[tokio::test]
async fn an_error_keeps_its_words_and_the_command_clears_only_what_it_showed() {
    let sigil = Program::new("");
    let server = sigil.serve().await;
    let execute = "await env.NOTIFY.send(new RangeError('far')); await env.NOTIFY.send({ title: 'Seen', body: { ids: new Set([7]), why: Error('gone') } })";
    teller(&server.owner, "tell", execute).await;
    server.owner.call("tell").await.ok();
    let run = sigil.run("inbox -n 1 --clear").await;
    for part in ["7", "Error: gone", "not shown: 1, of which 1 unread"] {
        assert_has(run.exits(0), part);
    }
    assert_eq!(column(&server.owner.get("/_api/inbox").await.json, "title"), ["RangeError: far"]);
}
