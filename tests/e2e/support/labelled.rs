//! The model-labelled capabilities and queries of `tests/discovery`.

use super::{Caller, Method, Reply, Value, column};

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each is a deploy request.
pub fn capabilities() -> Vec<Value> {
    let mut capabilities = lines(include_str!("../../discovery/capabilities.jsonl"));
    capabilities.iter_mut().for_each(|capability| capability["execute"] = "return 1".into());
    capabilities
}

/// Each has `q`, and the name that is `wanted`.
pub fn queries() -> Vec<Value> {
    lines(include_str!("../../discovery/queries.jsonl"))
}

pub async fn deploy(owner: &Caller) {
    for capability in capabilities() {
        owner.deploy(capability).await.expect(201);
    }
}

pub async fn ask(caller: &Caller, query: &Value, mode: &str) -> Value {
    let parameters = [("q", query["q"].as_str().unwrap()), ("mode", mode)];
    Reply::to(caller.request(Method::GET, "/_api/query").query(&parameters)).await.expect(200)
}

/// The queries whose capability is not among the first three.
pub async fn missed(owner: &Caller) -> Vec<String> {
    let mut missed = Vec::new();
    for query in queries() {
        let wanted = format!("owner--{}", query["wanted"].as_str().unwrap());
        if !column(&ask(owner, &query, "find").await, "capability").contains(&wanted.into()) {
            missed.push(query["q"].to_string());
        }
    }
    missed
}
