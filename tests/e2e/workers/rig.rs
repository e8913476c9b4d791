use std::time::{SystemTime, UNIX_EPOCH};

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use reqwest::RequestBuilder;
use reqwest::multipart::{Form, Part};
use sigil_workers::{Binding, MODULE_TYPE, Program, Script, Source, Unit};

use crate::support::cloudflare::{ACCOUNT_ID, Double};
use crate::support::{Method, Reply, Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Pool,
    Platform,
    Dynamic,
}

pub const PLACES: [Place; 3] = [Place::Pool, Place::Platform, Place::Dynamic];

pub struct Rig {
    pub double: Double,
    pub key: Ed25519KeyPair,
}

/// A program that has been put where it runs.
pub struct Installed {
    pub url: String,
    /// Those of a good pass.
    pub claims: Value,
    pub package: Option<Vec<u8>>,
}

/// A forwarded call's answer, taken out of its frames.
#[derive(Debug, Default)]
pub struct Framed {
    pub stamp: String,
    pub kinds: String,
    pub head: Value,
    pub body: String,
    pub fault: Value,
    /// As `unit level message`.
    pub logs: Vec<String>,
}

pub fn execute(name: &str, body: &str) -> Unit {
    let (name, source) = (format!("alice--{name}"), Source::Execute(body.into()));
    Unit {
        name,
        version: 1,
        source,
        imports: None,
        node: false,
        schema: None,
        bindings: vec![],
        requires: vec![],
    }
}

pub fn module(name: &str, code: &str) -> Unit {
    Unit { source: Source::Module(code.into()), ..execute(name, "") }
}

pub fn secret(name: &str, value: &str) -> Binding {
    Binding::Secret { name: name.into(), value: value.into() }
}

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

pub fn sign(key: &Ed25519KeyPair, claims: &Value) -> String {
    let claims = BASE64.encode(claims.to_string());
    format!("{claims}.{}", BASE64.encode(key.sign(claims.as_bytes())))
}

impl Rig {
    pub async fn start() -> Self {
        let key = Ed25519KeyPair::from_seed_unchecked(&[1; 32]).unwrap();
        Self { double: Double::start().await, key }
    }

    pub fn program(&self, units: Vec<Unit>) -> Program {
        let public_key = self.key.public_key().as_ref().try_into().unwrap();
        Program { public_key, units, published_key_hash: None, schedule: None }
    }

    /// `path` follows the account's.
    pub fn api(&self, method: Method, path: &str) -> RequestBuilder {
        self.double.client.request(method, &format!("/client/v4/accounts/{ACCOUNT_ID}/{path}"))
    }

    pub async fn put(&self, path: &str, script: &Script) -> Reply {
        let mut form = Form::new().text("metadata", script.metadata(&[]).to_string());
        for module in &script.modules {
            let part = Part::text(module.text.to_string()).file_name(module.name.clone());
            form = form.part(module.name.clone(), part.mime_str(MODULE_TYPE).unwrap());
        }
        Reply::to(self.api(Method::PUT, path).multipart(form)).await
    }

    /// Gives its URL.
    pub async fn serve(&self, name: &str, script: &Script) -> String {
        self.put(&format!("workers/scripts/{name}"), script).await.expect(200);
        let enable = self.api(Method::POST, &format!("workers/scripts/{name}/subdomain"));
        Reply::to(enable.json(&json!({ "enabled": true }))).await.expect(200);
        self.double.worker(name)
    }

    pub async fn store(&self, name: &str, title: &str) -> Binding {
        let create = self.api(Method::POST, "storage/kv/namespaces");
        let created = Reply::to(create.json(&json!({ "title": title }))).await.expect(200);
        let namespace_id = created["result"]["id"].as_str().unwrap().into();
        Binding::Kv { name: name.into(), namespace_id }
    }

    pub async fn install(&self, place: Place, units: Vec<Unit>) -> Installed {
        let program = self.program(units);
        let Unit { name, version, .. } = &program.units[0];
        let (url, build, package) = match place {
            Place::Pool => {
                (self.serve(name, &program.script()).await, program.script().build, None)
            }
            Place::Platform => {
                let create = self.api(Method::POST, "workers/dispatch/namespaces");
                Reply::to(create.json(&json!({ "name": "all" }))).await;
                let path = format!("workers/dispatch/namespaces/all/scripts/{name}");
                self.put(&path, &program.script()).await.expect(200);
                let dispatcher = Script::dispatcher(program.public_key, "all");
                (self.serve("dispatcher", &dispatcher).await, program.script().build, None)
            }
            Place::Dynamic => {
                let package = program.package().unwrap();
                let gateway = Script::gateway(program.public_key, &package.kv_namespace_ids);
                (self.serve("gateway", &gateway).await, package.build, Some(package.bytes))
            }
        };
        let claims = json!({
            "use": "call", "name": name, "version": version, "build": build,
            "exp": now() + 3600, "script": name,
        });
        Installed { url, claims, package }
    }

    pub fn forward(&self, to: &Installed, pass: &str, body: &str) -> RequestBuilder {
        let headers = [["x-sigil-caller", "bob"], ["user-agent", "Python-urllib/3"]];
        let head = json!({ "method": "PUT", "url": "http://capability.localhost/a?b", "headers": headers });
        let package = to.package.as_deref().unwrap_or_default();
        let request = (self.double.client.http.post(format!("{}/", to.url)))
            .header("x-sigil-pass", pass)
            .header("x-sigil-request", BASE64.encode(head.to_string()))
            .body([package, body.as_bytes()].concat());
        if package.is_empty() { request } else { request.header("x-sigil-package", package.len()) }
    }

    pub async fn call(&self, to: &Installed, body: &str) -> Framed {
        Framed::to(self.forward(to, &sign(&self.key, &to.claims), body)).await
    }

    /// The stamp on a call whose pass differs in these claims.
    pub async fn stamp_with(&self, to: &Installed, changes: Value) -> String {
        let mut claims = to.claims.clone();
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        Framed::to(self.forward(to, &sign(&self.key, &claims), "")).await.stamp
    }
}

impl Framed {
    pub async fn to(request: RequestBuilder) -> Self {
        let mut response = request.send().await.unwrap();
        let stamp = response.headers().get("x-sigil-stamp").map_or("", |it| it.to_str().unwrap());
        let mut framed = Self { stamp: stamp.into(), ..Self::default() };
        let mut bytes = vec![];
        while let Ok(Some(chunk)) = response.chunk().await {
            bytes.extend(chunk);
        }
        if framed.stamp != "ran" {
            return Self { body: String::from_utf8(bytes).unwrap(), ..framed };
        }
        let mut rest = &bytes[..];
        while let [kind, a, b, c, d, tail @ ..] = rest {
            let payload;
            (payload, rest) = tail.split_at(u32::from_be_bytes([*a, *b, *c, *d]) as usize);
            let value: Value = serde_json::from_slice(payload).unwrap_or_default();
            framed.kinds.push(char::from(*kind));
            match kind {
                b'H' => framed.head = value,
                b'F' => framed.fault = value,
                b'B' => framed.body += &String::from_utf8_lossy(payload),
                b'L' => framed.logs.push(
                    ["unit", "level", "message"].map(|key| value[key].as_str().unwrap()).join(" "),
                ),
                _ => {}
            }
        }
        framed
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:?}"))
    }
}
