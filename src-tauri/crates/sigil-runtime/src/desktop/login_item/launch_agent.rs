//! Writes macOS's login item, where auto-launch finds and removes it.
//!
//! auto-launch cannot write one for a path with `&`: it puts the path into XML as it is, and refuses an
//! escaped one as a file that does not exist.

use std::io;
use std::path::Path;

use serde::Serialize;
use sigil_base::files::{create_private_folder, write_atomically};

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct LaunchAgent<'a> {
    label: &'a str,
    program_arguments: &'a [String],
    run_at_load: bool,
}

#[cfg(target_os = "macos")]
pub(super) fn add(label: &str, command: &[String]) -> io::Result<()> {
    add_under(&std::env::home_dir().ok_or(io::ErrorKind::NotFound)?, label, command)
}

fn add_under(user_home: &Path, label: &str, command: &[String]) -> io::Result<()> {
    let mut text = Vec::new();
    let agent = LaunchAgent { label, program_arguments: command, run_at_load: true };
    plist::to_writer_xml(&mut text, &agent).map_err(io::Error::other)?;
    let folder = user_home.join("Library/LaunchAgents");
    create_private_folder(&folder)?;
    write_atomically(&folder.join(format!("{label}.plist")), &text)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn paths_with_xml_in_them_are_read_back_as_they_are() {
        let home = tempfile::tempdir().unwrap();
        let command = ["/R&D/<new> &amp;/sigil-console", "--home", "/Users/zoë/a \"b\" ]]>"];
        add_under(home.path(), "sigil-console", &command.map(String::from)).unwrap();
        let file = home.path().join("Library/LaunchAgents/sigil-console.plist");
        assert_eq!(
            plist::from_file::<_, Value>(file).unwrap(),
            json!({ "Label": "sigil-console", "ProgramArguments": command, "RunAtLoad": true })
        );
    }
}
