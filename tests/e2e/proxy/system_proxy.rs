//! `HTTP_PROXY` and its kin. The remote host here has no address: only the test's proxy can reach it.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::support::*;

const VARIABLES: [&str; 8] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
];

/// Leads every connection to one server. Returns its own address, and the heads that it was sent.
async fn forward_proxy(server: &ModelServer) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, heads) = (listener.local_addr().unwrap(), Arc::<Mutex<Vec<String>>>::default());
    let (record, target) = (heads.clone(), server.url.split_once("://").unwrap().1.to_owned());
    tokio::spawn(async move {
        loop {
            let (mut client, mut head) =
                (BufReader::new(listener.accept().await.unwrap().0), String::new());
            while !head.ends_with("\r\n\r\n") && client.read_line(&mut head).await.unwrap() > 0 {}
            record.lock().unwrap().push(head.clone());
            let mut server = TcpStream::connect(&target).await.unwrap();
            if head.starts_with("CONNECT ") {
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            } else {
                server.write_all(head.as_bytes()).await.unwrap();
            }
            tokio::spawn(
                async move { tokio::io::copy_bidirectional(&mut client, &mut server).await },
            );
        }
    });
    (address.to_string(), heads)
}

/// With these upstreams as `a` and `b`, and one proxy variable.
fn behind(variable: &'static str, proxy: String, a: Value, b: Value) -> Program {
    let mut sigil = Program::new("");
    sigil.write("config.yaml", &Rig::config(json!({ "upstreams.a": a, "upstreams.b": b })));
    sigil.unset.extend(VARIABLES);
    sigil.env.push((variable, proxy));
    sigil
}

#[tokio::test]
async fn it_is_used_for_a_remote_upstream_and_never_for_loopback_and_the_owner_hears_of_the_fallback()
 {
    let (near, far) = (ModelServer::start("near"), ModelServer::start("far"));
    let (proxy, heads) = forward_proxy(&far).await;
    let (a, b) = (Rig::entry(&near.url), Rig::entry("http://models.invalid"));
    let sigil = behind("HTTP_PROXY", format!("http://{proxy}"), a, b);
    let server = sigil.serve().await;
    let owner = &server.owner;
    assert_eq!(owner.chat().answerer().await, "a");
    assert!(heads.lock().unwrap().is_empty() && owner.alerts().await.is_empty());

    near.fails_with(500);
    assert_eq!(owner.chat().streamed().await.ok(), Api::Chat.stream("from far"));
    assert_has(heads.lock().unwrap()[0].lines().next().unwrap(), "models.invalid");
    assert_eq!(far.last().header("host"), Some("models.invalid"));
    owner.until_alerts(&["remote_fallback b"]).await;
    let view = owner.upstream("b").await;
    assert_eq!((&view["remote"], &view["profile"]), (&json!(true), &json!("hosted")));
}

#[tokio::test]
async fn tls_goes_through_a_tunnel_and_the_proxys_password_goes_no_further() {
    let (far, authority) = ModelServer::start_tls("far", "models.invalid", &["h2"]);
    let (proxy, heads) = forward_proxy(&far).await;
    let remote = json!({ "url": "https://models.invalid", "ca_file": "ca.pem" });
    let sigil = behind("HTTPS_PROXY", format!("http://me:hush@{proxy}"), remote.clone(), remote);
    sigil.write("ca.pem", &authority);
    let server = sigil.serve().await;
    assert_eq!(server.owner.chat().streamed().await.ok(), Api::Chat.stream("from far"));
    let head = heads.lock().unwrap()[0].clone();
    assert!(head.starts_with("CONNECT models.invalid:443 "), "{head}");
    assert_has(&head, "Basic bWU6aHVzaA==");
    assert_eq!(far.last().header("proxy-authorization"), None);
    assert!(server.owner.alerts().await.is_empty());
}

#[tokio::test]
async fn a_proxy_that_is_not_there_is_named_in_the_error_without_its_password() {
    let (_held, proxy) = unused_port();
    let remote = Rig::entry("http://models.invalid");
    let sigil = behind("HTTP_PROXY", format!("http://me:hush@{proxy}"), remote.clone(), remote);
    let server = sigil.serve().await;
    let reply = server.owner.chat().await;
    assert_has(reply.model_error(502, "upstream_failed"), &proxy.to_string());
    assert!(
        reply.text.to_lowercase().contains("proxy") && !reply.text.contains("hush"),
        "{}",
        reply.text
    );
}

#[tokio::test]
async fn a_capabilitys_fetch_uses_it_for_public_hosts_and_never_to_reach_a_private_one() {
    let (far, near) = (ModelServer::start("far"), Mock::start().await);
    far.set_page("/page", 200, "from far");
    let (proxy, heads) = forward_proxy(&far).await;
    let mut sigil = Program::new("");
    sigil.unset.extend(VARIABLES);
    sigil.env.push(("HTTP_PROXY", format!("http://user:hush@{proxy}")));
    let server = sigil.serve().await;
    let execute = "return fetch(input.url).then((it) => it.text(), (error) => error.message)";
    server.owner.define("get", execute).await;
    server
        .owner
        .deploy(json!({ "name": "granted", "hosts": [near.host], "execute": execute }))
        .await
        .expect(201);
    let get = async |name: &str, url: &str| {
        server.owner.post(&format!("/run/{name}"), json!({ "url": url })).await.ok()
    };

    for url in [
        near.url("/"),
        near.url("/").replace("127.0.0.1", "localhost"),
        near.url("/").replace("127.0.0.1", "[::ffff:7f00:1]"),
    ] {
        assert_has(&get("get", &url).await, "is refused");
    }
    assert_has(&get("granted", &near.url("/direct")).await, "/direct");
    assert!(heads.lock().unwrap().is_empty());

    assert_eq!(get("get", "http://public.invalid/page").await, "from far");
    let head = heads.lock().unwrap()[0].to_lowercase();
    assert_has(&head, "get http://public.invalid/page");
    assert_has(&head, "proxy-authorization: basic");
}
