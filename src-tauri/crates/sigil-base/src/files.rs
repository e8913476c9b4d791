use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

const DRAFT_PREFIX: &str = ".sigil-draft";

/// Replaces a file whole or not at all, durably, readable by its owner alone. A symlink is followed,
/// so that a file kept among dotfiles stays there.
pub fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let target = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut draft = draft_in(folder_of(&target))?;
    draft.write_all(contents)?;
    put_in_place(draft, &target)
}

/// It goes when it is dropped, or after a crash by [`remove_drafts`].
pub fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder)
}

pub fn put_in_place(draft: NamedTempFile, target: &Path) -> io::Result<()> {
    draft.as_file().sync_all()?;
    let mut draft = Some(draft);
    when_free(|| {
        let moved = draft.take().ok_or(io::ErrorKind::NotFound)?.persist(target);
        moved.map(drop).map_err(|failure| {
            draft = Some(failure.file);
            failure.error
        })
    })?;
    // Windows cannot open a folder, and journals the rename by itself.
    #[cfg(unix)]
    std::fs::File::open(folder_of(target))?.sync_all()?;
    Ok(())
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    when_free(|| std::fs::rename(from, to))
}

/// Windows refuses to move a file that is open, or a folder that holds one. Virus scanners open each new
/// file for a moment, so there a refusal is tried again for a while.
fn when_free<T>(mut change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let mut pauses = (0..11).map(|step| Duration::from_millis(1 << step)).filter(|_| cfg!(windows));
    loop {
        let outcome = change();
        let code = outcome.as_ref().err().and_then(io::Error::raw_os_error);
        match (code, pauses.next()) {
            (Some(ACCESS_DENIED | SHARING_VIOLATION), Some(pause)) => std::thread::sleep(pause),
            _ => return outcome,
        }
    }
}

/// Only while nothing is being written there.
pub(crate) fn remove_drafts(folder: &Path) {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    for draft in entries.filter(|it| it.file_name().to_string_lossy().starts_with(DRAFT_PREFIX)) {
        let _ = std::fs::remove_file(draft.path());
    }
}

/// Past a limit on the size of files, a write then fails as on a full disk, where Unix would kill us.
pub fn outlive_size_limit() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        const SIGXFSZ: i32 = 25;
        // The handler stays when its stream is dropped.
        let _ = signal(SignalKind::from_raw(SIGXFSZ));
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new("."))
}

/// With any folders above it that are missing. On Windows the per-user folders are private already.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// `None` when there is no such file.
pub fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
