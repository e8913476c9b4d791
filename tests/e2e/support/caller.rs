use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::column;

/// Somebody with a token.
#[derive(Clone)]
pub struct Caller {
    pub url: String,
    pub token: String,
    pub http: reqwest::Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null unless the body is JSON.
    pub json: Value,
}

impl Caller {
    pub fn new(url: &str, token: &str) -> Self {
        let http = sigil_runtime::client_builder().tls_certs_only([]).build().unwrap();
        Self { url: url.into(), token: token.into(), http }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }

    pub async fn send(&self, method: Method, path: &str, body: Value) -> Reply {
        Reply::to(self.request(method, path).json(&body)).await
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.send(Method::POST, path, body).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    pub async fn deploy(&self, request: Value) -> Reply {
        self.post("/_api/deploy", request).await
    }

    /// Deploys an `execute` body, which must succeed.
    pub async fn define(&self, name: &str, execute: &str) -> Value {
        self.deploy(json!({ "name": name, "execute": execute })).await.expect(201)
    }

    /// `name` may go on with a path and a query.
    pub async fn call(&self, name: &str) -> Reply {
        self.get(&format!("/run/{name}")).await
    }

    pub fn start_call(&self, name: &str) -> JoinHandle<Reply> {
        tokio::spawn(Reply::to(self.request(Method::GET, &format!("/run/{name}"))))
    }

    /// `route` takes `{capability}`.
    pub async fn act(&self, route: &str, name: &str) -> Reply {
        let method = if route == "remove" { Method::DELETE } else { Method::POST };
        self.send(method, &format!("/_api/{route}"), json!({ "capability": name })).await
    }

    pub async fn inspect(&self, name: &str) -> Reply {
        self.get(&format!("/_api/inspect/{name}")).await
    }

    pub async fn log(&self, name: &str) -> String {
        let entries = self.get(&format!("/_api/logs/{name}")).await.expect(200);
        column(&entries, "message")
            .iter()
            .map(|message| format!("{}\n", message.as_str().unwrap()))
            .collect()
    }

    pub async fn runs(&self, name: &str) -> Value {
        self.get(&format!("/_api/runs/{name}")).await.expect(200)
    }

    /// Until so many have ended and none is running. Returns them, the oldest first.
    pub async fn until_runs(&self, name: &str, count: usize) -> Vec<Value> {
        let mut items = Vec::new();
        super::eventually(&format!("{name} has run {count} times"), async || {
            let runs = self.runs(name).await;
            items = runs["items"].as_array().unwrap().iter().rev().cloned().collect();
            items.len() >= count && runs["schedule"]["running"] != true
        })
        .await;
        assert_eq!(items.len(), count, "{items:?}");
        items
    }

    /// As the owner.
    pub async fn pause(&self, name: &str, paused: bool) -> Value {
        let path = format!("/_api/schedules/{name}");
        self.send(Method::PATCH, &path, json!({ "paused": paused })).await.expect(200)
    }

    /// As the owner.
    pub async fn add_agent(&self, name: &str) -> Caller {
        let added = self.post("/_api/agents", json!({ "name": name })).await.expect(201);
        Self { token: added["token"].as_str().unwrap().into(), ..self.clone() }
    }

    /// As the owner: the short names of the residents, the next victim first.
    pub async fn residents(&self) -> Vec<String> {
        let names = column(&self.get("/_api/slots").await.expect(200), "capability");
        names
            .iter()
            .map(|name| name.as_str().unwrap().split_once("--").unwrap().1.to_owned())
            .collect()
    }

    /// As the owner: approves the deploy that this was the answer to.
    pub async fn approve(&self, waiting: &Value, secrets: Value) -> Reply {
        let approval = json!({ "capability": waiting["capability"], "version": waiting["version"], "secrets": secrets });
        self.post("/_api/grants/approve", approval).await
    }

    /// As the owner.
    pub async fn set_secret(&self, name: &str, value: &str) -> Reply {
        self.send(Method::PUT, &format!("/_api/secrets/{name}"), json!({ "value": value })).await
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::read(request.send().await.unwrap()).await
    }

    pub async fn read(response: reqwest::Response) -> Self {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap();
        Self { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text }
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.json
    }

    /// The text of a 200.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 200, "{}", self.text);
        self.text
    }

    /// Returns the error's sentence.
    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> &str {
        assert_eq!(
            (self.status, self.json["code"].as_str()),
            (status, Some(code)),
            "{}",
            self.text
        );
        // The model APIs keep it a level deeper.
        let error = &self.json["error"];
        error.get("message").unwrap_or(error).as_str().unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn was_cold(&self) -> bool {
        self.header("x-sigil-cold-start") == Some("true")
    }
}
