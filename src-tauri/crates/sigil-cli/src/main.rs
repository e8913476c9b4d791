fn main() -> std::process::ExitCode {
    sigil_cli::main()
}
