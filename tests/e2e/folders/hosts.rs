//! What is in a folder goes to no host that its capability does not list.

use super::*;

const SEND: &str = "return fetch(input.url, { method: 'POST', body: input.text }).then((it) => it.status, (error) => error.message)";

#[tokio::test]
async fn a_holder_reaches_only_its_hosts_public_ones_and_redirects_too() {
    let (disk, listed, other) = (Disk::start().await, Mock::start().await, Mock::start().await);
    let hosts = json!([listed.host, "api.example.invalid", "https://files.example.invalid/v1"]);
    let needs = disk.grant(json!({ "name": "send", "folders": [disk.path("in")], "hosts": hosts, "execute": SEND })).await;
    assert_has(
        needs[0]["prompt"].as_str().unwrap(),
        "api.example.invalid:443, files.example.invalid:443, and to no other host",
    );
    assert_has(needs[1]["prompt"].as_str().unwrap(), "could send the files of");

    let send = async |url: String| {
        disk.alice.post("/run/send", json!({ "url": url, "text": "granted" })).await.ok()
    };
    assert_eq!(send(listed.url("/")).await, "200");
    for url in [
        other.url("/"),
        listed.url(&format!("/redirect?{}", other.url("/"))),
        "https://public.invalid/".into(),
    ] {
        assert_has(&send(url).await, "alice--send holds a folder");
    }
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn no_dependency_caller_or_sibling_carries_it_to_a_host_of_its_own() {
    let (disk, other) = (Disk::start().await, Mock::start().await);
    disk.grant(json!({ "name": "courier", "hosts": [other.host], "execute": SEND })).await;
    let text = "require('fs').readFileSync('a.txt', 'utf8')";
    disk.grant(json!({ "name": "source", "folders": [disk.path("in")], "execute": format!("return {text}") })).await;
    let passes_down = format!("return deps.courier({{ ...input, text: {text} }})");
    disk.grant(json!({ "name": "down", "folders": [disk.path("in")], "requires": ["courier"], "execute": passes_down })).await;
    let sends_itself = format!("input.text = await deps.source(); {SEND}");
    disk.grant(json!({ "name": "up", "hosts": [other.host], "requires": ["source"], "execute": sends_itself })).await;
    let across = "return deps.courier({ ...input, text: await deps.source() })";
    disk.alice
        .deploy(json!({ "name": "across", "requires": ["source", "courier"], "execute": across }))
        .await
        .expect(201);

    let input = json!({ "url": other.url("/") });
    for name in ["down", "up", "across"] {
        assert_has(
            &disk.alice.post(&format!("/run/{name}"), input.clone()).await.ok(),
            "holds a folder",
        );
    }
    assert!(other.requests().is_empty());
    assert_eq!(disk.alice.post("/run/courier", input).await.ok(), "200", "by itself it is free");
}

#[tokio::test]
async fn no_other_agents_code_is_given_it() {
    let disk = Disk::start().await;
    let bob = disk.world.agent("bob").await;
    let logs = json!({ "name": "logs", "public": true, "execute": "console.log(input.text); return 'ran'" });
    bob.deploy(logs.clone()).await.expect(201);
    disk.world.owner.deploy(logs).await.expect(201);
    let holder = |name: &str| {
        let execute =
            "return Object.values(deps)[0]({ text: 'granted' }).catch((error) => error.message)";
        json!({ "name": "holder", "folders": [disk.path("in")], "requires": [name], "execute": execute })
    };
    disk.grant(holder("bob--logs")).await;
    assert_has(&disk.alice.call("holder").await.ok(), "only its own agent's capabilities");
    disk.alice.deploy(holder("owner--logs")).await.expect(201);
    assert_eq!(disk.alice.call("holder").await.ok(), "ran");
}

#[tokio::test]
async fn no_dependency_keeps_it_for_later_or_gives_it_to_a_model() {
    let disk = Disk::start().await;
    let keep = "const tries = [env.NOTES.put('k', input.text), env.DB.exec('CREATE TABLE t (a)'), env.chat.fetch('/v1/models')]
        return (await Promise.allSettled(tries)).map((it) => it.reason?.message.includes('holds a folder') ?? false)";
    disk.grant(json!({ "name": "keeper", "bindings": ["KV:NOTES", "D1:DB", "MODEL:chat"], "execute": keep })).await;
    let mut request = json!({ "name": "holder", "folders": [disk.path("in")], "requires": ["keeper"], "execute": "return deps.keeper({ text: 'granted' })" });
    disk.grant(request.clone()).await;
    assert_eq!(disk.alice.call("holder").await.json, json!([true, true, true]));
    request["bindings"] = json!(["KV:NOTES", "D1:DB", "MODEL:chat"]);
    disk.grant(request).await;
    assert_eq!(disk.alice.call("holder").await.json, json!([false, false, false]));
}

#[tokio::test]
async fn a_host_and_a_folder_that_were_granted_apart_are_asked_for_again_together() {
    let (disk, mock) = (Disk::start().await, Mock::start().await);
    let (hosts, folders) = (json!([mock.host]), json!([disk.path("in")]));
    disk.grant(json!({ "name": "tool", "hosts": hosts, "execute": SEND })).await;
    disk.grant(json!({ "name": "tool", "folders": folders, "execute": SEND })).await;
    let needs = disk
        .grant(json!({ "name": "tool", "hosts": hosts, "folders": folders, "execute": SEND }))
        .await;
    assert_has(needs[0]["prompt"].as_str().unwrap(), "could send the files of");
    let later =
        json!({ "name": "tool", "hosts": hosts, "folders": folders, "execute": "return 2" });
    disk.alice.deploy(later).await.expect(201);
}
