//! `env` and `deps`: what a script's calls become at the host, and what its answers become.

use sigil_sandbox::{Binding, KvExpiry, KvKey, KvReply, KvRequest, Program, Returned, Source};

use crate::rig::*;

async fn rig(source: Source) -> Rig {
    let bindings = vec![
        Binding::Kv { name: "NOTES".into() },
        Binding::Text { name: "TOKEN".into(), value: "value".into() },
    ];
    let program = Program { bindings, dependencies: vec!["bob--sum".into()], ..program(source) };
    Rig::load(&sandbox(), program, LIMITS).await.unwrap()
}

/// Evaluates `expression`, which must ask KV for exactly the requests in `exchanges`.
async fn check_kv(expression: &str, exchanges: Vec<(KvRequest, KvReply)>, expected: &str) {
    let code = format!(
        "const kv = env.NOTES; try {{ return [{expression}]; }} catch (error) {{ return String(error); }}"
    );
    let rig = rig(Source::Execute(code.into())).await;
    let call = rig.post(whole("{}"));
    for (request, reply) in exchanges {
        assert_eq!(
            rig.seen.kv.next().await.answer(reply),
            ("NOTES".to_owned(), request),
            "{expression}"
        );
    }
    assert_eq!(text(call).await, expected, "{expression}");
    assert_eq!(rig.seen.kv.drain().len(), 0);
}

fn get(key: &str) -> KvRequest {
    KvRequest::Get { key: key.into() }
}

fn found() -> KvReply {
    KvReply::Found { value: "[1]".into(), metadata: Some(r#"{"by":"me"}"#.into()) }
}

#[tokio::test]
async fn get_gives_each_type() {
    let cases = [
        ("await kv.get('k')", r#"["[1]"]"#),
        ("await kv.get('k', 'json')", "[[1]]"),
        ("(await kv.get('k', { type: 'arrayBuffer', cacheTtl: 60 })).byteLength", "[3]"),
        ("await new Response(await kv.get('k', 'stream')).text()", r#"["[1]"]"#),
        (
            "await kv.getWithMetadata('k', 'json')",
            r#"[{"value":[1],"metadata":{"by":"me"},"cacheStatus":null}]"#,
        ),
    ];
    for (expression, expected) in cases {
        check_kv(expression, vec![(get("k"), found())], expected).await;
    }
}

#[tokio::test]
async fn a_missing_key_is_null() {
    let expected = r#"[true,{"value":null,"metadata":null,"cacheStatus":null}]"#;
    check_kv(
        "await kv.get(1) === null, await kv.getWithMetadata(1)",
        vec![(get("1"), KvReply::Missing); 2],
        expected,
    )
    .await;
}

#[tokio::test]
async fn several_keys_give_a_map() {
    let exchanges = vec![(get("a"), found()), (get("b"), KvReply::Missing)];
    check_kv("...await kv.get(['a', 'b'], 'json')", exchanges.clone(), r#"[["a",[1]],["b",null]]"#)
        .await;
    let expected = r#"[["a",{"value":"[1]","metadata":{"by":"me"}}],["b",null]]"#;
    check_kv("...await kv.getWithMetadata(['a', 'b'])", exchanges, expected).await;
}

#[tokio::test]
async fn put_takes_each_kind_of_value_and_its_options() {
    let cases = [
        ("'hi'", None, None),
        (
            "new Uint8Array([0, 104, 105]).subarray(1), { expirationTtl: 60 }",
            None,
            Some(KvExpiry::After(60)),
        ),
        ("new Response('hi').body, { expiration: 2e9 }", None, Some(KvExpiry::At(2_000_000_000))),
        (
            "ReadableStream.from([Uint8Array.of(104), Uint8Array.of(105)]), { metadata: { a: 1 } }",
            Some(r#"{"a":1}"#),
            None,
        ),
    ];
    for (arguments, metadata, expiry) in cases {
        let put = KvRequest::Put {
            key: "k".into(),
            value: "hi".into(),
            metadata: metadata.map(Into::into),
            expiry,
        };
        check_kv(&format!("await kv.put('k', {arguments})"), vec![(put, KvReply::Done)], "[null]")
            .await;
    }
}

#[tokio::test]
async fn list_pages_and_delete_deletes() {
    let keys = vec![
        KvKey { name: "a".into(), expiration: Some(9), metadata: Some("1".into()) },
        KvKey { name: "b".into(), expiration: None, metadata: None },
    ];
    let list = |prefix: &str, limit, cursor: Option<&str>| KvRequest::List {
        prefix: prefix.into(),
        limit,
        cursor: cursor.map(Into::into),
    };
    let exchanges = vec![
        (list("p", Some(2), Some("c")), KvReply::Keys { keys, cursor: Some("d".into()) }),
        (list("", None, None), KvReply::Keys { keys: vec![], cursor: None }),
        (KvRequest::Delete { key: "a".into() }, KvReply::Done),
    ];
    let expected = concat!(
        r#"[{"keys":[{"name":"a","expiration":9,"metadata":1},{"name":"b"}],"list_complete":false,"cursor":"d","cacheStatus":null},"#,
        r#"{"keys":[],"list_complete":true,"cacheStatus":null},null]"#,
    );
    check_kv("await kv.list({ prefix: 'p', limit: 2, cursor: 'c' }), await kv.list(), await kv.delete('a')", exchanges, expected).await;
}

#[tokio::test]
async fn a_mistake_never_reaches_the_host() {
    let cases = [
        ("await kv.get('')", "TypeError: Key name cannot be empty."),
        (
            "await kv.get(['a'], 'stream')",
            "TypeError: Several keys can be read only as \"text\" or \"json\".",
        ),
        (
            "await kv.get(Array(101).fill('a'))",
            "RangeError: Between 1 and 100 keys can be read at once.",
        ),
        (
            "await kv.put('k', {})",
            "TypeError: KV put() accepts only strings, ArrayBuffers, ArrayBufferViews, and ReadableStreams as values.",
        ),
        ("new kv.constructor(null, 'OTHER')", "TypeError: Illegal constructor"),
        (
            "await kv.put('k', new Uint8Array(2 ** 25)).catch((error) => /over the sandbox's limit/.test(error))",
            "[true]",
        ),
    ];
    for (expression, expected) in cases {
        check_kv(expression, vec![], expected).await;
    }
}

#[tokio::test]
async fn a_dependency_gives_what_it_returned() {
    let rig = rig(Source::Execute(
        "const got = await deps['bob--sum'](input); return [got.constructor.name, String(got)]"
            .into(),
    ))
    .await;
    let cases = [
        (Returned::Json("[1,2]".into()), r#"["Array","1,2"]"#),
        (Returned::Text("[1,2]".into()), r#"["String","[1,2]"]"#),
        (Returned::Bytes(vec![1, 2].into()), r#"["Uint8Array","1,2"]"#),
    ];
    for (returned, expected) in cases {
        let call = rig.post(whole(r#"{"a":1}"#));
        assert_eq!(
            rig.seen.dependencies.next().await.answer(returned),
            ("bob--sum".into(), r#"{"a":1}"#.into())
        );
        assert_eq!(text(call).await, expected);
    }
}

#[tokio::test]
async fn a_dependency_that_fails_or_answers_too_much_throws_at_the_authors_line() {
    let rig = rig(Source::Module(handler("await env.deps['bob--sum']()").into())).await;
    let call = rig.begin("/");
    rig.seen.dependencies.next().await.refuse("bob--sum is no longer public");
    let error = script_error(call.await.unwrap());
    assert_eq!((&*error.message, error.line), ("Error: bob--sum is no longer public", Some(2)));

    let call = rig.begin("/");
    rig.seen.dependencies.next().await.answer(Returned::Bytes(vec![0; 33 * MB as usize].into()));
    assert!(script_error(call.await.unwrap()).message.contains("over the sandbox's limit"));
}

#[tokio::test]
async fn env_holds_only_what_was_declared() {
    let code = handler("return Response.json([Object.keys(env), env.TOKEN])");
    assert_eq!(
        rig(Source::Module(code.as_str().into())).await.text("/").await,
        r#"[["TOKEN","NOTES","deps"],"value"]"#
    );
    assert_eq!(Rig::module(&code).await.text("/").await, "[[],null]");
}

#[tokio::test]
async fn a_value_that_is_not_json_is_thrown_at_the_authors_line() {
    let rig = rig(Source::Execute("\nawait env.NOTES.get('key', 'json')".into())).await;
    let call = rig.post(whole("{}"));
    rig.seen.kv.next().await.answer(KvReply::Found { value: "text".into(), metadata: None });
    assert_eq!(script_error(call.await.unwrap()).line, Some(2));
}
