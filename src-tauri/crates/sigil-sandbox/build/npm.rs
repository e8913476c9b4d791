//! Installs an npm package, and runs its `bundle.js`, from a build script.
//!
//! The work is done on a copy, so that a build writes nothing into the source tree and never races
//! with a developer's own `npm ci`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, io};

const PACKAGE_FILES: [&str; 2] = ["package.json", "package-lock.json"];
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };

/// `package` and `sources` start from the folder that holds the crates, and `output` from `OUT_DIR`.
pub fn bundle(package: &str, sources: &[&str], output: &str) -> ExitCode {
    match try_bundle(package, sources, output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{package} could not be bundled: {error}");
            ExitCode::FAILURE
        }
    }
}

fn try_bundle(package: &str, sources: &[&str], output: &str) -> Result<(), Box<dyn Error>> {
    let script = format!("{package}/bundle.js");
    let work = install(package, &[sources, &[&script]].concat(), &[])?;
    run(Command::new("node").arg("bundle.js").arg(out_dir()?.join(output)).current_dir(&work))
}

pub fn out_dir() -> Result<PathBuf, Box<dyn Error>> {
    Ok(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?.into())
}

/// Returns the folder of the package's copy. `options` are for `npm ci`.
pub fn install(
    package: &str,
    sources: &[&str],
    options: &[String],
) -> Result<PathBuf, Box<dyn Error>> {
    // As deep as in the repository, so that a path that leads up to its root stays within the copy.
    let crates = out_dir()?.join("src-tauri/crates");
    fs::create_dir_all(&crates)?;
    let files = PACKAGE_FILES.map(|file| format!("{package}/{file}"));
    for input in files.iter().map(String::as_str).chain(sources.iter().copied()) {
        println!("cargo::rerun-if-changed=../{input}");
        if crates.join(input).is_dir() {
            fs::remove_dir_all(crates.join(input))?;
        }
        copy(&Path::new("..").join(input), &crates.join(input))?;
    }

    let work = crates.join(package);
    let lock = fs::read(work.join("package-lock.json"))?;
    let installed = work.join("node_modules/.installed-lock");
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        let flags =
            ["--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
        run(Command::new(NPM).arg("ci").args(flags).args(options).current_dir(&work))?;
        fs::write(installed, lock)?;
    }
    Ok(work)
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        // Not `fs::copy`, which would carry over the read-only mode of a packaged source.
        return fs::write(to, fs::read(from)?);
    }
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
            "`{program}` was not found. Install Node.js 20.19 or later, with npm, and build again. \
             It is needed only to build, not to run."
        )
        .into()),
        Err(error) => Err(format!("`{program}` could not be started: {error}").into()),
    }
}
