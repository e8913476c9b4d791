//! The content guard's word lists.

use super::shield_support::*;
use crate::support::*;

async fn guarded() -> Rig {
    routed(json!({ "guard": { "words": ["darn", "笨蛋"] }, "cache": {} }), json!({})).await
}

#[tokio::test]
async fn the_second_hit_ends_a_stream_of_any_api_before_it_arrives_and_cancels_the_upstream() {
    let rig = guarded().await;
    for api in Api::STREAMING {
        let (mut events, mut feed) = rig.stream_from_a(rig.alice.ask(api)).await;
        for piece in [", Da", "rn", " socks need darn", "ing. ok"] {
            feed.text(piece);
        }
        events.until("ing. ok").await;
        feed.text(" DARN");
        feed.text("!");
        let rest = events.rest().await;
        let data: Value = serde_json::from_str(rest.split_once("data: ").unwrap().1).unwrap();
        assert_eq!(
            [&data["code"], &data["error"]["code"], &data["layer"]],
            [&json!(42201), &json!(42201), &json!("guard")]
        );
        feed.cancelled().await;
    }
    assert_eq!(trail(&rig.owner, "content_guard").await, ["pool chat 4"]);
    assert!(!rig.owner.get("/_api/audit").await.text.to_lowercase().contains("darn"));
    assert_eq!(rig.view("a").await["failures"], 0);

    // Nothing of it was kept, and the next answer starts its own count.
    rig.a.always(|call| call.answer("Just one darn"));
    for api in Api::STREAMING {
        let reply = rig.alice.ask(api).streamed().await;
        assert_eq!((labels(&reply), reply.text), ("miss".into(), api.stream("Just one darn")));
    }
}

#[tokio::test]
async fn chinese_is_found_without_spaces_though_a_character_is_split_between_chunks() {
    let rig = guarded().await;
    let (mut events, feed) = rig.stream_from_a(rig.alice.chat()).await;
    let text = ["你这个笨", "蛋真是笨", "蛋啊"].map(|piece| Api::Chat.text(piece)).concat();
    text.bytes().for_each(|byte| feed.raw(vec![byte]));
    events.until("蛋真是笨").await;
    assert!(events.error(Api::Chat).await.contains("content guard"));
}

#[tokio::test]
async fn a_word_that_ends_the_answer_counts_and_a_whole_answer_is_refused_outright() {
    let rig = guarded().await;
    rig.a.always(|call| call.answer("darn and darn"));
    for api in Api::STREAMING {
        let stream = rig.alice.ask(api).streamed().await.ok();
        assert!(stream.contains("42201") && !stream.contains("darn"), "{stream}");
        let whole = rig.alice.ask(api).await;
        assert_eq!((whole.status, &whole.json["error"]["code"]), (422, &json!(42201)));
    }
    rig.alice.ask(Api::Embeddings).await.expect(200);
    rig.world.set("routes[0].guard.hits", json!(3)).await;
    rig.alice.chat().await.expect(200);
}

#[tokio::test]
async fn a_servers_own_paths_and_tool_arguments_are_read_too() {
    let rig =
        routed(json!({ "path": "/own", "strip": true, "guard": { "words": ["darn"] } }), json!({}))
            .await;
    let call =
        json!({ "function": { "arguments": json!({ "text": "a\ndarn\ndarn" }).to_string() } });
    for answer in [
        json!({ "content": "darn darn" }),
        json!({ "choices": [{ "message": { "tool_calls": [call] } }] }),
    ] {
        rig.a.always(move |call| call.reply_json(200, answer.clone()));
        assert_eq!(rig.alice.post("/own/speak", json!({})).await.status, 422);
    }
    let kinds = [
        (EVENT_STREAM, "data: {\"content\":\"darn \"}\n\n"),
        (("content-type", "application/x-ndjson"), "{\"response\":\"darn \"}\n"),
    ];
    for (kind, piece) in kinds {
        rig.a.always(move |call| call.reply(200, &[kind], piece.repeat(3)));
        let text = rig.alice.post("/own/completion", json!({})).await.ok();
        assert!(text.matches("darn").count() == 1 && text.contains("42201"), "{text}");
    }
    rig.alice
        .post("/own/v1/chat/%63ompletions", json!({}))
        .await
        .model_error(400, "invalid_request");
}

#[tokio::test]
async fn a_blocked_answer_is_not_cached() {
    let rig = guarded().await;
    rig.a.always(|call| call.answer("darn and darn"));
    for _ in 0..2 {
        assert_eq!(rig.alice.chat().await.status, 422);
        assert_has(&rig.alice.chat().streamed().await.text, "42201");
    }
    assert_eq!(rig.a.calls().len(), 4);
    rig.a.behaves();
    assert_eq!(labels(&rig.alice.chat().await), "miss");
    assert_eq!(labels(&rig.alice.chat().await), "hit");
}

#[tokio::test]
async fn an_answer_is_read_as_what_it_is_whatever_its_content_type_says() {
    let guard = json!({ "words": ["darn"], "hits": 1 });
    let rig = routed(json!({ "path": "/own", "strip": true, "guard": guard }), json!({})).await;
    let events =
        |end: &str| Api::Chat.text("da") + &Api::Chat.text(end) + &Api::Chat.closing("", true);
    let lines = |end: &str| format!("{{\"response\":\"da\"}}\n{{\"response\":\"{end}\"}}\n");
    let whole = |end: &str| Api::Chat.whole(&format!("da{end}")).to_string();
    type Ending<'a> = &'a dyn Fn(&str) -> String;
    let answers: [(&str, Ending); 4] = [
        ("/own/v1/chat/completions", &events),
        ("/own/completion", &events),
        ("/own/api/generate", &lines),
        ("/own/completion", &whole),
    ];
    let kinds = ["", "application/octet-stream", "text/plain", "Text/Event-Stream", JSON.1];
    for (path, answer) in answers {
        for (kind, end) in kinds.iter().flat_map(|kind| [(*kind, "rn"), (*kind, "sh")]) {
            let text = answer(end);
            rig.a.always(move |call| {
                let headers = Vec::from_iter((!kind.is_empty()).then_some(("content-type", kind)));
                call.reply(200, &headers, text.clone())
            });
            let reply = rig.alice.ask_at(Api::Chat, path).streamed().await;
            if end == "sh" {
                assert_eq!(reply.text, answer(end), "{path} {kind}");
            } else {
                let is_blocked = reply.text.contains("42201") && !reply.text.contains("rn\"");
                assert!(is_blocked, "{path} {kind}: {}", reply.text);
            }
        }
    }
}
