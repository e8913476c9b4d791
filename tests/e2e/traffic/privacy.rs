//! What a trace must not show: a secret to anybody, or a private capability to another agent.

use super::*;

const SECRET: &str = "tr0ub4dor+and/3 more words";

#[tokio::test]
async fn a_secret_in_a_path_is_masked_however_it_is_escaped_or_cut() {
    let rig = Rig::start(json!({})).await;
    let (owner, alice) = (&rig.owner, &rig.alice);
    assert!(owner.set_secret("BOT", SECRET).await.status < 300);
    alice.define("tool", "return 1").await;
    let stranger = Caller { token: "sgl_wrong".into(), ..alice.clone() };
    let spellings =
        [SECRET, "tr0ub4dor%2Band%2F3%20more%20words", "tr0ub4dor%2band/3%20more%20words"];
    for (id, spelling) in spellings.iter().enumerate() {
        for (caller, base) in [(alice, "/v1"), (alice, "/run/tool"), (&stranger, "/run/tool")] {
            let request = caller.request(Method::POST, &format!("{base}/bot{spelling}/send"));
            Reply::to(request.header("x-request-id", format!("{id}{}", base.len()))).await;
        }
        let own = alice.get(&format!("/_api/calls/{id}3")).await.expect(200);
        assert_eq!(own["model_call"]["path"], "/v1/bot[secret value]/send");
    }
    // A path is kept to 200 bytes, and quoted to 100.
    for padding in [85, 185] {
        alice.post(&format!("/v1/{}{SECRET}", "x".repeat(padding)), json!({})).await;
    }
    alice.chat().with("model", SECRET).await;
    let resumable = alice.request(Method::GET, &format!("/run/tool/{SECRET}"));
    Reply::to(resumable.header("x-sigil-resumable", "true").header("x-sigil-deadline-ms", "0"))
        .await;

    eventually("all are filed", async || calls(owner, "").await["total"] == 13).await;
    let list = calls(owner, "").await;
    assert_eq!(list["items"][12]["path"], "/v1/bot[secret BOT]/send");
    let details = column(&list, "id").into_iter().map(|id| format!("/_api/traffic/{id}"));
    for path in details.chain(["traffic", "audit", "resumable"].map(|it| format!("/_api/{it}"))) {
        let text = owner.get(&path).await.ok();
        assert!(!text.contains("tr0ub") && !text.contains("words"), "{path}: {text}");
    }
}

#[tokio::test]
async fn a_private_fallback_is_named_to_its_author_and_the_owner_but_not_to_the_caller() {
    let route =
        json!([{ "model": "*", "pool": "chat", "fallback": { "capability": "bob--hush" } }]);
    let rig = Rig::lone(json!({ "routes": route })).await;
    let (alice, bob) = (&rig.alice, rig.world.agent("bob").await);
    rig.a.fails_with(500);
    let torn = "return new Response(new ReadableStream({
        start: (out) => out.enqueue(new TextEncoder().encode('first')),
        pull: async () => { await new Promise((it) => setTimeout(it, 20)); throw new Error('torn') },
    }))";
    let ask = async |id: &str| {
        let request =
            alice.request(Method::POST, "/v1/chat/completions").header("x-request-id", id);
        let response = request.json(&json!({ "model": "m", "messages": [] })).send().await;
        // An answer that breaks off at once may take its head with it.
        let (head, body) = match response {
            Ok(it) => (format!("{:?}", it.headers()), it.text().await.unwrap_or_default()),
            Err(_) => Default::default(),
        };
        let path = format!("/_api/calls/{id}");
        eventually("it is filed", async || alice.get(&path).await.status == 200).await;
        let seen = format!("{head} {body} {}", alice.get(&path).await.text);
        assert!(!seen.contains("hush"), "{seen}");
        seen
    };
    assert_has(&ask("missing").await, "could not use its route's fallback");
    for (id, body, wanted) in [
        ("answers", "return new Response('spare')", "Its route's fallback answered"),
        ("throws", "throw new Error('no')", "could not use its route's fallback"),
        (
            "moves",
            "return Response.redirect(new URL('/next', request.url))",
            "\"location\": \"/next\"",
        ),
        ("breaks", torn, "Its route's fallback answered"),
    ] {
        bob.deploy(json!({ "name": "hush", "code": handler(body) })).await.expect(201);
        assert_has(&ask(id).await, wanted);
        for reader in [&bob, &rig.owner] {
            let trace = reader.get(&format!("/_api/calls/{id}")).await.expect(200);
            assert_eq!(trace["capability"], "bob--hush");
        }
    }

    // The same behind a public capability, whose caller is told in words why an answer broke off.
    let fallback = json!({ "capability": "hush" });
    let front =
        json!({ "name": "front", "public": true, "execute": "throw 1", "fallback": fallback });
    bob.deploy(front).await.expect(201);
    let batch =
        alice.post("/_api/batch", json!({ "calls": [{ "capability": "bob--front" }] })).await.ok();
    assert!(batch.contains("broke off") && !batch.contains("hush"), "{batch}");
}
