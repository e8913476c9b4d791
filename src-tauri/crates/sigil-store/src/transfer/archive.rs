//! The export's format: a tar archive, encrypted with age under a passphrase.
//!
//! It is not compressed, so what it unpacks to is never larger than the file.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use age::{DecryptError, Decryptor, Encryptor};
use serde::{Deserialize, Serialize};
use sigil_api::text::shorten;
use sigil_base::files::create_private_folder;
use tar::{Archive, Builder, EntryType, Header};

use super::Secrets;
use crate::databases::DatabaseId;

/// Raised when an older version could not import the file without losing something.
pub const FORMAT: u32 = 2;

const MANIFEST: &str = "manifest.json";
const SECRETS: &str = "secrets.json";
const DATABASE: &str = "sigil.db";
const D1_FOLDER: &str = "databases";
const CONFIG: &str = "config.yaml";
const SHARING_KEY: &str = "sharing.key";
const FOLDERS: [&str; 2] = ["agents", "schemas"];

/// age's usual scrypt cost, as a power of two. Left to the library, a busy machine would lower it.
const WORK: u8 = 18;
/// This much takes 1 GB.
const MOST_WORK: u8 = 20;
const MOST_FILES: usize = 20_000;
const MOST_DEPTH: usize = 8;
/// Of the two JSON files, which are read into memory.
const MOST_JSON_BYTES: u64 = 512 << 20;

/// The first file.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub version: String,
    pub exported_at: i64,
}

pub struct Parts<'a> {
    pub manifest: Manifest,
    pub secrets: Secrets,
    pub config: Option<String>,
    /// Holds the copies of the database and of the D1 databases, laid out as a home.
    pub copies: &'a Path,
    pub home: &'a Path,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it cannot be read ({0}). Check the path")]
    Unreadable(io::Error),
    #[error("it is not an export of Sigil Console. Choose a file that `sigil export` wrote")]
    NotOurs,
    #[error("the passphrase does not open it. Type the one that it was exported with")]
    WrongPassphrase,
    #[error("it is cut short or damaged. Copy it again, or export again")]
    Damaged,
    #[error("a newer version wrote it, in format {0}. Update Sigil Console on this machine")]
    Newer(u64),
    #[error("it holds {0:?}, which no export does. Export again")]
    Stray(String),
    #[error("it cannot be unpacked ({0}). Check the disk that holds SIGIL_HOME")]
    Disk(io::Error),
}

/// The file appears whole or not at all, and never in another's place. Returns its size.
pub fn write(file: &Path, passphrase: &str, parts: &Parts) -> io::Result<u64> {
    let folder = file.parent().unwrap_or(Path::new("."));
    let draft = tempfile::Builder::new().prefix(".sigil").tempfile_in(folder)?;
    let mut recipient = age::scrypt::Recipient::new(passphrase.to_owned().into());
    recipient.set_work_factor(WORK);
    let encryptor = Encryptor::with_recipients(std::iter::once(&recipient as _));
    let sealed =
        encryptor.map_err(io::Error::other)?.wrap_output(BufWriter::new(draft.as_file()))?;

    let mut tar = Builder::new(sealed);
    let seconds = parts.manifest.exported_at.unsigned_abs() / 1000;
    let mut add = |name: &str, size: u64, contents: &mut dyn Read| {
        let mut header = Header::new_gnu();
        header.set_entry_type(EntryType::Regular);
        header.set_size(size);
        header.set_mode(0o600);
        header.set_mtime(seconds);
        tar.append_data(&mut header, name, contents)
    };
    let mut small = vec![
        (MANIFEST, serde_json::to_vec_pretty(&parts.manifest)?),
        (SECRETS, serde_json::to_vec_pretty(&parts.secrets)?),
    ];
    small.extend(parts.config.clone().map(|text| (CONFIG, text.into_bytes())));
    for (name, bytes) in small {
        add(name, bytes.len() as u64, &mut bytes.as_slice())?;
    }
    let mut names = vec![DATABASE.to_owned()];
    list(parts.copies, D1_FOLDER.into(), &mut names)?;
    for name in names {
        let mut database = File::open(parts.copies.join(&name))?;
        add(&name, database.metadata()?.len(), &mut database)?;
    }
    let mut names = Vec::new();
    for top in FOLDERS.into_iter().chain([SHARING_KEY]) {
        list(parts.home, top.into(), &mut names)?;
    }
    for name in names {
        // Read whole, since an editor may be changing its length.
        let bytes = fs::read(parts.home.join(&name))?;
        add(&name, bytes.len() as u64, &mut bytes.as_slice())?;
    }

    tar.into_inner()?.finish()?.flush()?;
    draft.as_file().sync_all()?;
    Ok(draft.persist_noclobber(file)?.metadata()?.len())
}

/// Unpacks all but the two JSON files into `folder`.
pub fn read(file: &Path, passphrase: &str, folder: &Path) -> Result<(Manifest, Secrets), Refusal> {
    let mut archive = Archive::new(decrypt(file, passphrase)?);
    let mut entries = archive.entries().map_err(|_| Refusal::Damaged)?;
    let first = entries.next().ok_or(Refusal::NotOurs)?.map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => Refusal::Damaged,
        _ => Refusal::NotOurs,
    })?;
    if *first.path_bytes() != *MANIFEST.as_bytes() {
        return Err(Refusal::NotOurs);
    }
    let manifest: serde_json::Value = json(first)?;
    if let Some(format) = manifest["format"].as_u64().filter(|it| *it > FORMAT.into()) {
        return Err(Refusal::Newer(format));
    }
    let manifest = serde_json::from_value(manifest).map_err(|_| Refusal::NotOurs)?;

    let mut secrets = None;
    for (count, entry) in entries.enumerate() {
        let mut entry = entry.map_err(|_| Refusal::Damaged)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        match entry.header().entry_type() {
            // `tar` adds these when an owner packs an export again.
            EntryType::Directory => {}
            EntryType::Regular if name == SECRETS => secrets = Some(json(entry)?),
            EntryType::Regular if belongs(&name) && count < MOST_FILES + 4 => {
                unpack(&mut entry, &folder.join(name))?;
            }
            _ => return Err(Refusal::Stray(shorten(&name, 100).into())),
        }
    }
    // Only its last chunk proves that the file is whole.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(|_| Refusal::Damaged)?;
    let has_database = fs::metadata(folder.join(DATABASE)).is_ok_and(|it| it.len() > 0);
    Ok((manifest, secrets.filter(|_| has_database).ok_or(Refusal::Damaged)?))
}

fn decrypt(file: &Path, passphrase: &str) -> Result<impl Read, Refusal> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(file).map_err(Refusal::Unreadable)?.is_file() {
        return Err(Refusal::NotOurs);
    }
    let mut input = BufReader::new(File::open(file).map_err(Refusal::Unreadable)?);
    if !io::BufRead::fill_buf(&mut input).map_err(Refusal::Unreadable)?.starts_with(b"age-") {
        return Err(Refusal::NotOurs);
    }
    let mut identity = age::scrypt::Identity::new(passphrase.to_owned().into());
    identity.set_max_work_factor(MOST_WORK);
    let opened = Decryptor::new_buffered(input)
        .and_then(|decryptor| decryptor.decrypt(std::iter::once(&identity as _)));
    opened.map_err(|error| match error {
        DecryptError::DecryptionFailed => Refusal::WrongPassphrase,
        DecryptError::NoMatchingKeys | DecryptError::ExcessiveWork { .. } => Refusal::NotOurs,
        _ => Refusal::Damaged,
    })
}

fn json<T: serde::de::DeserializeOwned>(entry: impl Read) -> Result<T, Refusal> {
    serde_json::from_reader(BufReader::new(entry.take(MOST_JSON_BYTES)))
        .map_err(|_| Refusal::Damaged)
}

fn unpack(entry: &mut impl Read, path: &Path) -> Result<(), Refusal> {
    path.parent().map_or(Ok(()), create_private_folder).map_err(Refusal::Disk)?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path).map_err(Refusal::Disk)?;
    // Not `io::copy`, which would not tell a bad archive from a full disk.
    let mut buffer = vec![0; 64 << 10];
    loop {
        match entry.read(&mut buffer).map_err(|_| Refusal::Damaged)? {
            0 => return file.sync_all().map_err(Refusal::Disk),
            length => file.write_all(&buffer[..length]).map_err(Refusal::Disk)?,
        }
    }
}

/// Whether an export may hold this path. None that passes leaves the folder, on any system.
fn belongs(name: &str) -> bool {
    let is_plain = |part: &str| {
        !part.is_empty()
            && !part.ends_with(['.', ' '])
            && !part.contains(|c: char| c.is_control() || r"\:".contains(c))
    };
    let parts: Vec<_> = name.split('/').collect();
    match parts.as_slice() {
        [file] => [DATABASE, CONFIG, SHARING_KEY].contains(file),
        [D1_FOLDER, file] => DatabaseId::from_file_name(file).is_some(),
        [top, rest @ ..] => {
            FOLDERS.contains(top) && rest.len() < MOST_DEPTH && rest.iter().copied().all(is_plain)
        }
        [] => false,
    }
}

/// Links are followed, since what they lead to will not be on the other machine. Hidden files, such
/// as a checkout's `.git`, are nothing that the app reads.
fn list(home: &Path, name: String, names: &mut Vec<String>) -> io::Result<()> {
    let path = home.join(&name);
    if path.is_dir() && name.matches('/').count() < MOST_DEPTH {
        for entry in fs::read_dir(&path)? {
            let inner = entry?.file_name().to_string_lossy().into_owned();
            if !inner.starts_with('.') {
                list(home, format!("{name}/{inner}"), names)?;
            }
        }
    } else if path.is_file() && belongs(&name) {
        names.push(name);
    }
    if names.len() > MOST_FILES {
        return Err(io::Error::other(format!("schemas/ holds over {MOST_FILES} files")));
    }
    Ok(())
}
