//! Calls that together would pass the memory limit wait for room, and so do their replies.

use bytes::Bytes;
use futures_util::future::join_all;
use sigil_sandbox::{Binding, KvReply, Limits, Program};

use crate::rig::*;

const SMALL: Limits = Limits { memory_bytes: 16 * MB, ..LIMITS };

async fn small(body: &str) -> Rig {
    let program =
        Program { bindings: vec![Binding::Kv { name: "KV".into() }], ..module(&handler(body)) };
    Rig::load(&sandbox(), program, SMALL).await.unwrap()
}

#[tokio::test]
async fn many_large_answers_at_once_all_get_out() {
    for first in ["", "await sleep(20);"] {
        let rig = small(&format!("{first} return new Response('x'.repeat(1e6))")).await;
        for answer in join_all((0..50).map(|_| text(rig.begin("/")))).await {
            assert_eq!(answer.len(), 1_000_000);
        }
    }
}

#[tokio::test]
async fn calls_that_each_hold_much_take_turns() {
    let rig =
        small("const held = new Uint8Array(3e6); await sleep(5); return new Response(held.length)")
            .await;
    assert_eq!(join_all((0..30).map(|_| text(rig.begin("/")))).await, ["3000000"; 30]);
}

#[tokio::test]
async fn a_call_that_holds_much_for_good_does_not_keep_the_others_out() {
    let rig = small(
        "if (path === '/hold') { globalThis.held = new Uint8Array(1e7); await fetch('http://api.test/'); }
         return new Response('in')",
    )
    .await;
    let _holding = rig.begin("/hold");
    let _fetch = rig.seen.fetches.next().await;
    assert_eq!(rig.text("/").await, "in");
}

#[tokio::test]
async fn large_values_reach_the_script_no_faster_than_it_takes_them() {
    let rig = small(
        "const read = async () => (await env.KV.get('key', 'arrayBuffer')).byteLength;
         return new Response((await Promise.all(Array.from({ length: 20 }, read))).reduce((a, b) => a + b));",
    )
    .await;
    let value = Bytes::from(vec![0; 500_000]);
    let store = async {
        loop {
            rig.seen
                .kv
                .next()
                .await
                .answer(KvReply::Found { value: value.clone(), metadata: None });
        }
    };
    tokio::select! {
        answers = join_all((0..10).map(|_| text(rig.begin("/")))) => assert_eq!(answers, ["10000000"; 10]),
        () = store => {}
    }
    let largest = rig.seen.sizes.drain().into_iter().max().unwrap();
    assert!((2 * MB..SMALL.memory_bytes).contains(&largest), "{largest}");
}

#[tokio::test]
async fn an_instance_that_was_packed_while_idle_goes_on_where_it_was() {
    let sandbox = sandbox();
    let body = "(globalThis.seen ??= new Set()).add(path);
        if (path === '/timer') await sleep(2500);
        if (path === '/fetch') await fetch('http://api.test/');
        return new Response([...seen].join(''))";
    let load = async || Rig::load(&sandbox, module(&handler(body)), LIMITS).await.unwrap();
    let [idle, fetching, unloaded, timing] =
        [load().await, load().await, load().await, load().await];
    idle.text("/a").await;
    let call = fetching.begin("/fetch");
    let fetch = fetching.seen.fetches.next().await;
    assert_eq!(timing.text("/timer").await, "/timer");

    drop(unloaded);
    fetch.answer(ok(""));
    assert_eq!(text(call).await, "/fetch");
    assert_eq!(idle.text("/b").await, "/a/b");
}
