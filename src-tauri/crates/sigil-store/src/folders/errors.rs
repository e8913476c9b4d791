//! The system's errors, as Node.js names and words them.

use std::io::{self, ErrorKind};

use sigil_sandbox::FileError;

pub fn describe(error: io::Error) -> FileError {
    let (code, reason) = match error.kind() {
        ErrorKind::NotFound => ("ENOENT", "no such file or directory"),
        // cap-std's own refusal has no code of the system's.
        ErrorKind::PermissionDenied if error.get_ref().is_some() => {
            ("EACCES", "it is a link that is absolute, or that leads out of the granted folder")
        }
        ErrorKind::PermissionDenied => ("EACCES", "permission denied"),
        ErrorKind::AlreadyExists => ("EEXIST", "file already exists"),
        ErrorKind::NotADirectory => ("ENOTDIR", "not a directory"),
        ErrorKind::IsADirectory => ("EISDIR", "illegal operation on a directory"),
        ErrorKind::DirectoryNotEmpty => ("ENOTEMPTY", "directory not empty"),
        ErrorKind::ReadOnlyFilesystem => ("EROFS", "read-only file system"),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => ("ENOSPC", "no space left on device"),
        ErrorKind::FileTooLarge => ("EFBIG", "file too large"),
        ErrorKind::CrossesDevices => ("EXDEV", "cross-device link not permitted"),
        ErrorKind::InvalidFilename => ("ENAMETOOLONG", "name too long"),
        ErrorKind::ResourceBusy => ("EBUSY", "resource busy or locked"),
        ErrorKind::InvalidInput => return FileError::new("EINVAL", error.to_string()),
        _ => return FileError::new("EIO", error.to_string()),
    };
    FileError::new(code, reason)
}
