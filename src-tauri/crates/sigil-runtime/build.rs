use std::path::Path;

const UI: &str = "../../../ui/dist";

fn main() {
    // Both folders are embedded by macros, which do not notice a new file.
    println!("cargo::rerun-if-changed=migrations");
    // A dev build reads the UI from disk, once it has found the folder.
    if std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none() || !Path::new(UI).exists() {
        println!("cargo::rerun-if-changed={UI}");
    }
}
