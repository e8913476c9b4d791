//! `console`, and exceptions that no caller sees.

use sigil_sandbox::LogLevel;

use crate::rig::*;

async fn logged(body: &str) -> Vec<(LogLevel, String)> {
    let rig = Rig::handler(&format!("{body};\nreturn new Response('answered')")).await;
    assert_eq!(rig.text("/").await, "answered");
    rig.seen.ended.next().await;
    rig.seen.logs.drain()
}

#[tokio::test]
async fn each_method_has_its_level() {
    let logs =
        logged("for (const name of ['debug', 'log', 'info', 'warn', 'error']) console[name](name)")
            .await;
    let levels: Vec<_> = logs.iter().map(|(level, _)| *level).collect();
    assert_eq!(
        levels,
        [LogLevel::Debug, LogLevel::Info, LogLevel::Info, LogLevel::Warn, LogLevel::Error]
    );
}

#[tokio::test]
async fn values_are_shown_readably() {
    let cases = [
        (
            "'text', 1, -0, 2n, null, undefined, Symbol('s')",
            "text 1 -0 2n null undefined Symbol(s)",
        ),
        ("'%s has %d%% of %o', 'Ann', 5, 'x', 'more'", "Ann has 5% of \"x\" more"),
        (
            "{ a: [1, 'b'], 'c d': {}, get e() { throw 1; } }",
            r#"{ a: [ 1, "b" ], "c d": {}, e: [Getter] }"#,
        ),
        (
            "new Map([[1, new Set([2])]]), new Date(0), /a/g",
            "Map { 1 => Set { 2 } } 1970-01-01T00:00:00.000Z /a/g",
        ),
        ("((a) => (a.self = a))(new (class Node {})())", "Node { self: [Circular] }"),
        (
            "[[[[[1]]]]], Uint8Array.of(1), sleep",
            "[ [ [ [ [Array] ] ] ] ] Uint8Array [ 1 ] [Function: sleep]",
        ),
        (
            "new Headers({ a: 1 }), new URL('http://a')",
            r#"Headers { "a" => "1" } URL { href: "http://a/" }"#,
        ),
    ];
    let code = cases.map(|(arguments, _)| format!("console.log({arguments})")).join(";");
    let shown: Vec<_> = logged(&code).await.into_iter().map(|(_, message)| message).collect();
    assert_eq!(shown, cases.map(|(_, expected)| expected));
}

#[tokio::test]
async fn an_exception_that_no_caller_sees_is_logged_with_the_authors_line() {
    let cases = [
        ("\nPromise.reject(new Error('lost'))", "Uncaught (in promise) Error: lost"),
        (
            "\nsetTimeout(() => { throw new Error('lost'); }); await sleep(1)",
            "Uncaught Error: lost",
        ),
        ("\nqueueMicrotask(() => { throw new Error('lost'); })", "Uncaught Error: lost"),
        (
            "\nctx.waitUntil(sleep(1).then(() => { throw new Error('lost'); }))",
            "Uncaught (in waitUntil) Error: lost",
        ),
        ("\nconsole.error(new Error('lost'))", "Error: lost"),
    ];
    for (body, expected) in cases {
        let logs = logged(body).await;
        let [(LogLevel::Error, message)] = &logs[..] else { panic!("{body}: {logs:?}") };
        let (first, frames) = message.split_once('\n').unwrap();
        assert_eq!(first, expected);
        assert!(frames.lines().all(|frame| frame.contains(&format!("{NAME}:3:"))), "{message}");
    }
}

#[tokio::test]
async fn a_rejection_that_is_handled_in_the_same_turn_is_not_logged() {
    assert_eq!(
        logged("const late = Promise.reject(1); await 0; await 0; await late.catch(() => {})")
            .await,
        []
    );
}

#[tokio::test]
async fn a_flood_is_cut_off_by_count_and_by_size_and_the_next_call_starts_afresh() {
    let rig = Rig::handler("for (let i = 0; i < 3000; i++) console.log('x'.repeat(path.slice(1))); return new Response()").await;
    for size in [1, 50_000, 1] {
        rig.text(&format!("/{size}")).await;
        let logs = rig.logs();
        assert!(logs.len() > 10 && logs.len() <= 1001, "{}", logs.len());
        assert!(logs.iter().map(String::len).sum::<usize>() < 300_000);
        assert_eq!(logs.iter().position(|line| line.contains("dropped")), Some(logs.len() - 1));
    }
}
