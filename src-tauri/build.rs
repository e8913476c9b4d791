use std::error::Error;

const UI: &str = "../ui/dist";

fn main() -> Result<(), Box<dyn Error>> {
    // Tauri refuses to compile without this folder, and a fresh clone has not built the UI yet.
    std::fs::create_dir_all(UI)?;
    // Tauri watches the files that it embedded, so it would miss a new one.
    println!("cargo::rerun-if-changed={UI}");

    // Naming the commands puts them behind the permissions in tauri.conf.json.
    let commands = tauri_build::AppManifest::new().commands(&[
        "start",
        "send",
        "read",
        "cancel",
        "watch",
        "open_url",
        "shell_state",
        "quit",
    ]);
    Ok(tauri_build::try_build(tauri_build::Attributes::new().app_manifest(commands))?)
}
