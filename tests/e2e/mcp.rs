//! The MCP server and its stdio bridge.

mod advice;
mod bridge;
mod lasting;
mod launch;
mod official;
mod protocol;
mod servers;
mod tools;
mod waiting;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use crate::support::*;

const TOOLS: [&str; 6] = ["search", "inspect", "deploy", "invoke", "logs", "remove"];

/// A tool's result.
#[derive(Debug)]
struct Told(Value);

impl Told {
    fn text(&self) -> &str {
        self.0["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{self:?}"))
    }

    fn notes(&self) -> String {
        let notes = self.0["content"].as_array().unwrap().iter().skip(1);
        notes.map(|note| note["text"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    fn ok(&self) -> &str {
        assert_eq!(self.0["isError"], false, "{self:?}");
        self.text()
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(self.ok()).unwrap()
    }

    #[track_caller]
    fn failed(&self) -> &str {
        assert_eq!(self.0["isError"], true, "{self:?}");
        self.text()
    }
}

/// The arguments that a sentence tells the model to send next.
fn next_step(sentence: &str) -> Value {
    let (start, end) = (sentence.find('{').unwrap(), sentence.rfind('}').unwrap());
    serde_json::from_str(&sentence[start..=end]).unwrap()
}

fn message(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

fn tool_call(tool: &str, arguments: Value) -> Value {
    message("tools/call", json!({ "name": tool, "arguments": arguments }))
}

fn tool_names(list: &Value) -> Vec<&str> {
    list["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

async fn use_tool(caller: &Caller, tool: &str, arguments: Value) -> Told {
    Told(caller.post("/mcp", tool_call(tool, arguments)).await.expect(200)["result"].take())
}

/// A process that answers each line of JSON with one.
struct Dialogue {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Dialogue {
    fn with(mut process: Child) -> Self {
        Self { lines: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    async fn say(&mut self, line: impl std::fmt::Display) {
        let input = self.process.stdin.as_mut().unwrap();
        input.write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    async fn hear(&mut self) -> Value {
        let line = soon("a line", self.lines.next_line()).await.unwrap().expect("it has ended");
        serde_json::from_str(&line).unwrap()
    }

    async fn ask(&mut self, line: impl std::fmt::Display) -> Value {
        self.say(line).await;
        self.hear().await
    }

    async fn finish(mut self) {
        drop(self.process.stdin.take());
        assert!(soon("it exits", self.process.wait()).await.unwrap().success());
    }
}
