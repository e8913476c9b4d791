//! Where a path leads.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf, Prefix};

/// With `user_home` in place of a `~` at its start.
pub fn expand(path: &Path, user_home: &Path) -> PathBuf {
    path.strip_prefix("~")
        .map_or_else(|_| path.into(), |rest| user_home.join(rest).components().collect())
}

/// With every link followed, as far as the path exists.
pub fn real(path: &Path) -> PathBuf {
    // From the top, so that a long text that is no path costs one look.
    let parts: Vec<_> = path.ancestors().filter(|it| !it.as_os_str().is_empty()).collect();
    let existing: Vec<_> = parts.into_iter().rev().take_while(|it| it.exists()).collect();
    let found = existing.into_iter().rev().find_map(|known| {
        let rest = path.strip_prefix(known).ok()?;
        Some(dunce::canonicalize(known).ok()?.join(rest).components().collect())
    });
    found.unwrap_or_else(|| path.to_owned())
}

/// Takes each `..` out, with the step before it, as `path.resolve` does.
pub fn normalize(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for step in path.components() {
        match step {
            Component::ParentDir => _ = plain.pop(),
            step => plain.push(step),
        }
    }
    plain
}

/// The rest of `path` after `folder`, by their names alone. Windows takes no notice of case.
pub fn within<'a>(path: &'a Path, folder: &Path) -> Option<&'a Path> {
    let folded = |step: Component<'_>| step.as_os_str().to_string_lossy().to_lowercase();
    let mut rest = path.components();
    let begins_with = |step| {
        rest.next().is_some_and(|own| own == step || cfg!(windows) && folded(own) == folded(step))
    };
    folder.components().all(begins_with).then_some(rest.as_path())
}

/// False for what Windows reaches by a name that begins with `\\`: a share, a device or a raw path.
pub fn is_on_a_drive(path: &Path) -> bool {
    !matches!(path.components().next(), Some(Component::Prefix(it)) if !matches!(it.kind(), Prefix::Disk(_)))
}

/// Windows takes `aux.txt` for a device, `a:b` for a hidden part of the file `a`, and `a.` for `a`.
pub fn is_file_name(name: &OsStr) -> bool {
    let mut raw = OsString::from(r"\\?\C:\");
    raw.push(name);
    is_on_a_drive(dunce::simplified(raw.as_ref()))
}
