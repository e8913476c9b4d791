use serde_json::json;

use crate::{Binding, Program, Source, Unit};

fn unit(name: &str, bindings: Vec<Binding>) -> Unit {
    let source = Source::Execute("return 1".into());
    Unit {
        name: name.into(),
        version: 1,
        source,
        imports: None,
        node: false,
        schema: None,
        bindings,
        requires: vec![],
    }
}

fn secret(value: &str) -> Binding {
    Binding::Secret { name: "KEY".into(), value: value.into() }
}

fn program() -> Program {
    let units =
        vec![unit("a--top", vec![secret("hush-1")]), unit("a--dep", vec![secret("hush-2")])];
    Program { public_key: [7; 32], units, published_key_hash: None, schedule: None }
}

#[test]
fn a_build_changes_with_anything_that_is_uploaded_and_with_nothing_else() {
    let builds = |program: &Program| (program.script().build, program.package().unwrap().build);
    let before = builds(&program());
    assert_eq!(builds(&program()), before);
    let changes: [fn(&mut Program); 6] = [
        |it| it.public_key = [8; 32],
        |it| it.published_key_hash = Some("00".into()),
        |it| it.units[1].version = 2,
        |it| it.units[1].bindings = vec![secret("other")],
        |it| it.units[1].schema = Some(json!({})),
        |it| it.units[0].source = Source::Execute("return 2".into()),
    ];
    for change in changes {
        let mut changed = program();
        change(&mut changed);
        let after = builds(&changed);
        assert!(after.0 != before.0 && after.1 != before.1);
    }
}

#[test]
fn secrets_are_bindings_of_their_own_and_are_in_no_module() {
    let script = program().script();
    assert!(script.modules.iter().all(|module| !module.text.contains("hush")));
    let bindings = &script.metadata(&[])["bindings"];
    assert_eq!(bindings[0], json!({ "type": "secret_text", "name": "U0_KEY", "text": "hush-1" }));
    assert_eq!(bindings[1], json!({ "type": "secret_text", "name": "U1_KEY", "text": "hush-2" }));
}

#[test]
fn a_package_refuses_a_database_by_name() {
    let mut program = program();
    program.units[1].bindings = vec![Binding::D1 { name: "DB".into(), database_id: "1".into() }];
    let refusal = program.package().err().unwrap();
    assert_eq!((&*refusal.unit, &*refusal.binding), ("a--dep", "D1:DB"));
}
