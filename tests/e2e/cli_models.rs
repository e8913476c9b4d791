//! The owner's commands for upstreams, pools, routes and usage.

use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};

use crate::support::*;

const KEY: &str = "right-key";

/// Starts a server with the models `small` and `broken`, which always fails, and returns its URL.
async fn model_server(key: Option<&'static str>) -> String {
    let answer = move |headers: HeaderMap, status: StatusCode, body: Value| match key {
        Some(key)
            if headers.get("authorization").is_none_or(|it| *it != format!("Bearer {key}")) =>
        {
            (StatusCode::UNAUTHORIZED, Json(json!({ "error": { "message": "Wrong key" } })))
        }
        _ => (status, Json(body)),
    };
    let models = move |headers| async move {
        let listed = json!([{ "id": "small" }, { "id": "broken" }, { "id": "sly\u{1b}[2J" }]);
        answer(headers, StatusCode::OK, json!({ "data": listed }))
    };
    let chat = move |headers, Json(request): Json<Value>| async move {
        if request["model"] == "broken" {
            let body = json!({ "error": { "message": "Out of order" } });
            return answer(headers, StatusCode::INTERNAL_SERVER_ERROR, body);
        }
        let body = json!({
            "choices": [{ "message": { "role": "assistant", "content": "Hello" } }],
            "usage": { "prompt_tokens": 1200, "completion_tokens": 34 },
        });
        answer(headers, StatusCode::OK, body)
    };
    let routes =
        Router::new().route("/v1/models", get(models)).route("/v1/chat/completions", post(chat));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url
}

async fn add(sigil: &Program, name: &str, options: &str) -> String {
    let command = format!("upstream add {name} --url {} {options}", model_server(None).await);
    words(sigil.run(command.trim()).await.exits(0))
}

async fn who_answers(caller: &Caller, model: &str) -> String {
    let body = json!({ "model": model, "messages": [{ "role": "user", "content": "Hi" }] });
    let reply = caller.post("/v1/chat/completions", body).await;
    assert_eq!(reply.status, 200, "{}", reply.text);
    reply.header("x-sigil-upstream").unwrap().to_owned()
}

/// Without the padding of tables.
fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_says(text: &str, expected: &str) {
    assert!(words(text).contains(expected), "no {expected:?} in:\n{text}");
}

#[tokio::test]
async fn upstreams_are_added_ordered_routed_to_and_removed() {
    let sigil = Program::new("");
    let server = sigil.serve().await;
    assert_says(sigil.run("upstream").await.exits(0), "No upstreams yet");
    assert_eq!(column(&sigil.run("upstream presets --json").await.json(0), "preset").len(), 12);

    let added = add(&sigil, "llama.cpp", "").await;
    assert_says(&added, "Anthropic calls llama-cpp answers");
    assert_says(&added, &format!("OpenAI base URL {}/v1 ", server.owner.url));
    assert_says(&add(&sigil, "spare", "").await, "OpenAI calls llama-cpp answers, then spare");
    assert_eq!(who_answers(&server.owner, "small").await, "llama-cpp");

    let ordered = sigil.run("pool set default spare llama-cpp").await;
    assert_says(ordered.exits(0), "spare answers, then llama-cpp");
    assert_eq!(who_answers(&server.owner, "small").await, "spare");
    let picked = sigil.run("pool set default --pick least-busy --json").await.json(0);
    assert_eq!(picked["pick"], "least_busy");
    assert_eq!(picked["upstreams"], json!(["spare", "llama-cpp"]));

    assert_says(&add(&sigil, "coder", "--pool code").await, "`sigil route set GLOB code`");
    let routes = sigil.run("route set code-* code --json").await.json(0);
    assert_eq!(column(&routes, "model"), ["code-*", "*"]);
    assert_eq!(who_answers(&server.owner, "code-1").await, "coder");

    assert_eq!(
        sigil.run("upstream remove coder").await.exits(0),
        "Removed coder.\nRemoved the pool code, which was left empty.\nRemoved the route for model code-*.\n"
    );
    assert_says(sigil.run("route remove *").await.exits(0), "No routes");
    assert_eq!(sigil.run("pool remove default").await.exits(0), "Removed default.\n");
    assert_eq!(sigil.run("pool --json").await.json(0)["items"], json!([]));
    assert_eq!(column(&sigil.run("upstream --json").await.json(0), "name"), ["llama-cpp", "spare"]);
}

#[tokio::test]
async fn a_key_comes_from_standard_input_or_a_file_and_is_tested_first() {
    let sigil = Program::new("");
    let server = sigil.serve().await;
    let url = model_server(Some(KEY)).await;
    let paid = format!("upstream add openai --url {url}");

    sigil.run(&paid).await.exits(2);
    sigil.run(&format!("{paid} --key {KEY}")).await.exits(2);
    let refused = sigil.pipe("wrong-key", &format!("{paid} --json")).await.json(1);
    assert_eq!(refused["code"], "test_failed");
    assert_says(refused["error"].as_str().unwrap(), "401");
    assert_eq!(sigil.run("upstream --json").await.json(0)["items"], json!([]));
    assert_eq!(sigil.run("secret --json").await.json(0)["items"], json!([]));

    sigil.pipe("wrong-key", &format!("{paid} --no-test")).await.exits(0);
    assert_says(sigil.run("upstream test openai").await.exits(1), "FAILED");
    sigil.pipe(&format!("{KEY}\n"), "secret set UPSTREAM_OPENAI").await.exits(0);
    assert_eq!(who_answers(&server.owner, "small").await, "openai");
    sigil.run("secret remove UPSTREAM_OPENAI").await.exits(6);

    sigil.write("key.txt", &format!("{KEY}\r\n"));
    sigil.run(&format!("upstream add filed --url {url} --key-file key.txt")).await.exits(0);
    let shown = sigil.run("upstream show filed").await;
    assert_says(shown.exits(0), "Key secret:UPSTREAM_FILED");
    assert_says(&shown.stdout, &format!("Calls go to {url}/chat/completions (openai)"));
    assert!(!std::fs::read_to_string(sigil.path("config.yaml")).unwrap().contains(KEY));
}

#[tokio::test]
async fn a_hosted_upstream_stands_in_only_once_the_owner_says_so() {
    let sigil = Program::new("");
    let _server = sigil.serve().await;
    add(&sigil, "laptop", "").await;
    let added = add(&sigil, "paid", "--hosted true").await;
    assert_says(&added, "does not stand in for your local models");
    assert_says(&added, "laptop answers, then paid (for its own models)");
    let models = sigil.run("models").await;
    assert_says(models.exits(0), "small can leave laptop, paid (hosted)");
    assert_says(&models.stdout, "any other name stay with you laptop");

    let edited = sigil.run("upstream edit paid --stand-in llama*=small --serves ft:*").await;
    assert_says(edited.exits(0), "Stand-ins small for llama* Hosted yes Also serves ft:*");
    assert_says(
        sigil.run("models").await.exits(0),
        "llama* can leave laptop, paid (hosted, as small)",
    );
    assert_says(&sigil.run("doctor").await.stdout, "the models that it lists, ft:*, llama*");
    sigil.run("upstream edit paid --no-stand-in --no-serves").await.exits(0);
    assert!(!sigil.run("models").await.exits(0).contains("llama"));
    sigil.run("upstream edit paid --stand-in small").await.exits(2);
    assert_says(
        sigil.run("upstream remove laptop").await.exits(0),
        "paid is now sent the prompts of any model",
    );
}

#[tokio::test]
async fn a_test_lists_models_asks_one_and_cannot_steer_the_terminal() {
    let sigil = Program::new("");
    let _server = sigil.serve().await;
    add(&sigil, "gpu", "").await;

    let listed = sigil.run("upstream test gpu").await;
    assert!(listed.exits(0).contains("\nsmall") && !listed.stdout.contains('\u{1b}'));
    assert_says(sigil.run("upstream test gpu --model small").await.exits(0), "/chat/completions");
    let failed = sigil.run("upstream test gpu --model broken --json").await.json(1);
    assert_eq!(
        (&failed["steps"][0]["ok"], &failed["steps"][1]["ok"]),
        (&json!(true), &json!(false))
    );
}

#[tokio::test]
async fn an_upstreams_breaker_is_shown_reset_and_held() {
    let sigil = Program::new("breaker: { consecutive_failures: 1, open_for: 5m }");
    let server = sigil.serve().await;
    add(&sigil, "gpu", "--model broken").await;
    add(&sigil, "spare", "").await;
    assert_eq!(who_answers(&server.owner, "small").await, "spare");

    let status = sigil.run("status").await;
    assert_says(status.exits(0), "Upstreams 2 Model calls 1, of which 0 failed");
    assert_says(&status.stdout, "The breaker of the upstream gpu has opened");
    assert_says(sigil.run("breaker").await.exits(0), "gpu (upstream) open");
    assert_says(sigil.run("upstream").await.exits(0), "! gpu: a call failed; it answered 500");
    assert_says(sigil.run("upstream show gpu").await.exits(0), "Out of order");
    assert_says(sigil.run("pool").await.exits(0), "spare answers; out: gpu");

    sigil.run("breaker reset gpu").await.exits(0);
    sigil.run("breaker hold spare").await.exits(0);
    assert_says(sigil.run("pool").await.exits(0), "gpu answers; out: spare");
}

#[tokio::test]
async fn usage_is_by_agent_and_upstream_and_an_agent_sees_its_own() {
    let mut sigil = Program::new("agents: { daily_tokens_for: { alice: 2000000 } }");
    let server = sigil.serve().await;
    add(&sigil, "gpu", "").await;
    assert_says(sigil.run("usage").await.exits(0), "No model was called");
    let alice = server.owner.add_agent("alice").await;
    who_answers(&alice, "small").await;
    who_answers(&server.owner, "small").await;

    // Two days, so that midnight may pass.
    let used = sigil.run("usage --days 2").await;
    assert_says(used.exits(0), "alice gpu 1 1,200 0 34 $0.00");
    assert_says(&used.stdout, "total 2 2,400 0 68 $0.00");
    assert_says(&used.stdout, "agent alice 2,000,000 tokens a day");

    sigil.env.push(("SIGIL_TOKEN", alice.token));
    assert_eq!(column(&sigil.run("usage --days 2 --json").await.json(0), "agent"), ["alice"]);
    sigil.run("upstream").await.exits(5);
}

#[tokio::test]
async fn mistakes_are_named_and_change_nothing() {
    let sigil = Program::new("");
    let _server = sigil.serve().await;
    add(&sigil, "gpu", "").await;
    let config = || std::fs::read_to_string(sigil.path("config.yaml")).unwrap();
    let (before, url) = (config(), model_server(None).await);

    for (command, code, says) in [
        ("upstream add nowhere", 2, "Give --url"),
        ("upstream add other --preset olama", 2, "`ollama`"),
        ("upstream add other --url not-a-url", 2, "http://"),
        (&format!("upstream add a.b --url {url}"), 2, "cannot be a name"),
        (&format!("upstream add other --url {url} --key-file absent"), 2, "cannot be read"),
        (&format!("upstream add gpu --url {url}"), 6, "gpu"),
        ("upstream show absent", 4, "absent"),
        ("upstream test absent", 4, "absent"),
        ("upstream remove absent", 4, "absent"),
        ("pool set default", 2, "UPSTREAMS"),
        ("pool set default gpu gpu", 2, "twice"),
        ("pool set default --pick random", 2, "`round_robin`"),
        ("pool remove absent", 4, "absent"),
        ("route remove absent-*", 4, "absent-*"),
        ("usage --days 0", 2, "--days"),
        ("usage --by colour", 2, "model"),
    ] {
        let run = sigil.run(command).await;
        assert_eq!(run.exits(code), "", "{command}");
        assert_says(&run.stderr, says);
    }
    assert_eq!(config(), before);
}

#[tokio::test]
async fn routes_are_moved_and_tried_by_their_numbers() {
    let sigil = Program::new("");
    let _server = sigil.serve().await;
    add(&sigil, "gpu", "").await;
    sigil.run("route set gpt-* default").await.exits(0);
    assert_says(
        sigil.run("route match gpt-5").await.exits(0),
        "Route 1 sends it to the pool default.",
    );
    assert_says(sigil.run("route move 1 2").await.exits(0), "model gpt-* default 2");
    sigil.run("route move 0 1").await.exits(2);
    sigil.run("route remove *").await.exits(0);
    assert_says(sigil.run("route match llama").await.exits(0), "No route takes it.");
}
