//! Answers recorded on workerd (2026-12-11, compatibility date 2026-04-03), which ours must equal.
//! The cases are model-written.

use std::collections::BTreeMap;

use base64::prelude::*;
use http::Request;
use serde::Deserialize;

use crate::rig::*;

#[derive(Deserialize)]
struct Case {
    name: String,
    code: String,
    request: Sent,
    expect: Expected,
}

#[derive(Deserialize)]
struct Sent {
    method: String,
    query: String,
    headers: BTreeMap<String, String>,
    body_base64: Option<String>,
}

#[derive(Deserialize)]
struct Expected {
    status: u16,
    headers: BTreeMap<String, String>,
    body_base64: String,
}

#[tokio::test]
async fn whole_capabilities() {
    let sandbox = sandbox();
    for line in include_str!("workerd/capabilities.jsonl").lines() {
        let Case { name, code, request: sent, expect } = serde_json::from_str(line).unwrap();
        let mut request = Request::builder()
            .method(&*sent.method)
            .uri(format!("http://tool.test/?{}", sent.query));
        for (name, value) in sent.headers {
            request = request.header(name, value);
        }
        let body = BASE64_STANDARD.decode(sent.body_base64.unwrap_or_default()).unwrap();

        let rig = Rig::load(&sandbox, module(&code), LIMITS).await.unwrap();
        let answer = rig.send(request.body(whole(body)).unwrap()).await.unwrap();
        let (head, body) =
            answer.unwrap_or_else(|failure| panic!("{name}: {failure:?}")).into_parts();
        assert_eq!(head.status, expect.status, "{name}");
        for (header, value) in expect.headers {
            assert_eq!(head.headers[&header], value, "{name}");
        }
        assert_eq!(
            bytes(body).await,
            bytes::Bytes::from(BASE64_STANDARD.decode(expect.body_base64).unwrap()),
            "{name}"
        );
        assert_eq!(rig.logs(), [""; 0], "{name}");
    }
}

#[tokio::test]
async fn single_expressions() {
    let ours = Rig::module(include_str!("workerd/expressions.js")).await.text("/").await;
    let recorded = include_str!("workerd/expressions.txt");
    let differences: Vec<_> = (ours.lines().zip(recorded.lines()))
        .filter(|(ours, recorded)| ours != recorded)
        .map(|(ours, recorded)| format!("ours     {ours}\nworkerd  {recorded}"))
        .collect();
    assert!(differences.is_empty(), "\n{}", differences.join("\n"));
    assert_eq!(ours.lines().count(), recorded.lines().count());
}
