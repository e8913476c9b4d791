use serde_json::json;

use super::*;
use crate::home::Home;

#[test]
fn the_template_and_an_empty_section_are_the_defaults() {
    for text in [TEMPLATE, "# nothing\n", "sigil:\n", "sigil:\n  local:\n    # slots: 3\n"] {
        assert_eq!(parse(text), Ok(Config::default()), "{text}");
    }
}

#[test]
fn the_template_shows_every_key() {
    let defaults = serde_json::to_value(Config::default()).unwrap();
    let shown: serde_json::Value = serde_saphyr::from_str(TEMPLATE).unwrap();
    for (name, section) in defaults.as_object().unwrap() {
        assert!(shown["sigil"].get(name).is_some(), "{name}");
        for key in section.as_object().into_iter().flat_map(|section| section.keys()) {
            assert!(shown["sigil"][name].get(key).is_some(), "{name}.{key}");
        }
    }
}

#[test]
fn values_are_read_as_people_write_them() {
    let config = parse(
        "sigil:\r\n  listen: localhost:80\r\n  local: { slots: \"3\", cpu_time: 0.5, timeout: 2 min }\r\n  \
         worker_pool:\r\n    agents: { deploy_cooldown: 0 }\r\n",
    )
    .unwrap();
    assert_eq!(config.listen.0.to_string(), "127.0.0.1:80");
    assert_eq!(config.local.slots.0, 3);
    assert_eq!(config.local.cpu_time.0, Duration::from_millis(500));
    assert_eq!(config.local.timeout.0, Duration::from_secs(120));
    assert_eq!(config.agents.deploy_cooldown.0, Duration::ZERO);
}

#[test]
fn of_a_value_and_its_ceiling_the_default_gives_way() {
    let config =
        parse("sigil: { local: { max_timeout: 10s }, breaker: { open_for: 1h } }").unwrap();
    assert_eq!(config.local.timeout.0, Duration::from_secs(10));
    assert_eq!(config.breaker.max_open_for.0, Duration::from_secs(3600));
}

#[test]
fn a_problem_has_its_line_its_key_and_a_suggestion() {
    let cases = [
        ("sigil:\n  local:\n    slotz: 3\n", 3, Some("sigil.local.slotz"), "Did you mean `slots`?"),
        ("sigil:\n\n  local: { slots: 0 }\n", 3, Some("sigil.local.slots"), "default, 440"),
        ("sigil:\n  local: 3\n", 2, Some("sigil.local"), "on a line below"),
        ("sigil:\n  backend: locl\n", 2, Some("sigil.backend"), "Did you mean `local`?"),
        ("sigil:\n  listen: 0.0.0.0:7445\n", 2, Some("sigil.listen"), "loopback"),
        (
            "sigil:\n  breaker:\n    open_for: soon\n",
            3,
            Some("sigil.breaker.open_for"),
            "such as 5s",
        ),
        (
            "sigil:\n  eviction:\n    priority: [normal]\n",
            3,
            Some("sigil.eviction.priority"),
            "once each",
        ),
        (
            "sigil:\n  local:\n    timeout: 1h\n    max_timeout: 1m\n",
            3,
            Some("sigil.local.timeout"),
            "raise `max_timeout`",
        ),
        (
            "sigil:\n  worker_pool:\n    agents: { max_agents: -1 }\n",
            3,
            Some("sigil.worker_pool.agents.max_agents"),
            "default, 8",
        ),
        ("sigil:\n  local: [3, 64]\n", 2, Some("sigil.local"), "keys with values"),
        ("sigil:\n  locl:\n", 2, Some("sigil.locl"), "Did you mean `local`?"),
        ("sigil:\n  listen:\u{a0}7445\n", 2, None, "U+00A0"),
        ("local:\n  slots: 3\n", 1, Some("local"), "under `sigil:`"),
        ("sigil:\n\tlocal: {}\n", 2, None, "spaces"),
        ("sigil:\n  listen: 1\n  listen: 2\n", 3, None, "duplicate"),
    ];
    for (text, line, key, words) in cases {
        let problem = parse(text).unwrap_err();
        assert_eq!((problem.line, problem.key.as_deref()), (Some(line), key), "{problem}");
        assert!(problem.suggestion.is_some() && problem.to_string().contains(words), "{problem}");
    }
}

#[test]
fn an_edit_keeps_comments_and_order() {
    let text =
        "# mine\nsigil:\n  local:\n    slots: 3 # few\n\n  # the port\n  listen: 127.0.0.1:1\n";
    let changes = [("local.slots".into(), json!(5))].into();
    assert_eq!(edit(text, &changes).unwrap(), text.replace("slots: 3", "slots: 5"));
}

const COMMENTED: &str = "\
# My settings
sigil:
  local:
    # Few, since the laptop is small.
    slots: 3  # was 5
  sharing:
    # For the desktop.
    names:  # as typed there
      # At home.
      - home.lan  # by mDNS
      - work.lan  # by VPN

  upstreams:
    # Under the desk.
    a:
      url: http://a  # fixed
      # key: secret:OLD
    # In the attic.
    b: { url: \"http://b/#x\" }  # slow

  pools:
    p:
      upstreams:
      - b  # first
  routes:
    # Small ones.
    - model: '*-mini'  # cheap
      pool: p
    # The rest.
    - pool: p
      script: |
        class A {
          #secret = 1;

        }
  # The end.
";

#[test]
fn comments_stay_with_what_they_describe() {
    let names = "      # At home.\n      - home.lan  # by mDNS\n";
    let desk =
        "    # Under the desk.\n    a:\n      url: http://a  # fixed\n      # key: secret:OLD\n";
    let small = "    # Small ones.\n    - model: '*-mini'  # cheap\n      pool: p\n";
    let (work, end) = ("      - work.lan  # by VPN\n", "  # The end.\n");
    let (names_last, small_last) = ([work, names].concat(), [small, end].concat());
    let cases: Vec<(Change, Vec<(&str, &str)>)> = vec![
        (Change::set("local.slots", 4), vec![("slots: 3", "slots: 4")]),
        (Change::remove("local.slots"), vec![("slots: 3", "slots: null")]),
        (
            Change::set("sharing.listen", "0.0.0.0:1"),
            vec![("VPN\n", "VPN\n    listen: \"0.0.0.0:1\"\n")],
        ),
        (Change::set("sharing.names", json!(["work.lan"])), vec![(names, "")]),
        (
            Change::set("sharing.names", json!(["work.lan", "home.lan"])),
            vec![(names, ""), (work, &names_last)],
        ),
        (
            Change::set("pools.p.upstreams", json!(["a", "b"])),
            vec![("      - b  #", "      - a\n      - b  #")],
        ),
        (Change::remove("upstreams.a"), vec![(desk, "")]),
        (Change::set("upstreams.a.model", "m"), vec![("fixed\n", "fixed\n      model: m\n")]),
        (
            Change::set("upstreams.a", json!({ "url": "http://c" })),
            vec![("http://a ", "\"http://c\" ")],
        ),
        (Change::remove("routes[0]"), vec![(small, "")]),
        (Change::set("routes[0].model", "x"), vec![("'*-mini'", "x")]),
        (Change::move_item("routes", 0, 1), vec![(small, ""), (end, &small_last)]),
        (
            Change::insert("routes", 1, json!({ "model": "x", "pool": "p" })),
            vec![("    # The rest", "    - {\"model\":\"x\",\"pool\":\"p\"}\n    # The rest")],
        ),
    ];
    for (change, replacements) in cases {
        let expected = replacements
            .iter()
            .fold(COMMENTED.to_owned(), |text, (old, new)| text.replace(old, new));
        assert_eq!(apply(COMMENTED, [change]).unwrap(), expected, "{replacements:?}");
    }
}

#[test]
fn a_list_in_brackets_with_one_item_a_line_stays_so() {
    let text =
        |items: &str| format!("sigil:\n  sharing:\n    names: [ # mine\n{items}    ] # end\n");
    let change = Change::set("sharing.names", json!(["b", "c"]));
    let edited = apply(&text("      a, # first\n      b # second\n"), [change]).unwrap();
    assert_eq!(edited, text("      b, # second\n      c,\n"));
}

#[test]
fn comments_on_a_value_below_its_key_outlast_that_value() {
    let text = "sigil:\n  local:\n    slots:\n      # Few.\n      4 # for now\n  notes: |\n    # Text\n    too.\n";
    let set = |key: &str, value: serde_json::Value| apply(text, [Change::set(key, value)]).unwrap();
    let edited = set("local.slots", json!(9));
    assert!(edited.contains("# Few.\n") && edited.contains("# for now\n"), "{edited}");
    assert_eq!(edited.matches('#').count(), 3, "{edited}");
    assert_eq!(set("notes", json!("none")), text.replace("|\n    # Text\n    too.", "none"));
}

#[test]
fn what_is_commented_out_stays_when_its_neighbour_goes() {
    let a = "    a:\n      url: http://a\n#      key: secret:OLD\n";
    let parked = "    # old:\n    #   url: http://old\n";
    let b = "    # Note: in the attic.\n    b:\n      url: http://b\n";
    let text = |entries: &[&str]| {
        format!("sigil:\n  upstreams:\n{}    c: {{ url: c }}\n", entries.concat())
    };
    let without = |name: &str| {
        apply(&text(&[a, parked, b]), [Change::remove(format!("upstreams.{name}"))]).unwrap()
    };
    assert_eq!(without("b"), text(&[a, parked]));
    assert_eq!(without("a"), text(&[parked, b]));
}

#[test]
fn a_mended_or_moved_item_keeps_its_comments_or_the_edit_is_refused() {
    let names = "sigil:\n  sharing:\n    names:\n    # Home.\n    - hom # mDNS\n";
    let mended = apply(names, [Change::set("sharing.names", json!(["home"]))]).unwrap();
    assert_eq!(mended, names.replace("hom ", "home "));

    let moved = |one: &str, two: &str| {
        apply(&format!("sigil:\n  routes:\n{one}{two}"), [Change::move_item("routes", 1, 0)])
    };
    let (one, two) = ("  # One.\n  -\n    model: a\n", "  # Two.\n  -\n    model: b\n");
    assert_eq!(moved(one, two).unwrap(), format!("sigil:\n  routes:\n{two}{one}"));
    assert!(moved("  - { model: a, cache: &c {} }\n", "  - { model: b, cache: *c }\n").is_err());
}

#[test]
fn setting_what_is_there_changes_no_byte() {
    for text in [COMMENTED.to_owned(), COMMENTED.replace('\n', "\r\n"), TEMPLATE.to_owned()] {
        let slots = parse(&text).unwrap().local.slots.0;
        assert_eq!(apply(&text, [Change::set("local.slots", slots)]).unwrap(), text);
    }
}

#[test]
fn clearing_any_setting_of_the_template_keeps_every_comment() {
    let comments = |text: &str| text.matches('#').count();
    // Every fifth, since each edit reads the whole template several times.
    for setting in schema().settings.into_iter().step_by(5) {
        let cleared = apply(TEMPLATE, [Change::remove(&setting.key)]).unwrap();
        assert_eq!(comments(&cleared), comments(TEMPLATE), "{}", setting.key);
        assert_eq!(parse(&cleared), parse(TEMPLATE), "{}", setting.key);
    }
}

#[test]
fn an_edit_adds_what_is_missing() {
    let changes =
        [("agents.max_agents".into(), json!(2)), ("listen".into(), json!("127.0.0.1:9"))].into();
    let texts = [
        TEMPLATE,
        "# nothing\n",
        "sigil:\n",
        "sigil: {}",
        "sigil:\n  worker_pool: { agents: {} }\n",
    ];
    for text in texts {
        let edited = edit(text, &changes).unwrap();
        let config = parse(&edited).unwrap_or_else(|problem| panic!("{problem}\n{edited}"));
        assert_eq!((config.agents.max_agents.0, config.listen.0.port()), (2, 9), "{edited}");
    }
}

#[test]
fn the_last_good_settings_outlast_any_state_of_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    std::fs::write(home.config_file(), "sigil: { local: { slots: 3 } }").unwrap();
    let mut file = ConfigFile::open(&home);

    for contents in [Some(""), None, Some("sigil: { local: { slo")] {
        match contents {
            Some(text) => std::fs::write(home.config_file(), text).unwrap(),
            None => std::fs::remove_file(home.config_file()).unwrap(),
        }
        file.reload();
        assert!(file.problem().is_some());
        assert_eq!(file.settings().load().local.slots.0, 3);
    }
    assert_eq!(ConfigFile::open(&home).settings().load().local.slots.0, 3);
}

#[test]
fn a_problem_with_upstreams_pools_or_routes_has_its_line_and_a_remedy() {
    let text = "sigil:\n  upstreams:\n    gpu:\n      url: http://gpu.test\n  pools:\n    chat:\n      \
                upstreams: [gpu]\n  routes:\n    - { path: /a, pool: chat }\n    - model: x\n      pool: chat\n";
    assert!(parse(text).is_ok());
    for (right, wrong, line, words) in [
        ("url: http://gpu.test", "api: openai", 3, "missing field `url`"),
        ("http://gpu.test", "gpu.test:8000", 4, "begins with http://"),
        ("url: http://gpu.test", "preset: olama", 4, "Did you mean `ollama`?"),
        ("gpu.test", "gpu.test\n      key: sk-live-1234", 5, "secret:NAME"),
        ("gpu.test", "gpu.test\n      api: [antropic]", 5, "Did you mean `anthropic`?"),
        ("gpu.test", "gpu.test\n      metrics: { url: \"http://a\" }", 5, "`names:`"),
        ("[gpu]", "[gpuu]", 7, "Did you mean `gpu`?"),
        ("[gpu]", "[gpu, gpu]", 7, "twice"),
        ("/a", "/run/x", 9, "taken"),
        ("model: x", "strip: false", 10, "matches nothing"),
        ("x\n      pool: chat", "x\n      pool: chats", 11, "Did you mean `chat`?"),
    ] {
        let problem = parse(&text.replace(right, wrong)).unwrap_err();
        let said = problem.to_string();
        assert!(
            problem.line == Some(line) && said.contains(words) && !said.contains("sk-live"),
            "{said}"
        );
    }
}

#[test]
fn the_settings_in_force_read_back_as_themselves() {
    let config = parse(
        "sigil: { upstreams: { a: { preset: triton, budget: 7, health: /up }, b: { preset: vllm, budget: gpu, \
         key: \"env:K\", api: anthropic } }, pools: { p: { upstreams: [a, b] } }, routes: [{ script: x }] }",
    )
    .unwrap();
    assert_eq!(parse(&json!({ "sigil": config }).to_string()).as_ref(), Ok(&config));
    assert_eq!(
        config.upstreams.values().map(|it| it.token_budget()).collect::<Vec<_>>(),
        [Some(7), Some(8192)]
    );
    let (metrics, _) = config.upstreams["a"].metrics_source().unwrap();
    assert_eq!(String::from(metrics), "http://127.0.0.1:8002/metrics");
}

#[test]
fn entries_and_routes_come_and_go_in_any_style_of_file() {
    let texts = [
        TEMPLATE,
        "sigil: {}",
        "sigil:\r\n  upstreams: {}\r\n  routes: []\r\n",
        "sigil:\n  # mine\n  upstreams:\n    z: { url: \"http://z\" } # mine\n  pools:\n    q:\n      upstreams:\n      - z\n  routes:\n  - { model: z, pool: q } # mine\n",
        "sigil: { upstreams: { z: { url: \"http://z\" } }, pools: { q: { upstreams: [z] } }, routes: [{ model: z, pool: q }] }",
    ];
    for text in texts {
        let before = parse(text).unwrap();
        let adding = [
            Change::set(
                "upstreams.7b",
                json!({ "url": "http://a:1/v1?b#c", "model": "no: 1, [x] #" }),
            ),
            Change::set("pools.true.upstreams", json!(["7b"])),
            Change::insert("routes", before.routes.len(), json!({ "model": "*", "pool": "true" })),
            Change::insert("routes", 0, json!({ "model": "1.50", "pool": "true" })),
        ];
        let added = apply(text, adding).unwrap_or_else(|problem| panic!("{problem}\n{text}"));
        let config = parse(&added).unwrap_or_else(|problem| panic!("{problem}\n{added}"));
        assert_eq!(config.upstreams["7b"].model.as_deref(), Some("no: 1, [x] #"));
        assert_eq!(config.routes[0].model.as_deref(), Some("1.50"));

        let last = format!("routes[{}]", config.routes.len() - 1);
        let keys = ["upstreams.7b", "pools.true", &last, "routes[0]"];
        let removed =
            apply(&added, keys.map(Change::remove)).unwrap_or_else(|it| panic!("{it}\n{added}"));
        assert_eq!(parse(&removed), Ok(before), "{removed}");
        assert_eq!(removed.matches('#').count(), text.matches('#').count(), "{removed}");
    }
}
