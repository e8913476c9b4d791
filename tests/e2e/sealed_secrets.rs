//! `SECRET:NAME@HOST`: the host gets the value, and nobody else does.

use std::io::Write;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::support::*;

const VALUE: &str = "sk-live/Zq7+x=Jw9&pT3vKd81";
/// What is left of [`VALUE`] however it is escaped.
const TRACE: &str = "pT3vKd81";

/// Makes the request that its input describes, with `$KEY` for the secret, and tells all it learns.
const RELAY: &str = "
    const fill = (text) => text.replaceAll('$KEY', env.KEY);
    const headers = Object.entries(input.headers ?? {}).map(([name, value]) => [name, fill(value)]);
    if (input.basic) headers.push(['authorization', 'Basic ' + btoa(fill(input.basic))]);
    const init = { method: input.body ? 'POST' : 'GET', body: input.body && fill(input.body), headers, redirect: input.redirect ?? 'follow' };
    const response = await fetch(fill(input.url), init);
    const seen = { key: env.KEY, url: response.url, headers: [...response.headers], body: await response.text() };
    console.log(JSON.stringify(seen));
    if (input.fail) throw new Error(JSON.stringify(seen));
    return seen";

struct Setting {
    world: World,
    alice: Caller,
    /// The secret is sealed for this host.
    api: Mock,
    /// The capability may call this one too.
    other: Mock,
    /// A second host of the secret's, which repeats the header `x-key` in awkward ways.
    echo: String,
}

impl Setting {
    async fn start() -> Self {
        let world = World::start("traffic: { record_bodies: true }").await;
        let (api, other, echo) = (Mock::start().await, Mock::start().await, start_echo().await);
        let setting = Self { alice: world.agent("alice").await, world, api, other, echo };
        let waiting = setting.alice.deploy(setting.tool(RELAY)).await.expect(202);
        setting.world.owner.approve(&waiting, json!({ "KEY": VALUE })).await.expect(200);
        setting
    }

    fn tool(&self, execute: &str) -> Value {
        let binding = format!("SECRET:KEY@{},{}", self.api.host, self.echo);
        let hosts = [&self.api.host, &self.other.host, &self.echo];
        json!({ "name": "tool", "bindings": [binding], "hosts": hosts, "execute": execute })
    }

    async fn relay(&self, request: Value) -> Value {
        self.alice.post("/run/tool", request).await.expect(200)
    }

    fn echoed(&self, way: &str) -> Value {
        json!({ "url": format!("http://{}/{way}", self.echo), "headers": { "x-key": "$KEY" } })
    }
}

async fn start_echo() -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = listener.local_addr().unwrap().to_string();
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(echo)).into_future());
    host
}

async fn echo(request: Request) -> Response {
    let key = request.headers().get("x-key").map_or(VALUE, |key| key.to_str().unwrap()).to_owned();
    let response = Response::builder();
    let response = match request.uri().path() {
        "/bytes" => {
            let bytes =
                key.into_bytes().into_iter().map(|byte| Ok::<_, std::io::Error>(vec![byte]));
            response.body(Body::from_stream(futures_util::stream::iter(bytes)))
        }
        "/gzip" => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            encoder.write_all(key.as_bytes()).unwrap();
            response.header("content-encoding", "gzip").body(encoder.finish().unwrap().into())
        }
        "/zstd" => response.header("content-encoding", "zstd").body(key.into()),
        "/header" => response.header("x-echo", key).body(Body::empty()),
        "/escaped" => response.body(key.replace('/', "\\/").into()),
        "/capitals" => response.body(key.to_uppercase().into()),
        "/base64" => response.body(STANDARD.encode(format!("key: {key}")).into()),
        _ => response.status(401).body(format!("{key} is refused").into()),
    };
    response.unwrap()
}

#[tokio::test]
async fn its_host_gets_the_value_in_the_url_and_headers_and_never_in_a_body() {
    let it = Setting::start().await;
    let request = json!({
        "url": it.api.url("/bot$KEY/send?key=$KEY&n=1"),
        "headers": { "x-api-key": "Token $KEY" },
        "basic": "me:$KEY",
        "body": "$KEY",
    });
    let seen = it.relay(request).await;
    let [sent] = &it.api.requests()[..] else { panic!("one request was expected") };
    assert_eq!(sent["path"], "/botsk-live/Zq7+x=Jw9%26pT3vKd81/send");
    assert_eq!(sent["query"], "key=sk-live%2FZq7%2Bx%3DJw9%26pT3vKd81&n=1");
    assert_eq!(sent["headers"]["x-api-key"], format!("Token {VALUE}"));
    assert_eq!(
        sent["headers"]["authorization"],
        format!("Basic {}", STANDARD.encode(format!("me:{VALUE}")))
    );
    assert_eq!(sent["body"], seen["key"]);

    // The echo reads as if the placeholder had been sent.
    let (key, echo) = (seen["key"].as_str().unwrap(), seen["body"].as_str().unwrap());
    let echo: Value = serde_json::from_str(echo).unwrap();
    assert_eq!(echo["path"], format!("/bot{key}/send"));
    assert_eq!(echo["query"], format!("key={key}&n=1"));
    assert_eq!(
        echo["headers"]["authorization"],
        format!("Basic {}", STANDARD.encode(format!("me:{key}")))
    );
}

#[tokio::test]
async fn the_value_is_in_nothing_that_an_agent_reads_or_another_host_receives() {
    let it = Setting::start().await;
    let (alice, headers) = (&it.alice, json!({ "x-key": "$KEY" }));
    let mut requests: Vec<_> =
        ["bytes", "gzip", "zstd", "header", "escaped", "capitals", "base64", "refusal"]
            .map(|way| it.echoed(way))
            .into();
    let to_other = it.api.url(&format!("/redirect?{}", it.other.url("/landed/$KEY?key=$KEY")));
    requests.extend([
        json!({ "url": it.api.url("/$KEY?key=$KEY"), "headers": headers, "basic": "$KEY:" }),
        json!({ "url": it.other.url("/$KEY?key=$KEY"), "headers": headers, "basic": "$KEY:", "body": "$KEY" }),
        json!({ "url": to_other, "headers": headers, "basic": "$KEY:" }),
        json!({ "url": to_other, "redirect": "manual" }),
        // The host quotes what an earlier request gave it.
        json!({ "url": format!("http://{}/refusal", it.echo) }),
    ]);

    let mut read = Vec::new();
    let mcp = async |tool: &str, arguments: Value| {
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": arguments } });
        let request = alice
            .request(Method::POST, "/mcp")
            .header("accept", "application/json, text/event-stream");
        Reply::to(request.json(&call)).await
    };
    for mut request in requests {
        for fail in [false, true] {
            request["fail"] = fail.into();
            let reply = alice.post("/run/tool", request.clone()).await;
            read.push(
                alice.get(&format!("/_api/calls/{}", reply.header("x-request-id").unwrap())).await,
            );
            read.push(reply);
            read.push(mcp("invoke", json!({ "capability": "tool", "input": request })).await);
            // Its failures are on purpose, and must not open its breaker.
            it.relay(it.echoed("header")).await;
        }
    }
    for path in ["logs/tool?limit=1000", "inspect/tool", "versions/tool", "grants", "query"] {
        read.push(alice.get(&format!("/_api/{path}")).await);
    }
    for tool in ["logs", "inspect"] {
        read.push(mcp(tool, json!({ "capability": "tool" })).await);
    }

    let statuses: Vec<_> = read.iter().map(|reply| reply.status).collect();
    assert!(statuses.iter().all(|status| [200, 500].contains(status)), "{statuses:?}");
    assert_eq!(it.other.requests().len(), 8);
    assert_has(&json!(it.api.requests()).to_string(), TRACE);
    let read: String =
        read.iter().map(|reply| format!("{:?}{}", reply.headers, reply.text)).collect();
    assert_has(&read, "sigil_sealed_KEY_");
    let received = json!(it.other.requests()).to_string();
    for text in [read, received] {
        assert!(!text.to_lowercase().contains(&TRACE.to_lowercase()), "{text}");
        for shift in 0..3 {
            assert!(!text.contains(&STANDARD.encode(&VALUE[shift..shift + 12])), "{text}");
        }
    }
}

#[tokio::test]
async fn an_echo_becomes_the_placeholder_or_the_fetch_fails() {
    let it = Setting::start().await;
    for way in ["bytes", "gzip", "escaped", "capitals"] {
        let seen = it.relay(it.echoed(way)).await;
        assert_eq!(seen["body"], seen["key"], "{way}");
    }
    let refusal = it.alice.post("/run/tool", it.echoed("zstd")).await;
    assert_has(refusal.refused(500, "capability_error"), "encoded as zstd");
    for escape in ["%", "%4"] {
        let request = json!({ "url": it.api.url(&format!("/?q={escape}$KEY")) });
        assert_has(
            it.alice.post("/run/tool", request).await.refused(500, "capability_error"),
            "unfinished",
        );
    }
    it.relay(json!({ "url": it.api.url("/?q=%20$KEY") })).await;
}

#[tokio::test]
async fn each_redirect_is_judged_and_the_log_says_what_was_withheld() {
    let it = Setting::start().await;
    let back = it.other.url(&format!("/redirect?{}", it.api.url("/landed?key=$KEY")));
    let seen = it.relay(json!({ "url": back, "headers": { "x-key": "$KEY" } })).await;
    assert_eq!(it.other.requests()[0]["headers"]["x-key"], seen["key"]);
    assert_eq!(it.api.requests()[0]["headers"]["x-key"], VALUE);
    assert_has(it.api.requests()[0]["query"].as_str().unwrap(), TRACE);
    assert_has(
        &it.alice.log("tool").await,
        &format!("{} got the placeholder of KEY", it.other.host),
    );

    it.relay(json!({ "url": format!("http://{}/refusal", it.echo), "body": "$KEY" })).await;
    assert_has(&it.alice.log("tool").await, "send it in a body, bind SECRET:KEY");
}

#[tokio::test]
async fn without_tls_only_a_granted_private_host_gets_it() {
    let it = Setting::start().await;
    let mut tool = it.tool(RELAY);
    tool["hosts"] = json!([]);
    it.alice.deploy(tool).await.expect(201);
    let request = json!({ "url": it.api.url("/"), "headers": { "x-key": "$KEY" } });
    it.alice.post("/run/tool", request).await.refused(500, "capability_error");
    assert_has(&it.alice.log("tool").await, "sent only over https");
    assert_eq!(it.api.requests(), Vec::<Value>::new());
}

#[tokio::test]
async fn the_grant_carries_over_to_new_code_and_not_to_a_new_host_or_to_reading() {
    let it = Setting::start().await;
    it.alice.deploy(it.tool("return env.KEY")).await.expect(201);
    let placeholder = it.alice.call("tool").await.ok();
    assert!(placeholder.starts_with("sigil_sealed_KEY_"), "{placeholder}");

    let other = format!("SECRET:KEY@{}", it.other.host);
    for (binding, need) in
        [(format!("{other},{}", it.api.host), other.as_str()), ("SECRET:KEY".into(), "SECRET:KEY")]
    {
        let mut tool = it.tool("return env.KEY");
        tool["bindings"] = json!([binding]);
        let needs = it.alice.deploy(tool).await.expect(202)["needs"].take();
        assert_eq!(column(&json!({ "items": needs }), "grant"), [need]);
    }
    let world = it.world.restart().await;
    assert_eq!(world.owner.call("alice--tool").await.ok(), placeholder);
}

#[tokio::test]
async fn a_new_value_and_a_revocation_reach_a_call_that_is_running() {
    let it = Setting::start().await;
    let ask = |gate: &str| {
        format!("await fetch('{}', {{ headers: {{ 'x-key': env.KEY }} }});", it.api.url(gate))
    };
    it.alice.deploy(it.tool(&["/gate/a", "/gate/b", "/last"].map(ask).concat())).await.expect(201);
    let (owner, call) = (&it.world.owner, it.alice.start_call("tool"));
    it.api.until_asked("/gate/a", 1).await;
    owner.set_secret("KEY", "pasted with a line end\n").await.expect(200);
    it.api.open("a");
    assert_eq!(
        it.api.until_asked("/gate/b", 1).await["headers"]["x-key"],
        "pasted with a line end"
    );

    let grant = format!("SECRET:KEY@{},{}", it.api.host, it.echo);
    owner
        .post("/_api/grants/revoke", json!({ "capability": "alice--tool", "grant": grant }))
        .await
        .expect(200);
    it.api.open("b");
    assert_has(call.await.unwrap().refused(500, "capability_error"), "lacks the grant");
    assert_eq!(it.api.requests().len(), 2);
}

#[tokio::test]
async fn it_can_be_granted_to_all_of_an_agents_capabilities() {
    const GRANT: &str = "SECRET:KEY@api.example.test";
    let tool =
        |name: &str| json!({ "name": name, "bindings": [GRANT], "execute": "return env.KEY" });
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    for (agent, name) in [(&alice, "first"), (&alice, "second"), (&bob, "first")] {
        agent.deploy(tool(name)).await.expect(202);
    }
    let approval = json!({ "capability": "alice--first", "version": 1, "secrets": { "KEY": VALUE }, "all_capabilities": true });
    world.owner.post("/_api/grants/approve", approval).await.expect(200);
    alice.call("second").await.ok();
    bob.call("first").await.refused(403, "grant_missing");
    assert_eq!(bob.get("/_api/grants").await.json["granted_to_agents"], json!([]));

    let world = world.restart().await;
    let (owner, alice) = (&world.owner, Caller::new(&world.owner.url, &alice.token));
    alice.deploy(tool("third")).await.expect(201);
    let mut shared = tool("shared");
    shared["public"] = true.into();
    alice.deploy(shared).await.expect(202);
    let grants = owner.get("/_api/grants").await.expect(200);
    assert_eq!(
        (&grants["granted"], &grants["granted_to_agents"][0]["grant"]),
        (&json!([]), &json!(GRANT))
    );

    let revoke = async |field: &str, holder: &str| {
        owner.post("/_api/grants/revoke", json!({ field: holder, "grant": GRANT })).await
    };
    revoke("capability", "alice--third").await.refused(409, "in_use");
    assert_has(owner.delete("/_api/secrets/KEY").await.refused(409, "in_use"), "alice--*");
    revoke("agent", "bob").await.refused(404, "not_found");
    revoke("agent", "alice").await.expect(200);
    for name in ["first", "second", "third"] {
        alice.call(name).await.refused(403, "grant_missing");
    }
    alice.deploy(tool("fourth")).await.expect(202);

    let again = json!({ "capability": "alice--fourth", "version": 1, "all_capabilities": true });
    owner.post("/_api/grants/approve", again).await.expect(200);
    for name in ["first", "second", "third"] {
        alice.call(name).await.ok();
    }
}

#[tokio::test]
async fn the_next_agent_of_a_name_inherits_no_grant() {
    let tool = json!({ "name": "tool", "bindings": ["SECRET:KEY@api.example.test"], "execute": "return 1" });
    let world = World::start("").await;
    world.agent("alice").await.deploy(tool.clone()).await.expect(202);
    let approval = json!({ "capability": "alice--tool", "version": 1, "secrets": { "KEY": VALUE }, "all_capabilities": true });
    world.owner.post("/_api/grants/approve", approval).await.expect(200);
    world.owner.delete("/_api/agents/alice?force=true").await.expect(200);
    world.agent("alice").await.deploy(tool).await.expect(202);
    let world = world.restart().await;
    assert_eq!(world.owner.get("/_api/grants").await.json["granted_to_agents"], json!([]));
}

#[tokio::test]
async fn a_host_that_is_miswritten_is_refused_by_name() {
    let world = World::start("").await;
    for host in [
        "",
        "https://api.example.test",
        "api.example.test/v1",
        "*.example.test",
        "a.test:0",
        "a.test,",
    ] {
        let request = json!({ "bindings": [format!("SECRET:KEY@{host}")], "execute": "return 1" });
        assert_has(
            world.owner.deploy(request).await.refused(400, "invalid_request"),
            "is not a host",
        );
    }
    let request = json!({ "name": "tool", "bindings": ["SECRET:KEY@B.test, [::1]:8443,a.test,b.test"], "execute": "return 1" });
    world.owner.deploy(request).await.expect(202);
    assert_eq!(
        world.owner.inspect("tool").await.json["bindings"],
        json!(["SECRET:KEY@a.test,b.test,[::1]:8443"])
    );
}

/// Elsewhere the system's certificates cannot be replaced from the environment.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn over_tls_it_goes_only_to_a_host_that_proves_its_name() {
    let (honest, authority) = ModelServer::start_tls("honest", "127.0.0.1", &["h2"]);
    let (impostor, second) = ModelServer::start_tls("impostor", "other.test", &["h2"]);
    let mut sigil = Program::new("");
    sigil.write("trusted.pem", &(authority + &second));
    let trusted = sigil.path("trusted.pem").display().to_string();
    sigil.env.extend([("SSL_CERT_FILE", trusted), ("SSL_CERT_DIR", String::new())]);
    let server = sigil.serve().await;
    server.owner.set_secret("KEY", VALUE).await.expect(200);
    let hosts = [&honest, &impostor].map(|it| it.url.replace("https://", ""));
    let tool = json!({ "name": "tool", "bindings": ["SECRET:KEY@127.0.0.1"], "hosts": hosts, "execute": RELAY });
    server.owner.deploy(tool).await.expect(201);

    let call = async |host: &ModelServer| {
        let url = format!("{}/v1/chat/completions", host.url);
        let request = json!({ "url": url, "headers": { "x-key": "$KEY" }, "body": "{}" });
        server.owner.post("/run/tool", request).await
    };
    assert_has(&call(&honest).await.ok(), "from honest");
    assert_eq!(honest.calls()[0].headers["x-key"], VALUE);
    assert_has(call(&impostor).await.refused(500, "capability_error"), "certificate");
    assert!(impostor.calls().is_empty());
}
