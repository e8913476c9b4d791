use serde_json::json;

use super::*;

fn prepare(body: Option<Value>, query: &str) -> ApiResult<Value> {
    let schema = json!({
        "$defs": { "count": { "type": "integer" } },
        "properties": {
            "x": { "type": "number" },
            "i": { "$ref": "#/$defs/count" },
            "a-b": { "type": "string" },
            "on": { "type": "boolean" },
            "maybe": { "anyOf": [{ "type": "integer" }, { "type": "null" }] },
            "size": { "enum": [1, 2] },
            "ids": { "type": "array", "items": { "type": "integer" } },
            "page": { "type": "object", "required": ["at"], "properties": { "per": { "default": 10 } } },
        },
    });
    InputSchema::compile(Some(&schema))?.prepare(body, query, Strictness::Exact)
}

#[test]
fn query_parameters_take_the_schemas_types() {
    let cases = [
        ("x=1.5&i=2&on=true", json!({ "x": 1.5, "i": 2, "on": true })),
        ("x=.5&i=007", json!({ "x": 0.5, "i": 7 })),
        ("a-b=12&other=12", json!({ "a-b": "12", "other": "12" })),
        ("maybe=3&size=2", json!({ "maybe": 3, "size": 2 })),
        ("ids=1", json!({ "ids": [1] })),
        ("ids=1&ids=2", json!({ "ids": [1, 2] })),
        ("ids=[1,2]", json!({ "ids": [1, 2] })),
    ];
    for (query, expected) in cases {
        assert_eq!(prepare(None, query), Ok(expected), "{query}");
    }
}

#[test]
fn the_query_overlays_the_body_and_defaults_fill_the_gaps() {
    let input = prepare(Some(json!({ "x": 1, "i": 1, "page": { "at": 0 } })), "x=2");
    assert_eq!(input, Ok(json!({ "x": 2, "i": 1, "page": { "at": 0, "per": 10 } })));
}

#[test]
fn invalid_input_names_the_field() {
    let cases = [
        ("x=abc", "x"),
        ("x=", "x"),
        ("x=NaN", "x"),
        ("x=1&x=2", "x"),
        ("i=2.5", "i"),
        ("ids=1&ids=b", "ids.1"),
        ("page={}", "page.at"),
    ];
    for (query, field) in cases {
        assert_eq!(prepare(None, query).unwrap_err().field.as_deref(), Some(field), "{query}");
    }
}

#[test]
fn a_schema_cannot_refer_outside_itself() {
    for schema in [json!({ "$ref": "file:///schema.json" }), json!({ "type": "strin" }), json!(3)] {
        assert_eq!(InputSchema::compile(Some(&schema)).unwrap_err().code, ErrorCode::InvalidSchema);
    }
}

#[test]
fn defaults_are_found_behind_all_of_and_must_fit() {
    let schema = |default| json!({ "allOf": [{ "properties": { "n": { "type": "integer", "default": default } } }] });
    assert_eq!(
        InputSchema::compile(Some(&schema(json!(1)))).unwrap().prepare(None, "", Strictness::Exact),
        Ok(json!({ "n": 1 }))
    );
    assert!(
        InputSchema::compile(Some(&schema(json!("1"))))
            .unwrap_err()
            .error
            .contains("default of /n")
    );
}

/// A schema whose every level is `link` around a reference to the next.
fn chain(levels: usize, link: impl Fn(Value) -> Value) -> Value {
    let reference = |level| json!({ "$ref": format!("#/$defs/{level}") });
    let mut definitions: Map<_, _> =
        (0..levels).map(|level| (level.to_string(), link(reference(level + 1)))).collect();
    definitions.insert(levels.to_string(), json!({ "type": "string" }));
    json!({ "$ref": "#/$defs/0", "$defs": definitions })
}

#[test]
fn a_schema_that_could_hang_or_overflow_us_is_refused() {
    let schemas = [
        json!({ "anyOf": [{ "$ref": "#" }] }),
        json!({ "$dynamicAnchor": "a", "allOf": [{ "$dynamicRef": "#a" }] }),
        json!({ "$ref": "#/$defs/a/not", "$defs": { "a": { "$id": "urn:a", "not": { "$ref": "#" } } } }),
        chain(4000, |next| next),
        chain(30, |next| json!({ "anyOf": [next, next] })),
        chain(30, |next| json!({ "allOf": [next], "unevaluatedProperties": false })),
    ];
    for schema in schemas {
        assert_eq!(InputSchema::compile(Some(&schema)).unwrap_err().code, ErrorCode::InvalidSchema);
    }
    let longest =
        InputSchema::compile(Some(&chain(195, |next| json!({ "anyOf": [next] })))).unwrap();
    assert!(
        longest.prepare(None, "", Strictness::Exact).unwrap_err().error.contains("does not fit")
    );
}

#[test]
fn a_long_chain_of_members_is_usable_as_far_as_an_input_can_reach() {
    let schema = InputSchema::compile(Some(&chain(3000, |next| json!({ "items": next })))).unwrap();
    assert!(schema.prepare(Some(json!([[[1]]])), "", Strictness::Exact).is_ok());
}

#[test]
fn a_recursive_schema_takes_inputs_as_deep_as_it_can_afford() {
    let nested = |depth| (0..depth).fold(json!([]), |inner, _| json!([inner]));
    let list = json!({ "type": "array", "items": { "$ref": "#" } });
    assert!(
        InputSchema::compile(Some(&list))
            .unwrap()
            .prepare(Some(nested(127)), "", Strictness::Exact)
            .is_ok()
    );

    let forking = InputSchema::compile(Some(&json!({ "oneOf": [list, { "not": list }] }))).unwrap();
    assert!(forking.prepare(Some(nested(8)), "", Strictness::Exact).is_ok());
    assert!(
        forking
            .prepare(Some(nested(40)), "", Strictness::Exact)
            .unwrap_err()
            .error
            .contains("too deep")
    );
}

#[test]
fn defaults_cannot_blow_an_input_up() {
    let schema =
        json!({ "items": { "properties": { "text": { "default": "x".repeat(100_000) } } } });
    let refusal = InputSchema::compile(Some(&schema)).unwrap().prepare(
        Some(json!(vec![json!({}); 500])),
        "",
        Strictness::Exact,
    );
    assert!(refusal.unwrap_err().error.contains("too large"));
}
