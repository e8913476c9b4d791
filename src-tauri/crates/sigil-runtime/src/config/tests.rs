use serde_json::json;

use super::*;
use crate::Home;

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
        assert!(!shown["sigil"][name].is_null(), "{name}");
        for key in section.as_object().into_iter().flat_map(|section| section.keys()) {
            assert!(!shown["sigil"][name][key].is_null(), "{name}.{key}");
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
