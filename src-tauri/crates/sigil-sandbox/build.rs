//! Bundles the TypeScript under `js/` into `OUT_DIR`, for the `engine` feature.
//!
//! The work is done on a copy, so that a build writes nothing into the source tree and never races
//! with a developer's own `npm ci`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, io};

const INPUTS: [&str; 4] = ["package.json", "package-lock.json", "bundle.js", "src"];
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_ENGINE").is_none() {
        return ExitCode::SUCCESS;
    }
    match bundle() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("The sandbox's JavaScript could not be bundled: {error}");
            ExitCode::FAILURE
        }
    }
}

fn bundle() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let work = out.join("js");
    if work.join("src").exists() {
        fs::remove_dir_all(work.join("src"))?;
    }
    fs::create_dir_all(&work)?;
    for input in INPUTS {
        println!("cargo::rerun-if-changed=js/{input}");
        copy(&Path::new("js").join(input), &work.join(input))?;
    }

    let lock = fs::read(work.join("package-lock.json"))?;
    let installed = work.join("node_modules/.installed-lock");
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        let flags =
            ["--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
        run(Command::new(NPM).arg("ci").args(flags).current_dir(&work))?;
        fs::write(installed, lock)?;
    }
    run(Command::new("node").arg("bundle.js").arg(out.join("groups")).current_dir(&work))
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        // Not `fs::copy`, which would carry over the read-only mode of a packaged source.
        return fs::write(to, fs::read(from)?);
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        copy(&entry.path(), &to.join(entry.file_name()))?;
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<(), Box<dyn Error>> {
    let program = command.get_program().display().to_string();
    match command.stdout(Stdio::from(io::stderr())).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{program}` failed ({status}); its output is above").into()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(format!(
            "`{program}` was not found. Install Node.js 20 or later, with npm, and build again. \
             It is needed only to build, not to run."
        )
        .into()),
        Err(error) => Err(format!("`{program}` could not be started: {error}").into()),
    }
}
