//! Reads `data/locales.bin`, which `tests/cloudflare/locales/main.ts` writes and describes.

use std::collections::HashMap;
use std::io;
use std::sync::LazyLock;

use flate2::bufread::DeflateDecoder;

static FILE: &[u8] = include_bytes!("../data/locales.bin");

static ENTRIES: LazyLock<HashMap<&str, &[u8]>> = LazyLock::new(|| index().unwrap_or_default());

/// The JSON under a name such as `main/de/fields`.
pub fn entry(name: &str) -> Option<String> {
    io::read_to_string(DeflateDecoder::new(*ENTRIES.get(name)?)).ok()
}

fn index() -> Option<HashMap<&'static str, &'static [u8]>> {
    let end = FILE.windows(2).position(|pair| pair == b"\n\n")?;
    let mut rest = &FILE[end + 2..];
    let lines = str::from_utf8(&FILE[..end]).ok()?.lines();
    lines
        .map(|line| {
            let (name, length) = line.split_once(' ')?;
            Some((name, rest.split_off(..length.parse().ok()?)?))
        })
        .collect()
}
