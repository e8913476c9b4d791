//! The bundler's process. It is confined to its working folder, has no network, and runs no package's code.

mod esbuild;
mod rewrite;
mod unpack;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::mpsc;
use std::{fs, thread};

use sigil_process::{Needs, confine, limit_memory};

use crate::job::{Failure, Job};

/// For this process, and again for esbuild.
const MEMORY: usize = 3 << 30;

/// Call it before any other thread exists, since only threads started after it are confined.
pub fn run_bundler() -> ExitCode {
    let Ok(folder) = std::env::current_dir() else { return ExitCode::FAILURE };
    confine(Needs::FolderAndPrograms(&folder));
    limit_memory(MEMORY);

    let mut line = String::new();
    let job = io::stdin().read_line(&mut line).ok().and_then(|_| serde_json::from_str(&line).ok());
    let Some(job) = job else { return ExitCode::FAILURE };
    let (alive, parent) = mpsc::channel();
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        drop(alive);
    });

    let answer = serde_json::to_vec(&bundle(&job, &folder, &parent)).unwrap_or_default();
    match io::stdout().write_all(&answer).and_then(|()| io::stdout().flush()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

/// `parent` is disconnected once nobody waits for the answer.
fn bundle(job: &Job, folder: &Path, parent: &mpsc::Receiver<()>) -> Result<(), Failure> {
    let outcome =
        unpack::unpack_all(job, folder).and_then(|()| esbuild::bundle(job, folder, parent));
    // A full disk can stop any step, and esbuild cannot even log it. What filled it is still there.
    if let Err(Failure::Other(_)) = outcome
        && let Err(error) = fs::write(folder.join("room"), vec![1; 64 << 10])
    {
        return Err(Failure::Storage(error.to_string()));
    }
    outcome
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Other(format!("its packages could not be bundled ({error})"))
    }
}
