use super::*;

const NONE: [&str; 0] = [];

#[tokio::test]
async fn every_field_is_searched_and_a_name_counts_most() {
    let world = World::start("").await;
    let owner = &world.owner;
    offer(owner, "by-example", json!({ "examples": [{ "topic": "first\ntide" }] })).await;
    offer(owner, "by-description", json!({ "description": "Tide" })).await;
    offer(owner, "by-tag", json!({ "tags": ["tide"] })).await;
    offer(owner, "tide-table", json!({ "schema": {} })).await;
    offer(owner, "other", json!({ "description": "Adds" })).await;

    let page = search(owner, "TIDE", "").await;
    assert_eq!(names(&page), ["tide-table", "by-tag", "by-description"]);
    assert_eq!((&page["total"], &page["by_meaning"]), (&4.into(), &false.into()));
    assert_eq!(page["items"][0]["schema"], json!({}));
    let scores: Vec<_> = column(&page, "score").iter().map(|it| it.as_f64().unwrap()).collect();
    assert!(scores.is_sorted_by(|a, b| a > b) && scores[0] <= 1.0 && scores[2] > 0.0, "{scores:?}");

    let rest =
        search(owner, "tide", &format!("cursor={}", page["next_cursor"].as_str().unwrap())).await;
    assert_eq!((names(&rest), rest.get("next_cursor")), (vec!["by-example".to_owned()], None));
    owner.get("/_api/query?q=tide&cursor=x").await.refused(400, "invalid_request");
    assert_eq!(names(&search(owner, "tide", "cursor=18446744073709551615").await), NONE);
    assert_eq!(search(owner, "owner--other", "").await["items"][0]["score"], 1.0);
}

#[tokio::test]
async fn english_is_stemmed_and_filler_and_common_words_count_little() {
    let world = World::start("").await;
    let owner = &world.owner;
    describe(
        owner,
        &[
            ("a", "Converts the currencies of the world"),
            ("b", "Converts units"),
            ("c", "Converts colours at the café"),
            ("d", "The one for this and that"),
        ],
    )
    .await;
    assert_eq!(found(owner, "I need a tool for converting the currency").await[0], "a");
    assert_eq!(found(owner, "what is the unit").await, ["b"]);
    assert_eq!(found(owner, "for this").await, ["d"]);
    assert_eq!(found(owner, "cafe").await, ["c"]);
    assert_eq!(found(owner, "colo").await, ["c"]);
    assert_eq!(found(owner, "colo nothing").await, NONE);
}

#[tokio::test]
async fn a_word_in_camel_case_is_found_whole_and_by_its_parts() {
    let world = World::start("").await;
    let owner = &world.owner;
    describe(owner, &[("a", "Runs parseHTMLTable on GitHub URLs"), ("word-count", "Tallies")])
        .await;
    for words in ["table", "html", "parsehtmltable", "parseHT", "github", "url"] {
        assert_eq!(found(owner, words).await, ["a"], "{words}");
    }
    assert_eq!(found(owner, "wordCount").await, ["word-count"]);
    assert_eq!(found(owner, "ls").await, NONE);
}

#[tokio::test]
async fn chinese_words_of_any_length_are_found() {
    let world = World::start("").await;
    let owner = &world.owner;
    describe(
        owner,
        &[
            ("weather", "查询城市的天气预报"),
            ("air", "今天的空气质量"),
            ("rates", "把USD换算成人民币，使用实时汇率"),
        ],
    )
    .await;
    assert_eq!(found(owner, "天气").await, ["weather"]);
    assert_eq!(found(owner, "汇率").await, ["rates"]);
    assert_eq!(found(owner, "人民币").await, ["rates"]);
    assert_eq!(found(owner, "币").await, ["rates"]);
    assert_eq!(found(owner, "usd").await, ["rates"]);
    assert_eq!(found(owner, "我想知道明天北京的天气怎么样").await[0], "weather");
    assert_eq!(found(owner, "气天").await, NONE);
}

#[tokio::test]
async fn a_query_is_only_ever_text() {
    let world = World::start("").await;
    describe(&world.owner, &[("tool", "Not near \u{0} \"quoted\" words")]).await;
    for words in
        ["NOT", "NEAR(a b)", "\"quoted", "f0: words", "words*^", "'); words --", "\0 words"]
    {
        assert_eq!(found(&world.owner, words).await, ["tool"], "{words}");
    }
    for words in ["*", "\"", "()", "🙂", "\u{345}", "ⅷ", &"x".repeat(9000), &"字 ".repeat(3000)]
    {
        assert_eq!(found(&world.owner, words).await, NONE, "{words}");
    }
}

#[tokio::test]
async fn the_index_follows_every_change_at_once() {
    let world = World::start("").await;
    let owner = &world.owner;
    describe(owner, &[("tool", "apples")]).await;
    offer(owner, "brief", json!({ "description": "pears", "type": "ephemeral", "ttl": 60 })).await;
    assert_eq!(found(owner, "apples").await, ["tool"]);

    describe(owner, &[("tool", "plums")]).await;
    assert_eq!(found(owner, "apples").await, NONE);
    owner.act("remove", "tool").await.expect(200);
    assert_eq!(found(owner, "plums").await, NONE);
    owner.act("restore", "tool").await.expect(201);
    assert_eq!(found(owner, "plums pears").await.len(), 2);
    assert_eq!(names(&search(owner, "plums pears", "type=ephemeral").await), ["brief"]);
    world.pass(seconds(60));
    assert_eq!(found(owner, "plums pears").await, ["tool"]);
    assert_eq!(found(&world.restart().await.owner, "plums").await, ["tool"]);
}

#[tokio::test]
async fn anothers_private_capabilities_change_nothing_not_even_a_score() {
    let world = World::start("").await;
    let (alice, bob) = (world.agent("alice").await, world.agent("bob").await);
    describe(&bob, &[("probe", "merger talks"), ("other", "talks")]).await;
    offer(&alice, "shared", json!({ "description": "talks", "public": true })).await;
    let ask = async |mode| search(&bob, "merger talks", mode).await;
    let before = (ask("mode=find").await, ask("mode=explore").await);
    assert_eq!(before.0["total"], 3);

    describe(
        &alice,
        &[("merger", "merger"), ("plan", "The long plan for the merger and its talks")],
    )
    .await;
    assert_eq!((ask("mode=find").await, ask("mode=explore").await), before);
    assert_eq!(names(&ask("agent=alice").await), ["shared"]);
    describe(&alice, &[("shared", "talks")]).await;
    assert_eq!(ask("").await["total"], 2);
}

#[tokio::test]
async fn explore_puts_something_different_before_a_near_copy() {
    let world = World::start("").await;
    let owner = &world.owner;
    describe(
        owner,
        &[
            ("resize-1", "image scaling by width"),
            ("resize-2", "image scaling by width"),
            ("resize-3", "image scaling by width"),
            ("exif", "image camera metadata and position"),
        ],
    )
    .await;
    assert_eq!(found(owner, "image").await, ["resize-1", "resize-2", "resize-3"]);
    let page = search(owner, "image", "mode=explore").await;
    assert_eq!(names(&page), ["resize-1", "exif", "resize-2", "resize-3"]);
    assert_eq!(page["items"][0].get("examples"), None);
}

#[tokio::test]
async fn words_alone_find_as_much_of_the_labelled_set_as_the_manual_says() {
    let world = World::start("").await;
    labelled::deploy(&world.owner).await;
    let missed = labelled::missed(&world.owner).await;
    assert!(missed.len() <= 32, "{missed:#?}");
}
