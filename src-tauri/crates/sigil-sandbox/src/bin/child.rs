//! The child alone, for this crate's tests and benchmark. The product uses the `sigil` program.

fn main() -> std::process::ExitCode {
    sigil_sandbox::run_child()
}
