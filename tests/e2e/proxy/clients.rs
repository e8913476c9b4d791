//! The official Python clients, unchanged, with their base URLs set to our port.

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use crate::support::*;

/// `clients/drive.py`, which says what its commands are.
struct Python {
    process: Child,
    reports: Lines<BufReader<ChildStdout>>,
}

impl Python {
    fn start(agent: &Caller) -> Self {
        let mut process = python("drive.py")
            .envs([
                ("OPENAI_BASE_URL", format!("{}/v1", agent.url)),
                ("ANTHROPIC_BASE_URL", agent.url.clone()),
            ])
            .envs([("OPENAI_API_KEY", &agent.token), ("ANTHROPIC_API_KEY", &agent.token)])
            .spawn()
            .unwrap();
        Self { reports: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    async fn tell(&mut self, command: &str) {
        let input = self.process.stdin.as_mut().unwrap();
        input.write_all(format!("{command}\n").as_bytes()).await.unwrap();
    }

    async fn report(&mut self) -> Value {
        let line = soon("the client reports", self.reports.next_line()).await.unwrap();
        serde_json::from_str(&line.expect("the client has exited")).unwrap()
    }

    async fn run(&mut self, command: &str) -> Value {
        self.tell(command).await;
        self.report().await
    }
}

fn result(text: &str) -> Value {
    json!({ "text": text, "tokens": [INPUT_TOKENS, OUTPUT_TOKENS] })
}

async fn works_through_failures(client: &str, apis: &[&str]) {
    let rig =
        Rig::start(json!({ "breaker.consecutive_failures": 100, "breaker.min_calls": 100 })).await;
    let mut python = Python::start(&rig.alice);
    rig.b.lists(&["m", "other"]);
    assert_eq!(python.run(&format!("{client} models")).await, json!({ "models": ["m", "other"] }));
    for api in apis {
        let stream = format!("{client} {api} stream");
        rig.a.behaves();
        assert_eq!(python.run(&format!("{client} {api}")).await, result("from a"));

        rig.a.by_hand();
        python.tell(&stream).await;
        let mut feed = rig.a.next().await.open();
        for word in ["Hello", " wörld"] {
            feed.text(word);
            assert_eq!(python.report().await, json!({ "delta": word }));
        }
        feed.finish();
        assert_eq!(python.report().await, result("Hello wörld"));

        for end in [Feed::fail, Feed::cut] {
            python.tell(&stream).await;
            end(rig.a.next().await.open());
            assert_eq!(python.report().await, json!({ "delta": "from b" }));
            assert_eq!(python.report().await, result("from b"));
        }

        python.tell(&stream).await;
        let feed = rig.a.next().await.begin("Half");
        assert_eq!(python.report().await, json!({ "delta": "Half" }));
        feed.cut();
        let failure = python.report().await;
        assert_has(
            failure["message"].as_str().unwrap_or_else(|| panic!("{api}: {failure}")),
            "broke off",
        );
        assert!(!failure["error"].as_str().unwrap().contains("Connection"), "{failure}");
    }
    assert_eq!(rig.b.calls().len(), 2 * apis.len());
    // The clients retry on their own, which could hide a failure of ours.
    let calls = [rig.a.calls(), rig.b.calls()].concat();
    assert!(calls.iter().all(|call| call.header("x-stainless-retry-count") == Some("0")));

    rig.a.behaves();
    let (command, count) = match client {
        "openai" => ("openai embeddings", json!({ "embedding": [0.25, -0.5] })),
        _ => ("anthropic count", json!({ "tokens": [INPUT_TOKENS] })),
    };
    assert_eq!(python.run(command).await, count);

    let command = format!("{client} {}", apis[0]);
    rig.world.set("agents.daily_tokens", json!(1)).await;
    assert_eq!(python.run(&command).await["error"], "RateLimitError");
    rig.owner.post("/_api/agents/alice/revoke", json!({})).await.expect(200);
    assert_eq!(python.run(&command).await["error"], "AuthenticationError");
}

#[tokio::test]
async fn openai_streams_through_failover_and_hears_of_a_break() {
    works_through_failures("openai", &["chat", "completions", "responses"]).await;
}

#[tokio::test]
async fn anthropic_streams_through_failover_and_hears_of_a_break() {
    works_through_failures("anthropic", &["messages"]).await;
}

#[tokio::test]
async fn the_example_agent_finds_a_tool_calls_it_and_hands_its_result_to_the_model() {
    let rig = Rig::start(json!({})).await;
    let execute = "return input.text.split(' ').length";
    let tool = json!({ "name": "words", "description": "Counts words.", "execute": execute });
    rig.alice.deploy(tool).await.expect(201);
    rig.a.by_hand();
    let mut agent = python("../../examples/agent.py");
    agent.envs([("SIGIL_URL", &rig.alice.url), ("SIGIL_TOKEN", &rig.alice.token)]);
    let agent = agent.args(["m", "Count these words"]).spawn().unwrap();

    let first = rig.a.next().await;
    assert_eq!(first.json()["tools"][0]["function"]["name"], "alice--words");
    let function = json!({ "name": "alice--words", "arguments": r#"{"text": "a b c"}"# });
    let wish = json!({ "id": "1", "type": "function", "function": function });
    let message = json!({ "role": "assistant", "tool_calls": [wish] });
    first.reply_json(200, json!({ "choices": [{ "index": 0, "message": message }] }));

    let second = rig.a.next().await;
    assert_eq!(second.json()["messages"][2]["content"], "3");
    second.answer("Three.");
    let output = soon("the agent ends", agent.wait_with_output()).await.unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "Three.");
}
