use crate::support::*;

#[tokio::test]
async fn a_second_tool_calls_out_with_a_secret_remembers_composes_is_shared_breaks_and_is_restored()
{
    let (world, api) = (World::start("").await, Mock::start().await);
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    alice.define("shout", "return input.text.toUpperCase()").await;
    let working = format!(
        "const response = await fetch('{}' + input.city, {{ headers: {{ authorization: env.API_KEY }} }});
         const {{ path }} = await response.json();
         const asked = Number(await env.NOTES.get('asked')) + 1;
         await env.NOTES.put('asked', String(asked));
         return {{ place: await deps.shout({{ text: path }}), asked }};",
        api.url("/")
    );
    let secret = format!("SECRET:API_KEY@{}", api.host);
    let weather = |execute: &str, public: bool| {
        json!({
            "name": "weather", "execute": execute, "public": public,
            "requires": ["shout"], "bindings": [secret, "KV:NOTES"], "hosts": [api.host],
        })
    };

    // Both sides are told that a grant is missing.
    let waiting = alice.deploy(weather(&working, false)).await.expect(202);
    assert!(waiting["message"].as_str().unwrap().contains(&format!("{secret}, HOST:{}", api.host)));
    alice.call("weather").await.refused(403, "grant_missing");
    let request = &world.owner.get("/_api/grants").await.json["requests"][0];
    assert_eq!(request["needs"][0]["new_secret"], "API_KEY");
    assert!(request["needs"][0]["prompt"].as_str().unwrap().contains("gets only a placeholder"));

    world.owner.approve(&waiting, json!({ "API_KEY": "s3cret" })).await.expect(200);
    assert_eq!(
        alice.call("weather?city=oslo").await.expect(200),
        json!({ "place": "/OSLO", "asked": 1 })
    );
    assert_eq!(api.requests()[0]["headers"]["authorization"], "s3cret");

    // Sharing it is a further grant, and the private version serves meanwhile.
    let waiting = alice.deploy(weather(&working, true)).await.expect(202);
    bob.call("alice--weather?city=rome").await.refused(404, "not_found");
    assert_eq!(alice.call("weather?city=oslo").await.expect(200)["asked"], 2);
    world.owner.approve(&waiting, json!({})).await.expect(200);
    assert_eq!(
        column(&bob.get("/_api/query?q=weather").await.json, "capability"),
        ["alice--weather"]
    );
    assert_eq!(
        bob.call("alice--weather?city=rome").await.expect(200),
        json!({ "place": "/ROME", "asked": 3 })
    );

    let broken = "console.log('using', env.API_KEY);\nreturn input.city.nmae.length";
    assert_eq!(alice.deploy(weather(broken, true)).await.expect(201)["version"], 3);
    bob.call("alice--weather?city=rome").await.refused(500, "capability_error");
    let log = alice.log("weather").await;
    assert!(
        log.contains("using sigil_sealed_API_KEY_")
            && log.contains("TypeError")
            && log.contains("alice--weather:2:"),
        "{log}"
    );

    alice.post("/_api/restore", json!({ "capability": "weather", "version": 2 })).await.expect(201);
    let world = world.restart().await;
    let bob = Caller::new(&world.owner.url, &bob.token);
    assert_eq!(
        bob.call("alice--weather?city=lima").await.expect(200),
        json!({ "place": "/LIMA", "asked": 4 })
    );
    assert_eq!(api.requests()[3]["headers"]["authorization"], "s3cret");
}
