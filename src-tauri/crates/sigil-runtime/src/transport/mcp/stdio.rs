//! MCP on standard input and output, for the bridge.
//!
//! rmcp passes over a line that it cannot parse, which leaves the client waiting for its timeout. So
//! each line is looked at here first.

use std::io;
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::model::{CallToolResult, JsonObject};
use rmcp::service::ServerInitializeError;
use serde::Deserialize;
use serde_json::{Value, json};
use sigil_mcp::ProgressSender;
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader,
    Stdout,
};
use tokio::sync::Mutex;

use super::server::{Server, Tools, failure};

/// rmcp's own limit.
const LINE_BYTES: usize = 16 << 20;
/// For the calls in progress when the input closes. Clients kill a server after about 2 s.
const LAST_ANSWERS: Duration = Duration::from_secs(1);
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

/// The tools of an app in another process.
pub trait McpTools: Send + Sync + 'static {
    /// Takes the `params` of `tools/call`, and gives its `result`, or a sentence for the model.
    fn call(
        &self,
        params: Value,
        progress: Option<ProgressSender>,
    ) -> impl Future<Output = Result<Value, String>> + Send;

    /// A client has asked for the list, and may soon call.
    fn listed(&self);
}

struct Forwarded<T>(T);

impl<T: McpTools> Tools for Forwarded<T> {
    async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        progress: Option<ProgressSender>,
    ) -> CallToolResult {
        let result = self.0.call(json!({ "name": tool, "arguments": arguments }), progress).await;
        let result = result.and_then(|result| {
            serde_json::from_value(result)
                .map_err(|error| format!("Sigil Console's answer cannot be read: {error}."))
        });
        result.unwrap_or_else(failure)
    }

    fn listed(&self) {
        self.0.listed();
    }
}

/// Returns once the input has closed.
pub async fn serve_mcp_stdio(tools: impl McpTools) -> io::Result<()> {
    let (ours, theirs) = tokio::io::duplex(64 << 10);
    let (answers, requests) = tokio::io::split(ours);
    let output = Mutex::new(tokio::io::stdout());
    let serve = async {
        match Server(Forwarded(tools)).serve(tokio::io::split(theirs)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    };
    let speak = async { tokio::try_join!(serve, pass_answers(answers, &output)).map(drop) };
    tokio::select! {
        biased;
        outcome = speak => outcome,
        outcome = pass_requests(requests, &output) => outcome,
    }
}

async fn pass_requests(
    mut server: impl AsyncWrite + Unpin,
    output: &Mutex<Stdout>,
) -> io::Result<()> {
    let mut input = BufReader::new(tokio::io::stdin());
    loop {
        let mut line = read_line(&mut input).await?;
        if line.is_empty() {
            break;
        }
        let refusal = if is_cut(&line) {
            while is_cut(&read_line(&mut input).await?) {}
            let sentence = format!("A message can have at most {} MB.", LINE_BYTES >> 20);
            Some(error(Value::Null, INVALID_REQUEST, &sentence))
        } else {
            refusal_of(&line)
        };
        if let Some(refusal) = refusal {
            write_line(output, &refusal.to_string()).await?;
            continue;
        }
        if !line.ends_with(b"\n") {
            line.push(b'\n');
        }
        server.write_all(&line).await?;
    }
    server.shutdown().await?;
    tokio::time::sleep(LAST_ANSWERS).await;
    Ok(())
}

async fn pass_answers(server: impl AsyncRead + Unpin, output: &Mutex<Stdout>) -> io::Result<()> {
    let mut lines = BufReader::new(server).lines();
    while let Some(line) = lines.next_line().await? {
        write_line(output, &line).await?;
    }
    Ok(())
}

async fn write_line(output: &Mutex<Stdout>, line: &str) -> io::Result<()> {
    let mut output = output.lock().await;
    output.write_all(format!("{line}\n").as_bytes()).await?;
    output.flush().await
}

/// With its line break. Empty at the end of the input.
async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    input.take(LINE_BYTES as u64).read_until(b'\n', &mut line).await?;
    Ok(line)
}

fn is_cut(line: &[u8]) -> bool {
    line.len() == LINE_BYTES && !line.ends_with(b"\n")
}

fn refusal_of(line: &[u8]) -> Option<Value> {
    /// Skipping a value checks neither its depth nor its escapes, so an id can often still be read.
    #[derive(Deserialize)]
    struct Envelope {
        id: Value,
    }

    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    match serde_json::from_slice(line) {
        Ok(Value::Array(_)) => Some(error(
            Value::Null,
            INVALID_REQUEST,
            "Batches are not taken. Send one message a line.",
        )),
        Err(problem) if !line.is_empty() => {
            let id = serde_json::from_slice(line).ok().map(|Envelope { id }| id);
            let id = id.filter(|id| id.is_string() || id.is_number()).unwrap_or_default();
            Some(error(id, PARSE_ERROR, &format!("The message cannot be read as JSON: {problem}.")))
        }
        _ => None,
    }
}

fn error(id: Value, code: i32, sentence: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": sentence } })
}
