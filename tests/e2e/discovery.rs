//! Finding capabilities by their words, and by their meaning.

mod meaning;
mod words;

use crate::support::*;

async fn offer(caller: &Caller, name: &str, mut fields: Value) {
    (fields["name"], fields["execute"]) = (name.into(), "return 1".into());
    caller.deploy(fields).await.expect(201);
}

async fn describe(caller: &Caller, capabilities: &[(&str, &str)]) {
    for (name, description) in capabilities {
        offer(caller, name, json!({ "description": description })).await;
    }
}

/// `rest` is more of the query string.
async fn search(caller: &Caller, words: &str, rest: &str) -> Value {
    let request = caller.request(Method::GET, &format!("/_api/query?{rest}"));
    Reply::to(request.query(&[("q", words)])).await.expect(200)
}

fn names(page: &Value) -> Vec<String> {
    let short = |name: &Value| name.as_str().unwrap().split_once("--").unwrap().1.to_owned();
    column(page, "capability").iter().map(short).collect()
}

async fn found(caller: &Caller, words: &str) -> Vec<String> {
    names(&search(caller, words, "").await)
}
