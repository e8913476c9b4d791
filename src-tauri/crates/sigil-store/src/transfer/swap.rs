//! Puts a finished import in the place of the data in use.
//!
//! Each step is a rename, and the name of the import's folder says how far they have got. So a swap
//! that is cut off at any point is finished by the next start, and none of that data is deleted.

use std::path::Path;
use std::{fs, io};

use sigil_api::wire::Imported;
use sigil_base::files::{create_private_folder, rename};
use sigil_base::home::Home;

use super::{EXPORTED, IMPORTED, backups, record};

/// Deleted at each start, so it has a name that no folder of the owner's would have.
pub(super) const SCRATCH: &str = "transfer.scratch";
/// The import is complete, and the old data is on its way out.
const STAGED: &str = "import.staged";
/// The old data is out, and the import is on its way in.
const CLEARED: &str = "import.cleared";

/// What belongs to the data. The rest belongs to the machine: the owner's token, logs, models.
const DATA: [&str; 12] = [
    "sigil.db",
    "sigil.db-wal",
    "sigil.db-shm",
    "config.yaml",
    "config.last-good.yaml",
    "secrets.key",
    "sharing.key",
    "agents",
    "schemas",
    "databases",
    EXPORTED,
    IMPORTED,
];

/// From here on the import will happen.
pub fn stage(unpacked: &Path, home: &Home) -> io::Result<()> {
    sync(unpacked)?;
    rename(unpacked, &home.path().join(STAGED))?;
    sync(home.path())
}

/// Only with the home locked, and no console open on it.
pub fn finish(home: &Home) -> io::Result<()> {
    let staged = home.path().join(STAGED);
    let cleared = home.path().join(CLEARED);
    if staged.exists() {
        let receipt: Imported = record(&staged, IMPORTED)
            .ok_or_else(|| io::Error::other(format!("{STAGED}/{IMPORTED} cannot be read")))?;
        // By its name alone, in case the home has been moved since.
        let name = Path::new(&receipt.backup).file_name().unwrap_or_default();
        let backup = home.backup_folder().join(name);
        create_private_folder(&backup)?;
        move_data(home.path(), &backup)?;
        rename(&staged, &cleared)?;
        sync(home.path())?;
    }
    if cleared.exists() {
        move_data(&cleared, home.path())?;
        if let Some(receipt) = record::<Imported>(home.path(), IMPORTED) {
            backups::prune(home, Path::new(&receipt.backup));
        }
        fs::remove_dir_all(&cleared)?;
        tracing::info!("import finished");
    }
    let _ = fs::remove_dir_all(home.path().join(SCRATCH));
    Ok(())
}

fn move_data(from: &Path, to: &Path) -> io::Result<()> {
    for name in DATA.into_iter().filter(|name| from.join(name).symlink_metadata().is_ok()) {
        move_one(from, to, name)?;
    }
    sync(to).and_then(|()| sync(from))
}

fn move_one(from: &Path, to: &Path, name: &str) -> io::Result<()> {
    let old = from.join(name);
    let new = to.join(name);
    // A relative link, as dotfile managers make them, would lead nowhere from another folder.
    #[cfg(unix)]
    if let Some(target) = fs::read_link(&old).ok().filter(|target| target.is_relative()) {
        let _ = fs::remove_file(&new);
        std::os::unix::fs::symlink(from.join(target), &new)?;
        return fs::remove_file(old);
    }
    rename(&old, &new)
}

/// Windows cannot open a folder, and journals a rename by itself.
fn sync(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
}
