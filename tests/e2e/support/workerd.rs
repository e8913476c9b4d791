//! The npm package in `tests/cloudflare`, and workerd's answers to the cases in its `parity` folder.
//! The sandbox's own tests use this file too.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;

/// One file of cases, bundled into a module that answers `GET /NAME` for each.
#[derive(Deserialize)]
pub struct Subject {
    pub name: String,
    pub code: String,
    /// As in a deploy.
    pub bindings: Vec<String>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    answer: String,
    difference: Option<Difference>,
}

#[derive(Deserialize)]
struct Difference {
    reason: String,
    /// Part of the sandbox's answer.
    ours: String,
}

impl Case {
    /// What is wrong with the sandbox's answer, if anything.
    pub fn fault(&self, subject: &Subject, ours: &str) -> Option<String> {
        let fault = match &self.difference {
            None if ours == self.answer => return None,
            None => "differs".to_owned(),
            Some(known) if ours == self.answer => format!("no longer differs: {}", known.reason),
            Some(known) if ours.contains(&known.ours) => return None,
            Some(known) => format!("should contain {}", known.ours),
        };
        let (subject, Self { name, answer, .. }) = (&subject.name, self);
        Some(format!("{subject}/{name} {fault}{}", contrast(ours, answer)))
    }
}

/// Of two long lists, only the first items that differ.
fn contrast(ours: &str, theirs: &str) -> String {
    let pair = |ours: &str, theirs: &str| format!("\n  ours     {ours}\n  workerd  {theirs}");
    match [ours, theirs].map(serde_json::from_str::<Vec<Value>>) {
        [Ok(left), Ok(right)] if left.len() == right.len() && left != right && ours.len() > 200 => {
            let unequal =
                Vec::from_iter(left.iter().zip(&right).filter(|(one, other)| one != other));
            let shown = unequal
                .iter()
                .take(8)
                .map(|(one, other)| pair(&one.to_string(), &other.to_string()));
            format!(" in {} of {} items{}", unequal.len(), left.len(), String::from_iter(shown))
        }
        _ => pair(ours, theirs),
    }
}

/// Runs the subjects whose names begin with one of `prefixes`, or all of them.
pub fn answers(prefixes: &[&str]) -> Vec<Subject> {
    let printed = run(built_folder(), "node", &[&["dist/parity.js", "--json"], prefixes].concat());
    let subjects: Vec<Subject> = serde_json::from_slice(&printed).unwrap();
    assert!(!subjects.is_empty(), "no subject begins with any of {prefixes:?}");
    subjects
}

/// Installs as `scripts/test` does, so that a bare `cargo test` works too.
pub fn built_folder() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = (Path::new(env!("CARGO_MANIFEST_DIR")).ancestors())
            .map(|ancestor| ancestor.join("tests/cloudflare"))
            .find(|folder| folder.is_dir())
            .unwrap();
        let lock = fs::read(folder.join("package-lock.json")).unwrap();
        let installed = folder.join("node_modules/.installed-lock.json");
        if fs::read(&installed).ok().as_ref() != Some(&lock) {
            let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
            let flags = ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
            run(&folder, npm, &flags);
            fs::write(installed, lock).unwrap();
        }
        run(&folder, "node", &["bundle.js"]);
        folder
    })
}

fn run(folder: &Path, program: &str, arguments: &[&str]) -> Vec<u8> {
    let output = Command::new(program).args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
