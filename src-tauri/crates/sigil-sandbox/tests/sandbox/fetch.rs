//! `fetch`, against a host that the test plays. Nothing here opens a socket.

use std::io::Write;

use base64::prelude::*;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use http::Response;
use http_body::Body as _;
use sigil_sandbox::{Body, Failure};

use crate::rig::*;

const READ: &str =
    "return new Response(await fetch('http://api.test/').then((r) => r.text()).catch(String))";

fn redirect(status: u16, location: &str) -> Response<Body> {
    Response::builder().status(status).header("location", location).body(whole("moved")).unwrap()
}

fn encoded(encoding: &str, body: Body) -> Response<Body> {
    Response::builder().header("content-encoding", encoding).body(body).unwrap()
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn a_request_goes_out_and_its_response_comes_back() {
    let rig = Rig::handler(
        "const init = { method: 'post', body: 'é', headers: { 'X-Key': 'k', host: 'other', 'content-length': 9 } };
         const r = await fetch('http://user:secret@API.test/a b?c#fragment', init);
         return Response.json([r.status, r.statusText, r.ok, r.url, r.redirected, r.headers.get('x-from'), await r.json()]);",
    )
    .await;
    let call = rig.begin("/");
    let response =
        Response::builder().status(404).header("x-from", "api").body(whole("[1]")).unwrap();
    let (head, body) = rig.seen.fetches.next().await.answer(response).into_parts();
    assert_eq!(format!("{} {}", head.method, head.uri), "POST http://api.test/a%20b?c");
    assert_eq!(
        format!("{:?}", head.headers),
        r#"{"x-key": "k", "content-type": "text/plain;charset=UTF-8"}"#
    );
    assert_eq!(bytes(body).await, "é");
    assert_eq!(
        text(call).await,
        r#"[404,"Not Found",false,"http://api.test/a%20b?c",false,"api",[1]]"#
    );
}

#[tokio::test]
async fn a_refusal_is_thrown_at_the_authors_line() {
    let rig = Rig::handler("\nawait fetch('http://api.test/')").await;
    let call = rig.begin("/");
    rig.seen.fetches.next().await.refuse("that address is not granted");
    let error = script_error(call.await.unwrap());
    assert_eq!((&*error.message, error.line), ("TypeError: that address is not granted", Some(3)));
}

#[tokio::test]
async fn what_goes_wrong_after_the_wait_is_thrown_at_the_authors_line_too() {
    let corrupt = || encoded("gzip", whole("not gzip"));
    let cases = [
        ("await r.json()", ok("<html>"), "SyntaxError", 4),
        ("await r.text()", corrupt(), "TypeError", 4),
        ("await r.arrayBuffer()", corrupt(), "TypeError", 4),
        ("for await (const chunk of r.body);", corrupt(), "TypeError", 4),
        ("await new Response('<html>').json()", ok(""), "SyntaxError", 4),
        ("", redirect(302, "ftp://api.test/"), "TypeError", 2),
        (
            "const body = new ReadableStream({ pull() { throw new RangeError(); } });
             await new Response(body).text()",
            ok(""),
            "RangeError",
            4,
        ),
    ];
    for (rest, response, name, line) in cases {
        let rig =
            Rig::handler(&format!("const r = await fetch('http://api.test/');\n\n{rest}")).await;
        let call = rig.begin("/");
        rig.seen.fetches.next().await.answer(response);
        let error = script_error(call.await.unwrap());
        assert!(error.message.starts_with(name) && error.line == Some(line), "{rest}: {error:?}");
    }
}

#[tokio::test]
async fn a_request_that_could_have_a_body_says_when_it_has_none() {
    for (init, stated) in
        [("method: 'POST'", true), ("method: 'PUT', body: ''", true), ("method: 'GET'", false)]
    {
        let rig = Rig::handler(&format!("return fetch('http://api.test/', {{ {init} }})")).await;
        let _call = rig.begin("/");
        let request = rig.seen.fetches.next().await.request;
        let length = request.headers().get("content-length").map(|value| value.as_bytes());
        assert_eq!(length, stated.then_some(&b"0"[..]), "{init}");
    }
}

#[tokio::test]
async fn an_upload_streams_and_keeps_a_known_length() {
    let sent = Bytes::from(vec![7; 3 * MB as usize]);
    let cases = [
        ("request", true),
        ("{ method: 'POST', body: request.body }", true),
        ("{ method: 'POST', body: await request.bytes() }", true),
        ("{ method: 'POST', body: request.body.pipeThrough(new TransformStream()) }", false),
        (
            "{ method: 'POST', body: request.body.pipeThrough(new FixedLengthStream(3 << 20)) }",
            true,
        ),
    ];
    for (init, known) in cases {
        let rig = Rig::handler(&format!("return fetch('http://api.test/', {init})")).await;
        let call = rig.post(whole(sent.clone()));
        let Asked { request, reply } = rig.seen.fetches.next().await;
        assert_eq!(request.body().size_hint().exact(), known.then_some(3 * MB), "{init}");
        assert!(bytes(request.into_body()).await == sent, "{init}");
        drop(reply.send(Ok(ok("stored"))));
        assert_eq!(text(call).await, "stored");
    }
}

#[tokio::test]
async fn an_upload_that_the_host_drops_is_cancelled() {
    let rig = Rig::handler(
        "const body = new ReadableStream({ pull: (c) => c.enqueue(new Uint8Array(4096)), cancel: () => console.log('cancelled') });
         return fetch('http://api.test/', { method: 'POST', body });",
    )
    .await;
    let _call = rig.begin("/");
    let Asked { request, reply: _reply } = rig.seen.fetches.next().await;
    drop(request);
    assert_eq!(rig.next_log().await, "cancelled");
}

#[tokio::test]
async fn each_redirect_is_a_new_request_with_what_the_standard_keeps() {
    let cases = [
        ("POST", 302, "/next", "GET http://api.test/next authorization,cookie,x-kept "),
        (
            "PUT",
            302,
            "/next",
            "PUT http://api.test/next authorization,content-type,cookie,x-kept body",
        ),
        ("PUT", 303, "next", "GET http://api.test/next authorization,cookie,x-kept "),
        ("POST", 307, "//other.test/", "POST http://other.test/ content-type,x-kept body"),
        ("POST", 308, "https://api.test/", "POST https://api.test/ content-type,x-kept body"),
    ];
    let rig = Rig::handler(
        "const headers = { authorization: 'a', cookie: 'c', 'x-kept': 'k' };
         const r = await fetch('http://api.test/', { method: path.slice(1), body: 'body', headers });
         return new Response(`${r.redirected} ${r.url}`);",
    )
    .await;
    for (method, status, location, expected) in cases {
        let call = rig.begin(&format!("/{method}"));
        rig.seen.fetches.next().await.answer(redirect(status, location));
        let (head, body) = rig.seen.fetches.next().await.answer(ok("")).into_parts();
        let mut names: Vec<_> = head.headers.keys().map(|name| name.as_str()).collect();
        names.sort_unstable();
        let body = String::from_utf8(bytes(body).await.into()).unwrap();
        assert_eq!(format!("{} {} {} {body}", head.method, head.uri, names.join(",")), expected);
        assert_eq!(text(call).await, format!("true {}", head.uri));
    }
}

#[tokio::test]
async fn a_redirect_is_not_always_followed() {
    let cases = [
        ("{ redirect: 'manual' }", "/next", 1, "307"),
        ("{ redirect: 'error' }", "/next", 1, "TypeError: The response is a redirect"),
        ("{}", "ftp://api.test/", 1, "TypeError: Fetch API cannot load: ftp://api.test/"),
        ("{}", "/again", 21, "TypeError: Too many redirects."),
        (
            "{ method: 'POST', body: ReadableStream.from([]) }",
            "/next",
            1,
            "TypeError: A redirect asks for the request's body again",
        ),
    ];
    for (init, location, hops, expected) in cases {
        let code = format!(
            "return new Response(await fetch('http://api.test/', {init}).then((r) => r.status, String))"
        );
        let rig = Rig::handler(&code).await;
        let call = rig.begin("/");
        for _ in 0..hops {
            rig.seen.fetches.next().await.answer(redirect(307, location));
        }
        let answer = text(call).await;
        assert!(answer.starts_with(expected), "{init}: {answer}");
        assert_eq!(rig.seen.fetches.drain().len(), 0);
    }
}

#[tokio::test]
async fn an_encoded_response_is_decoded_however_it_is_split() {
    let plain = "hello, world ".repeat(20_000);
    let (first, second) = plain.as_bytes().split_at(1000);
    let cases = [
        ("gzip", gzip(plain.as_bytes())),
        ("gzip", [gzip(first), gzip(second)].concat()),
        ("br", BASE64_STANDARD.decode("W5/3g1+6DI3tTa1yWDUAEanb2fQ+AA==").unwrap()),
    ];
    let rig = Rig::handler(READ).await;
    for (encoding, packed) in cases {
        for piece in [1, packed.len()] {
            let call = rig.begin("/");
            let (upstream, body) = piped();
            rig.seen.fetches.next().await.answer(encoded(encoding, body));
            for chunk in packed.chunks(piece) {
                upstream.send(Ok(Bytes::copy_from_slice(chunk))).await.unwrap();
            }
            drop(upstream);
            assert!(text(call).await == plain, "{encoding} in pieces of {piece}");
        }
        for broken in [packed[..packed.len() - 2].to_vec(), vec![0xff; 40]] {
            let call = rig.begin("/");
            rig.seen.fetches.next().await.answer(encoded(encoding, whole(broken)));
            assert!(text(call).await.contains("could not be decompressed"), "{encoding}");
        }
    }
}

#[tokio::test]
async fn a_deflate_response_is_left_to_the_script() {
    let rig = Rig::handler("const r = await fetch('http://api.test/'); return new Response(r.body.pipeThrough(new DecompressionStream(r.headers.get('content-encoding'))))").await;
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::best());
    zlib.write_all(b"plain").unwrap();
    let call = rig.begin("/");
    rig.seen.fetches.next().await.answer(encoded("deflate", whole(zlib.finish().unwrap())));
    assert_eq!(text(call).await, "plain");
}

#[tokio::test]
async fn an_encoded_response_can_be_passed_on_either_way() {
    let rig = Rig::handler("const r = await fetch('http://api.test/', { encodeResponseBody: path.slice(1) }); return new Response(r.body, r)").await;
    for (path, labelled, expected) in
        [("/automatic", false, b"plain".to_vec()), ("/manual", true, gzip(b"plain"))]
    {
        let call = rig.begin(path);
        rig.seen.fetches.next().await.answer(encoded("gzip", whole(gzip(b"plain"))));
        let (head, body) = call.await.unwrap().unwrap().into_parts();
        assert_eq!(head.headers.contains_key("content-encoding"), labelled);
        assert_eq!(bytes(body).await, expected);
    }
}

#[tokio::test]
async fn a_small_body_that_unpacks_without_end_meets_the_memory_limit() {
    let mut rig = Rig::handler(READ).await;
    rig.limits.memory_bytes = 16 * MB;
    let call = rig.begin("/");
    let bomb = gzip(&vec![0; MB as usize]).repeat(1024);
    rig.seen.fetches.next().await.answer(encoded("gzip", whole(bomb)));
    assert_eq!(call.await.unwrap().err(), Some(Failure::MemoryLimit(16 * MB)));
}

const ABORTABLE: &str = "
    if (path === '/abort') { globalThis.controller.abort('enough'); return new Response(); }
    const { signal } = globalThis.controller = new AbortController();
    const read = (response) => { console.log('reading'); return response.text(); };
    const outcome = await fetch('http://api.test/', { signal }).then(read).catch(String);
    await fetch('http://api.test/still-running');
    return new Response(outcome);";

#[tokio::test]
async fn an_abort_cancels_the_request_at_the_host() {
    let rig = Rig::handler(ABORTABLE).await;
    let call = rig.begin("/");
    let mut fetch = rig.seen.fetches.next().await;
    rig.text("/abort").await;
    fetch.reply.closed().await;
    rig.seen.fetches.next().await.answer(ok(""));
    assert_eq!(text(call).await, "enough");
}

#[tokio::test]
async fn an_abort_cancels_a_body_that_is_being_read() {
    let rig = Rig::handler(ABORTABLE).await;
    let call = rig.begin("/");
    let (upstream, body) = piped();
    rig.seen.fetches.next().await.answer(Response::new(body));
    assert_eq!(rig.next_log().await, "reading");
    rig.text("/abort").await;
    upstream.closed().await;
    rig.seen.fetches.next().await.answer(ok(""));
    assert_eq!(text(call).await, "enough");
}

#[tokio::test]
async fn a_caller_that_hangs_up_releases_the_upstream() {
    let rig = Rig::handler("return fetch('http://api.test/')").await;
    let call = rig.begin("/");
    let (upstream, body) = piped();
    rig.seen.fetches.next().await.answer(Response::new(body));
    drop(call.await.unwrap().unwrap());
    upstream.closed().await;
    assert!(rig.seen.ended.next().await.is_some());
}
