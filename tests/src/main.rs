//! The `sigil` program once more. Cargo builds only a package's own programs for its tests, so this
//! is how they never run a stale one.

fn main() -> std::process::ExitCode {
    sigil_cli::main()
}
