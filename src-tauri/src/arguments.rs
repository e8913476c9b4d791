//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

pub const USAGE: &str = "\
Usage: sigil-console [--hidden] [--home FOLDER]

Runs Sigil Console, with a window and a tray icon. `sigil serve` runs it with neither, and
`listen` in Settings chooses the port.

      --hidden         Serve, and open no window until asked
      --home FOLDER    Keep the state there, whatever SIGIL_HOME says
  -V, --version        Print the version
  -h, --help           Print this";

#[derive(Debug, PartialEq, Eq)]
pub enum Request {
    Run(Arguments),
    Help,
    Version,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Arguments {
    pub hidden: bool,
    pub home: Option<PathBuf>,
}

pub fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Request, String> {
    let mut arguments = Arguments::default();
    while let Some(word) = words.next() {
        match word.to_str() {
            Some("--hidden") => arguments.hidden = true,
            Some("--home") => {
                let folder = words.next().filter(is_value).ok_or("--home needs a folder")?;
                arguments.home = Some(folder.into());
            }
            Some("-h" | "--help") => return Ok(Request::Help),
            Some("-V" | "--version") => return Ok(Request::Version),
            _ => return Err(format!("unexpected argument {word:?}")),
        }
    }
    Ok(Request::Run(arguments))
}

fn is_value(word: &OsString) -> bool {
    word.as_encoded_bytes().first().is_some_and(|first| *first != b'-')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(words: &[&str]) -> Result<Request, String> {
        parse(words.iter().map(OsString::from))
    }

    #[test]
    fn a_login_items_words_are_understood() {
        let expected = Arguments { hidden: true, home: Some("/a b".into()) };
        assert_eq!(parsed(&["--hidden", "--home", "/a b"]), Ok(Request::Run(expected)));
    }

    #[test]
    fn a_missing_folder_never_means_the_usual_home() {
        for words in [&["--home"][..], &["--home", ""], &["--home", "--hidden"]] {
            assert_eq!(parsed(words), Err("--home needs a folder".to_owned()));
        }
    }
}
