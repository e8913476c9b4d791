//! A file that belongs to another program, which may be writing it too.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_base::files::{create_private_folder, put_in_place, read_if_present, write_atomically};

use super::ParseError;

const BOM: char = '\u{feff}';
const MOST_BYTES: u64 = 64 << 20;
const MOST_LINKS: usize = 40;
/// For each client.
const BACKUPS_KEPT: usize = 10;

pub(super) struct SettingsFile {
    /// Where any symlinks lead.
    target: PathBuf,
    /// `None` while there is no file.
    found: Option<(String, Permissions)>,
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self, ParseError> {
        let unreadable = |error: io::Error| ParseError::new(format!("it cannot be read ({error})"));
        let target = follow(path);
        let metadata = match fs::metadata(&target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self { target, found: None });
            }
            other => other.map_err(unreadable)?,
        };
        // Opening a pipe would wait for ever.
        if !metadata.is_file() {
            return Err(ParseError::new("it is not a file"));
        }
        if metadata.len() > MOST_BYTES {
            return Err(ParseError::new(format!("it is over {} MB", MOST_BYTES >> 20)));
        }
        let text = String::from_utf8(fs::read(&target).map_err(unreadable)?);
        let text = text.map_err(|_| ParseError::new("it is not UTF-8"))?;
        Ok(Self { target, found: Some((text, metadata.permissions())) })
    }

    /// Without its byte order mark.
    pub fn text(&self) -> &str {
        self.whole().map_or("", |text| text.strip_prefix(BOM).unwrap_or(text))
    }

    /// A rename would get past the permission that the owner, or a tool that manages it, has set.
    pub fn require_writable(&self) -> Result<(), ParseError> {
        match &self.found {
            Some((_, permissions)) if permissions.readonly() => {
                Err(ParseError::new("it is read-only"))
            }
            _ => Ok(()),
        }
    }

    pub fn exists(&self) -> bool {
        self.found.is_some()
    }

    /// From its next write on, only its owner can read it.
    pub fn make_private(&mut self) {
        #[cfg(unix)]
        if let Some((_, permissions)) = &mut self.found {
            use std::os::unix::fs::PermissionsExt;
            permissions.set_mode(permissions.mode() & 0o600);
        }
    }

    /// Whole or not at all; with no `text`, it is removed. Returns the backup, if there is a folder
    /// for one and the file is not new.
    pub fn replace(
        &self,
        text: Option<&str>,
        backups: Option<&Path>,
    ) -> ApiResult<Option<PathBuf>> {
        let file = self.target.display();
        let failed = |error: io::Error| {
            ErrorCode::StorageFailed.says(format!(
                "{file} was not changed: {error}. Check the disk, and the permissions of its folder."
            ))
        };
        let backup = self.whole().zip(backups).map(|(old, folder)| self.back_up(old, folder));
        let backup = backup.transpose().map_err(failed)?;
        let draft = text.map(|text| self.draft(text)).transpose().map_err(failed)?;
        // No client locks its file, so the last look is as close to the rename as it can be.
        if read_if_present(&self.target).map_err(failed)?.as_deref()
            != self.whole().map(str::as_bytes)
        {
            let sentence = format!("{file} changed just now, so it was not written. Try again.");
            return Err(ErrorCode::Outdated.says(sentence));
        }
        self.swap_in(draft).map_err(failed)?;
        Ok(backup)
    }

    /// Undoes [`Self::replace`].
    pub fn revert(&self) -> io::Result<()> {
        self.swap_in(self.exists().then(|| self.draft(self.text())).transpose()?)
    }

    fn swap_in(&self, draft: Option<tempfile::NamedTempFile>) -> io::Result<()> {
        match draft {
            Some(draft) => put_in_place(draft, &self.target),
            None => fs::remove_file(&self.target),
        }
    }

    fn whole(&self) -> Option<&str> {
        self.found.as_ref().map(|(text, _)| text.as_str())
    }

    fn draft(&self, text: &str) -> io::Result<tempfile::NamedTempFile> {
        let folder = self.target.parent().unwrap_or(Path::new("."));
        create_private_folder(folder)?;
        let mut draft = tempfile::Builder::new().prefix(".sigil").tempfile_in(folder)?;
        if let Some((old, permissions)) = &self.found {
            draft.as_file().set_permissions(permissions.clone())?;
            if old.starts_with(BOM) {
                write!(draft, "{BOM}")?;
            }
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(draft)
    }

    /// They are numbered, since a clock can go back.
    fn back_up(&self, text: &str, folder: &Path) -> io::Result<PathBuf> {
        create_private_folder(folder)?;
        let numbered = |entry: fs::DirEntry| {
            Some((entry.file_name().to_str()?.split_once('-')?.0.parse().ok()?, entry.path()))
        };
        let mut earlier: Vec<(u32, _)> =
            fs::read_dir(folder)?.flatten().filter_map(numbered).collect();
        earlier.sort();
        let number = earlier.last().map_or(1, |(last, _)| last.saturating_add(1));
        let name = self.target.file_name().unwrap_or_default().to_string_lossy();
        let backup = folder.join(format!("{number:04}-{}", name.trim_start_matches('.')));
        write_atomically(&backup, text.as_bytes())?;
        for (_, old) in earlier.iter().rev().skip(BACKUPS_KEPT - 1) {
            fs::remove_file(old)?;
        }
        Ok(backup)
    }
}

/// Unlike `canonicalize`, this follows a link to a file that is yet to be made.
fn follow(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), next);
    chain.take(MOST_LINKS).last().unwrap_or_else(|| path.to_owned())
}
