pub mod agent;
pub mod audit;
pub mod backend;
pub mod breaker;
pub mod capability;
pub mod change;
pub mod cloudflare;
pub mod connect;
pub mod demo;
pub mod deploy;
pub mod doctor;
pub mod grant;
pub mod hook;
pub mod inbox;
pub mod invoke;
pub mod layers;
pub mod logs;
pub mod mcp;
pub mod meaning;
pub mod models;
pub mod pool;
pub mod publish;
mod review;
pub mod route;
pub mod schedule;
pub mod secret;
pub mod serve;
pub mod server;
pub mod share;
pub mod status;
pub mod toxicity;
pub mod traffic;
pub mod transfer;
pub mod uninstall;
pub mod upstream;
pub mod usage;

use std::io::Read;
use std::path::Path;

use crate::failure::Failure;

/// `-` is standard input.
fn read_file(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = if path == "-" {
        std::io::stdin().read_to_end(&mut bytes)
    } else {
        std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.map_err(|error| Failure::usage(format!("{} cannot be read: {error}.", path.display())))?;
    Ok(bytes)
}

fn read_text(path: &Path) -> Result<String, Failure> {
    let text = sigil_runtime::decode_text(&read_file(path)?).map(Into::into);
    text.ok_or_else(|| Failure::usage(format!("{} is not text. Save it as UTF-8.", path.display())))
}

/// Reads one of the API's own words, such as `ephemeral`.
fn parse_word<T: serde::de::DeserializeOwned>(word: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(word.into())
}
