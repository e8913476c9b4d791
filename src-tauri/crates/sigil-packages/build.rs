//! Puts the target's esbuild program into `OUT_DIR`, for the `engine` feature.

#[allow(dead_code, reason = "nothing is bundled here")]
#[path = "../sigil-sandbox/build/npm.rs"]
mod npm;

use std::error::Error;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_ENGINE").is_none() {
        return Ok(());
    }
    let (os, arch) = (env::var("CARGO_CFG_TARGET_OS")?, env::var("CARGO_CFG_TARGET_ARCH")?);
    let (os, program) = match os.as_str() {
        "windows" => ("win32", "esbuild.exe"),
        "macos" => ("darwin", "bin/esbuild"),
        other => (other, "bin/esbuild"),
    };
    let cpu = match arch.as_str() {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    let work =
        npm::install("sigil-packages/js", &[], &[format!("--os={os}"), format!("--cpu={cpu}")])?;
    let program = work.join(format!("node_modules/@esbuild/{os}-{cpu}/{program}"));
    fs::copy(program, npm::out_dir()?.join("esbuild"))?;
    Ok(())
}
