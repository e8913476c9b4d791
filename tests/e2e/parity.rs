//! Code that was written for Cloudflare Workers gives the same answers through the port.

use std::collections::BTreeMap;

use base64::prelude::*;
use serde::Deserialize;

use crate::support::*;

/// Model-written, with the answer that workerd 2026-12-11 gave at compatibility date 2026-04-03.
#[derive(Deserialize)]
struct Recorded {
    name: String,
    code: String,
    request: Asked,
    expect: Answer,
}

#[derive(Deserialize)]
struct Asked {
    method: String,
    query: String,
    headers: BTreeMap<String, String>,
    body_base64: Option<String>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Answer {
    status: u16,
    headers: BTreeMap<String, String>,
    body_base64: String,
}

/// A development build is slow, and these tests are not about speed.
const SETTINGS: &str = "local: { cpu_time: 60s, timeout: 120s }";

#[tokio::test]
async fn capabilities_give_the_answers_that_were_recorded_on_workerd() {
    let world = World::start(SETTINGS).await;
    let mut alice = world.agent("alice").await;
    let client = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    alice.http = client.build().unwrap();

    let lines = Vec::from_iter(include_str!("parity/capabilities.jsonl").lines());
    assert_eq!(lines.len(), 50);
    for line in lines {
        let Recorded { name, code, request: asked, expect } = serde_json::from_str(line).unwrap();
        alice.deploy(json!({ "name": name, "code": code })).await.expect(201);

        let path = format!("/run/{name}?{}", asked.query);
        let mut request = alice.request(asked.method.parse().unwrap(), &path);
        for (name, value) in asked.headers {
            request = request.header(name, value);
        }
        if let Some(body) = asked.body_base64 {
            request = request.body(BASE64_STANDARD.decode(body).unwrap());
        }
        let response = request.send().await.unwrap();
        let headers = (response.headers().iter())
            .filter(|(name, _)| {
                *name == "content-type" || expect.headers.contains_key(name.as_str())
            })
            .map(|(name, value)| (name.to_string(), value.to_str().unwrap().to_owned()))
            .collect();
        let status = response.status().as_u16();
        let body = response.bytes().await.unwrap();
        let answer = Answer { status, headers, body_base64: BASE64_STANDARD.encode(&body) };
        assert_eq!(answer, expect, "{name} answered {body:?}");
    }
}

#[tokio::test]
async fn libraries_from_npm_deploy_and_answer_as_on_workerd() {
    let libraries = workerd::answers(&["library-"]);
    let names = Vec::from_iter(libraries.iter().map(|library| &library.name["library-".len()..]));
    assert_eq!(names, ["date-fns", "hono", "jose", "marked", "zod"]);

    check_through_the_port(&libraries).await;
}

#[tokio::test]
async fn kv_answers_as_on_workerd() {
    check_through_the_port(&workerd::answers(&["kv"])).await;
}

#[tokio::test]
async fn d1_answers_as_miniflares_does() {
    check_through_the_port(&workerd::answers(&["d1"])).await;
}

#[tokio::test]
async fn typescript_answers_as_on_workerd_after_esbuild() {
    check_through_the_port(&workerd::answers(&["typescript"])).await;
}

async fn check_through_the_port(subjects: &[workerd::Subject]) {
    let world = World::start(SETTINGS).await;
    let alice = world.agent("alice").await;
    let mut faults = Vec::new();
    for subject in subjects {
        let workerd::Subject { name, code, bindings, cases } = subject;
        alice.deploy(json!({ "name": name, "code": code, "bindings": bindings })).await.expect(201);
        for case in cases {
            let ours = alice.call(&format!("{name}/{}", case.name)).await.ok();
            faults.extend(case.fault(subject, &ours));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
