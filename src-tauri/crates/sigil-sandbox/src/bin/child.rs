//! The child alone, for this crate's tests and benchmark. The product uses the `sigil` program.
//!
//! An argument names a folder of bundles to run in place of the ones that were built in.

use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(folder) = std::env::args_os().nth(1).map(PathBuf::from)
        && let Err(error) = sigil_sandbox::read_groups_from(&folder)
    {
        eprintln!("The bundles in {} cannot be read: {error}", folder.display());
        return ExitCode::FAILURE;
    }
    sigil_sandbox::run_child()
}
