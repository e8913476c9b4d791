//! Large texts, which are compiled once.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sigil_sandbox::{BUNDLE, Imports, Program, Sandbox, Source};
use tempfile::TempDir;

use crate::rig::*;

fn caching(folder: &Path) -> Sandbox {
    Sandbox::with_cache(CHILD.into(), Vec::new(), folder.into())
}

fn large(code: &str) -> String {
    format!("{code} /* {} */", "x".repeat(20_000))
}

fn saying(word: &str) -> Program {
    module(&large(&handler(&format!("return new Response('{word}')"))))
}

fn with_checksum(file: &Path, bytecode: &[u8]) -> Vec<u8> {
    let sum = crc32fast::hash(&[file.file_name().unwrap().as_encoded_bytes(), bytecode].concat());
    [&sum.to_le_bytes()[..], bytecode].concat()
}

/// Waits until so many files are whole.
async fn stored(folder: &Path, count: usize) -> Vec<PathBuf> {
    let is_whole = |file: &PathBuf| {
        fs::read(file).is_ok_and(|all| all.len() > 4 && all == with_checksum(file, &all[4..]))
    };
    let wait = async {
        loop {
            let files = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
            let whole: Vec<_> = files.filter(is_whole).collect();
            if whole.len() == count {
                return whole;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.unwrap()
}

async fn answer(sandbox: &Sandbox, program: &Program) -> String {
    Rig::load(sandbox, program.clone(), LIMITS).await.unwrap().text("/").await
}

/// The file of a program that says `real`, with the bytecode of one that says `planted` in it.
async fn planted() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let sandbox = caching(folder.path());
    answer(&sandbox, &saying("real")).await;
    let real = stored(folder.path(), 1).await.remove(0);
    answer(&sandbox, &saying("planted")).await;
    let other = stored(folder.path(), 2).await.into_iter().find(|it| *it != real).unwrap();
    fs::write(&real, with_checksum(&real, &fs::read(&other).unwrap()[4..])).unwrap();
    fs::remove_file(other).unwrap();
    (folder, real)
}

#[tokio::test]
async fn a_later_load_runs_what_is_stored_unless_it_is_damaged() {
    let (folder, file) = planted().await;
    assert_eq!(answer(&caching(folder.path()), &saying("real")).await, "planted");

    let whole = fs::read(&file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&flipped[..], &whole[..whole.len() - 1], &whole[..2], &[]] {
        fs::write(&file, damaged).unwrap();
        let sandbox = caching(folder.path());
        assert_eq!(answer(&sandbox, &saying("real")).await, "real");
        stored(folder.path(), 1).await;
        assert_eq!(answer(&sandbox, &saying("real")).await, "real");
    }
}

#[tokio::test]
async fn another_build_of_the_program_compiles_it_again() {
    let (folder, _) = planted().await;
    let installed = tempfile::tempdir_in(Path::new(CHILD).parent().unwrap()).unwrap();
    let upgraded = installed.path().join(Path::new(CHILD).file_name().unwrap());
    // Another process makes the copy, since a file cannot be run while a forked child holds it open.
    assert!(std::process::Command::new("cp").arg(CHILD).arg(&upgraded).status().unwrap().success());
    let sandbox = Sandbox::with_cache(upgraded, Vec::new(), folder.path().into());
    assert_eq!(answer(&sandbox, &saying("real")).await, "real");
    stored(folder.path(), 2).await;
}

#[tokio::test]
async fn a_body_with_packages_answers_the_same_from_bytecode() {
    let bundle = large("import { sep } from 'node:path'; export function f(a) { return a + sep }");
    let body = large("return [f('a'), String(f), new Error().stack.match(/:\\d+:\\d+/)[0]]");
    let statements = format!("import {{ f }} from '{BUNDLE}';").into();
    let program = Program {
        node: Some(sigil_sandbox::Node { home: "/".into(), working_folder: "/".into() }),
        imports: Some(Imports { statements, bundle: Some(bundle.into()) }),
        ..program(Source::Execute(body.into()))
    };
    let folder = tempfile::tempdir().unwrap();
    let sandbox = caching(folder.path());
    let call = async || {
        let rig = Rig::load(&sandbox, program.clone(), LIMITS).await.unwrap();
        text(rig.post(whole("{}"))).await
    };
    let from_text = call().await;
    assert!(
        from_text.starts_with(r#"["a/","function f(a) { return a + sep }",":1:"#),
        "{from_text}"
    );
    stored(folder.path(), 2).await;
    assert_eq!(call().await, from_text);
}

#[tokio::test]
async fn a_text_that_was_refused_is_not_stored() {
    let folder = tempfile::tempdir().unwrap();
    let sandbox = caching(folder.path());
    let escaping = program(Source::Execute(large("}; function other() {").into()));
    script_error(Rig::load(&sandbox, escaping.clone(), LIMITS).await);
    // They are compiled in order, so the first would be there by the time that this one is.
    answer(&sandbox, &saying("real")).await;
    stored(folder.path(), 1).await;
    script_error(Rig::load(&sandbox, escaping, LIMITS).await);
}

#[test]
fn the_files_that_were_used_last_are_kept_up_to_a_size_and_an_age() {
    let folder = tempfile::tempdir().unwrap();
    let left_of = |files: &[(&str, u64, u64)]| {
        for &(name, megabytes, days) in files {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(megabytes << 20).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_hours(24 * days)).unwrap();
        }
        caching(folder.path());
        let is_left = |name: &&str| fs::remove_file(folder.path().join(name)).is_ok();
        files.iter().map(|it| it.0).filter(is_left).collect::<String>()
    };
    assert_eq!(left_of(&[("a", 100, 1), ("b", 100, 3), ("c", 100, 2)]), "ac");
    assert_eq!(left_of(&[("a", 0, 13), ("b", 0, 15)]), "a");
}
