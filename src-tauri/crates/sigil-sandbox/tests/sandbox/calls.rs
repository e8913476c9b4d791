//! Requests in, responses and errors out.

use http::Request;
use http_body::Body as _;
use sigil_sandbox::{Body, Source};

use crate::rig::*;

#[tokio::test]
async fn a_request_and_its_response_pass_whole() {
    let rig = Rig::handler(
        "const seen = [request.method, request.url, request.headers.get('x-name'), await request.text()];
         const headers = [['set-cookie', 'a=1'], ['set-cookie', 'b=2'], ['x-echo', request.headers.get('x-name')]];
         return new Response(seen.join(' '), { status: 201, headers });",
    )
    .await;
    let request = Request::put("http://tool.test/a?b=c")
        .header("x-name", "Zoë".as_bytes())
        .body(whole("body ✓"));
    let (head, body) = rig.send(request.unwrap()).await.unwrap().unwrap().into_parts();

    let expected = "PUT http://tool.test/a?b=c Zoë body ✓";
    assert_eq!(head.status, 201);
    assert_eq!(head.headers.get_all("set-cookie").iter().collect::<Vec<_>>(), ["a=1", "b=2"]);
    assert_eq!(head.headers["x-echo"], "Zoë");
    assert_eq!(body.size_hint().exact(), Some(expected.len() as u64));
    assert_eq!(bytes(body).await, expected);
}

#[tokio::test]
async fn a_large_response_made_in_one_piece_has_an_exact_length() {
    let body = Rig::handler("return new Response('é'.repeat(1e6))").await;
    let response = body.get("/").await.unwrap();
    assert_eq!(response.body().size_hint().exact(), Some(2_000_000));
    assert_eq!(bytes(response.into_body()).await, "é".repeat(1_000_000));
}

#[tokio::test]
async fn a_script_cannot_misframe_its_response() {
    let rig = Rig::handler(
        "const headers = { 'content-length': 99, 'transfer-encoding': 'chunked', connection: 'close', 'content-encoding': 'gzip' };
         if (request.method === 'HEAD') return new Response(null, { headers });
         return new Response(new Uint8Array(1), { headers, encodeBody: path.slice(1) });",
    )
    .await;
    let names = |answer: Answer| {
        answer.unwrap().headers().keys().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!(names(rig.get("/automatic").await), [""; 0]);
    assert_eq!(names(rig.get("/manual").await), ["content-encoding"]);
    let head = Request::head("http://tool.test/").body(Body::default()).unwrap();
    assert_eq!(names(rig.send(head).await.unwrap()), ["content-length"]);
}

#[tokio::test]
async fn a_throw_is_placed_in_the_authors_text_and_leaves_the_instance_running() {
    let rig = Rig::handler("if (path === '/fine') return new Response('fine');\nconst parse = () => new URL('nope');\nparse();").await;
    let error = script_error(rig.get("/").await);
    assert_eq!((&*error.message, error.line), ("TypeError: Invalid URL string.", Some(3)));
    let stack = error.stack.unwrap();
    assert!(
        stack.lines().count() == 2 && stack.lines().all(|frame| frame.contains(NAME)),
        "{stack}"
    );
    assert_eq!(rig.logs(), [""; 0]);
    assert_eq!(rig.text("/fine").await, "fine");
}

#[tokio::test]
async fn whatever_is_thrown_or_wrongly_returned_is_described() {
    let cases = [
        ("throw 'plain'", "plain"),
        ("throw { code: 7 }", r#"{"code":7}"#),
        ("throw undefined", "undefined"),
        ("throw new DOMException('why', 'AbortError')", "AbortError: why"),
        ("throw new Error('half \\ud800 a pair')", "Error: half \u{fffd} a pair"),
        ("throw new Proxy({}, { get() { throw 1; } })", "a value that cannot be shown"),
        ("return 'text'", "TypeError: The fetch handler did not return a Response."),
        ("return Response.error()", "TypeError: The fetch handler returned Response.error()."),
        (
            "return new Response('', { headers: { a: '\\x01' } })",
            "TypeError: the header \"a\" has a character that HTTP forbids",
        ),
        (
            "return new Response('', { headers: { a: 'x'.repeat(4e7) } })",
            "RangeError: The response's headers take up over 128 KB.",
        ),
    ];
    let sandbox = sandbox();
    for (body, message) in cases {
        let limits = sigil_sandbox::Limits { memory_bytes: 512 * MB, ..LIMITS };
        let rig = Rig::load(&sandbox, module(&handler(body)), limits).await.unwrap();
        assert_eq!(script_error(rig.get("/").await).message, message, "{body}");
    }
}

#[tokio::test]
async fn a_huge_error_message_is_cut() {
    let rig = Rig::handler("throw new Error('é'.repeat(1e6))").await;
    let message = script_error(rig.get("/").await).message;
    assert!((16_000..32_000).contains(&message.len()) && message.ends_with('…'));
}

#[tokio::test]
async fn what_an_execute_body_returns_decides_the_response() {
    let cases = [
        ("return `hi ${input.name}` // a comment", 200, Some("text/plain;charset=UTF-8"), "hi Ann"),
        (
            "return { input, deps, env }",
            200,
            Some("application/json"),
            r#"{"input":{"name":"Ann"},"deps":{},"env":{}}"#,
        ),
        ("await 0", 200, Some("application/json"), "null"),
        ("return () => 1", 200, Some("application/json"), "null"),
        ("return new Response(null, { status: 204 })", 204, None, ""),
    ];
    let sandbox = sandbox();
    for (body, status, content_type, expected) in cases {
        let rig = Rig::load(&sandbox, program(Source::Execute(body.into())), LIMITS).await.unwrap();
        let (head, answer) =
            rig.post(whole(r#"{"name":"Ann"}"#)).await.unwrap().unwrap().into_parts();
        assert_eq!(head.status, status, "{body}");
        assert_eq!(
            head.headers.get("content-type").map(|value| value.to_str().unwrap()),
            content_type
        );
        assert_eq!(bytes(answer).await, expected);
    }
}

#[tokio::test]
async fn a_throw_in_an_execute_body_has_the_position_that_a_module_would_give() {
    let sandbox = sandbox();
    let code = "throw new Error('no')";
    let expected = script_error(Rig::load(&sandbox, module(code), LIMITS).await);
    let rig = Rig::load(&sandbox, program(Source::Execute(code.into())), LIMITS).await.unwrap();
    let error = script_error(rig.post(whole("{}")).await.unwrap());
    assert_eq!((error.line, error.column), (Some(1), expected.column));
}

#[tokio::test]
async fn calls_to_one_instance_overlap_while_they_await() {
    let rig = Rig::handler("return fetch('http://api.test' + path)").await;
    let first = rig.begin("/first");
    let held = rig.seen.fetches.next().await;
    let second = rig.begin("/second");
    rig.seen.fetches.next().await.answer(ok("second"));
    assert_eq!(text(second).await, "second");
    held.answer(ok("first"));
    assert_eq!(text(first).await, "first");
}

#[tokio::test]
async fn more_calls_than_an_instance_takes_at_once_all_get_their_own_answer() {
    let rig = Rig::handler("await sleep(1); return new Response(path)").await;
    let calls: Vec<_> = (0..5000).map(|index| rig.begin(&format!("/{index}"))).collect();
    for (index, call) in calls.into_iter().enumerate() {
        assert_eq!(text(call).await, format!("/{index}"));
    }
}

#[tokio::test]
async fn instances_share_nothing() {
    let sandbox = sandbox();
    let code = handler(
        "Response.prototype.calls = (Response.prototype.calls ?? 0) + 1; return new Response(Response.prototype.calls)",
    );
    let first = Rig::load(&sandbox, module(&code), LIMITS).await.unwrap();
    let second = Rig::load(&sandbox, module(&code), LIMITS).await.unwrap();
    assert_eq!(
        [first.text("/").await, first.text("/").await, second.text("/").await],
        ["1", "2", "1"]
    );
}

#[tokio::test]
async fn our_internals_are_out_of_a_scripts_reach() {
    let rig = Rig::module(
        "const caught = [];
         for (const name of ['read', 'write', 'clear', 'log', 'parse', 'digest']) {
           Object.defineProperty(Object.prototype, name, { set(value) { caught.push(name); }, configurable: true });
         }
         Error.prepareStackTrace = (_, sites) => caught.push(...sites.map((site) => site.getFunction()));
         export default { async fetch(request, env, ctx) {
           void [console, crypto, URL, setTimeout, fetch];
           try { new Headers({ 'bad name': 1 }); } catch (error) { error.stack; }
           const made = (() => { try { return new ctx.constructor(null, 0); } catch (error) { return error.message; } })();
           const own = [request, ctx, new Response('x'), request.headers].flatMap(Reflect.ownKeys);
           return Response.json([caught, typeof native, typeof load, typeof provide, made, own]);
         } }",
    )
    .await;
    assert_eq!(
        rig.text("/").await,
        r#"[[],"undefined","undefined","undefined","Illegal constructor",["props"]]"#
    );
}

#[tokio::test]
async fn headers_that_are_first_read_late_are_as_if_they_had_always_been_there() {
    let rig = Rig::handler(
        "const refuses = (headers) => { try { headers.set('a', '1'); return false } catch { return true } };
         const copies = [request.clone(), new Request(request), new Request(request.url, request)];
         const response = Response.json(1), twin = response.clone();
         twin.headers.set('a', '1');
         return Response.json([
             [request, ...copies].map((it) => [it.headers.get('x-given'), refuses(it.headers)]),
             request.headers === request.headers && response.headers === response.headers,
             [response, twin].map((it) => [...it.headers.keys()]),
         ])",
    )
    .await;
    let request = http::Request::get("http://tool.test/").header("x-given", "yes");
    assert_eq!(
        text(rig.send(request.body(whole("")).unwrap())).await,
        r#"[[["yes",true],["yes",true],["yes",false],["yes",false]],true,[["content-type"],["a","content-type"]]]"#
    );
}
