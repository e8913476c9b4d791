//! Bodies that flow, and the brakes on them.

use std::time::Duration;

use bytes::Bytes;
use sigil_sandbox::Failure;

use crate::rig::*;

const ENDLESS: &str = "
    if (path === '/pulled') return new Response(globalThis.pulled);
    globalThis.pulled = 0;
    return new Response(new ReadableStream({
      pull(controller) { globalThis.pulled += 1024; controller.enqueue(new Uint8Array(1024)); },
      cancel() { console.log('cancelled', request.signal.aborted); },
    }));";

#[tokio::test]
async fn a_response_flows_while_its_request_is_still_arriving() {
    let rig = Rig::handler(
        "const upper = new TransformStream({ transform: (text, out) => out.enqueue(text.toUpperCase()) });
         return new Response(request.body.pipeThrough(new TextDecoderStream()).pipeThrough(upper).pipeThrough(new TextEncoderStream()));",
    )
    .await;
    let (client, request) = piped();
    let mut response = rig.post(request).await.unwrap().unwrap().into_body();
    client.send(Ok(Bytes::from_static(b"caf\xc3"))).await.unwrap();
    assert_eq!(next_chunk(&mut response).await, "CAF");
    client.send(Ok(Bytes::from_static(b"\xa9"))).await.unwrap();
    assert_eq!(next_chunk(&mut response).await, "É");
    drop(client);
    assert_eq!(bytes(response).await, "");
}

#[tokio::test]
async fn a_body_larger_than_the_memory_limit_passes_through_intact() {
    let sent: Bytes = (0..24 * MB).map(|index| (index % 251) as u8).collect();
    for body in ["request.body", "request.body.pipeThrough(new TransformStream())"] {
        let mut rig = Rig::handler(&format!("return new Response({body})")).await;
        rig.limits.memory_bytes = 8 * MB;
        let response = rig.post(whole(sent.clone())).await.unwrap().unwrap();
        assert!(bytes(response.into_body()).await == sent, "{body}");
    }
}

#[tokio::test]
async fn a_slow_reader_slows_the_producer_and_blocks_no_other_call() {
    let rig = Rig::handler(ENDLESS).await;
    let mut body = rig.get("/").await.unwrap().into_body();
    let mut read = 0;
    for _ in 0..3 {
        let pulled: u64 = rig.text("/pulled").await.parse().unwrap();
        assert!(pulled > 0 && pulled <= read + MB / 2, "{pulled} pulled, {read} read");
        while read < pulled + MB {
            read += next_chunk(&mut body).await.len() as u64;
        }
    }
}

#[tokio::test]
async fn a_script_that_does_not_read_slows_the_client_and_then_lets_it_go() {
    let rig = Rig::handler("await fetch('http://api.test/'); return new Response('unread')").await;
    let (client, request) = piped();
    let call = rig.post(request);
    let fetch = rig.seen.fetches.next().await;
    let writer = tokio::spawn(async move {
        let mut sent = 0;
        while client.send(Ok(vec![0; 1024].into())).await.is_ok() {
            sent += 1024;
        }
        sent
    });
    fetch.answer(ok(""));
    assert_eq!(text(call).await, "unread");
    assert!(writer.await.unwrap() <= MB / 2);
}

#[tokio::test]
async fn dropping_the_body_cancels_the_stream_and_aborts_the_signal() {
    let rig = Rig::handler(ENDLESS).await;
    drop(rig.get("/").await.unwrap());
    assert_eq!(rig.next_log().await, "cancelled true");
    assert!(rig.seen.ended.next().await.is_some());
}

#[tokio::test]
async fn a_stream_that_breaks_gives_what_it_had_and_then_the_error() {
    let rig = Rig::handler(
        "let first = true;\nreturn new Response(new ReadableStream({ pull(controller) {
           if (!first) throw new Error('broke');
           first = false; controller.enqueue('start');
         } }, { highWaterMark: 0 }));",
    )
    .await;
    let mut body = rig.get("/").await.unwrap().into_body();
    assert_eq!(next_chunk(&mut body).await, "start");
    let error = script_error::<()>(Err(failure_of(body).await));
    assert_eq!((&*error.message, error.line), ("Error: broke", Some(4)));
}

#[tokio::test]
async fn a_stream_of_something_other_than_bytes_fails() {
    let rig = Rig::handler("return new Response(ReadableStream.from([null]))").await;
    let failure = failure_of(rig.get("/").await.unwrap().into_body()).await;
    assert_eq!(failure.to_string(), "TypeError: This ReadableStream did not return bytes.");
}

#[tokio::test]
async fn a_stream_that_falls_silent_times_out() {
    let mut rig =
        Rig::handler("return new Response(new ReadableStream({ pull: () => sleep(1e9) }))").await;
    rig.limits.timeout = Duration::from_secs(3);
    let body = rig.get("/").await.unwrap().into_body();
    assert_eq!(failure_of(body).await, Failure::TimedOut(rig.limits.timeout));
    assert!(rig.seen.ended.next().await.is_some());
}

#[tokio::test]
async fn a_request_body_that_breaks_throws_in_the_script() {
    let rig = Rig::handler("return new Response(await request.text().catch(String))").await;
    let (client, request) = piped();
    let call = rig.post(request);
    client.send(Ok("half".into())).await.unwrap();
    client.send(Err("the client hung up".into())).await.unwrap();
    assert_eq!(text(call).await, "TypeError: the client hung up");
}
