use std::path::{Path, PathBuf};
use std::process::Stdio;

use tokio::process::Command;

/// The interpreter that has the official clients and MCP servers.
pub fn python_program() -> PathBuf {
    let program = if cfg!(windows) { "python/Scripts/python.exe" } else { "python/bin/python" };
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name(program);
    assert!(
        program.exists(),
        "{} is missing. Run scripts/test once: it installs the official clients there.",
        program.display()
    );
    program
}

/// A script of `tests/clients`, with the official clients, an empty environment, and pipes.
pub fn python(script: &str) -> Command {
    let program = python_program();
    let mut command = Command::new(program);
    // The completions API is deprecated, and still served.
    command.arg("-Wignore::DeprecationWarning");
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("clients").join(script));
    command.env_clear().envs(std::env::vars().filter(|(name, _)| name == "SYSTEMROOT"));
    command.env("NO_PROXY", "*").stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    command
}
