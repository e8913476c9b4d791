//! Bounds a folder of files that can be made again, such as bytecode or downloaded packages.

use std::fs;
use std::path::Path;
use std::time::Duration;

/// Keeps the most recently modified files that fit in `room` bytes, and none older than `max_age`.
pub fn prune_cache(folder: &Path, room: u64, max_age: Duration) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let described = entries.filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    });
    let mut files: Vec<_> = described.collect();
    files.sort();
    let mut total = 0;
    for (modified, size, path) in files.into_iter().rev() {
        total += size;
        if total > room || modified.elapsed().is_ok_and(|age| age > max_age) {
            let _ = fs::remove_file(path);
        }
    }
}
