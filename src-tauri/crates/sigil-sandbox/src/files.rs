//! What `node:fs` asks of the parent. No request leaves anything open, so none depends on another.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// The most that one [`FileAction::Read`] gives.
pub const MAX_FILE_READ: usize = 4 << 20;

/// The most that one [`FileAction::Write`] takes.
pub const MAX_FILE_WRITE: usize = 30 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRequest {
    /// As the script gave it. It may be relative, or begin with `~`.
    pub path: String,
    pub action: FileAction,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileAction {
    /// Gives fewer bytes only at the file's end, or past [`MAX_FILE_READ`].
    Read {
        offset: u64,
        length: u64,
    },
    Write {
        data: Bytes,
        mode: WriteMode,
    },
    /// Of a link's target, or with `follow` off of the link.
    Stat {
        follow: bool,
    },
    /// Fails unless it is there and, with `write`, may be changed.
    Access {
        write: bool,
    },
    List,
    /// With `recursive`, gives the first folder that it made, if it made any.
    MakeFolder {
        recursive: bool,
    },
    /// Takes away the permissions of all but its owner.
    MakePrivate,
    Remove(Removal),
    Rename {
        to: String,
    },
    Copy {
        to: String,
        mode: WriteMode,
    },
    RealPath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WriteMode {
    /// The file has all its old content or all the new, whatever happens meanwhile.
    Replace,
    Append,
    /// Fails if the file is there.
    Create,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Removal {
    File,
    EmptyFolder,
    /// A file, or a folder with all that is in it.
    Tree,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FileReply {
    Done,
    /// `stat` is of the file that was read, so that a reader can tell if it is replaced between parts.
    Read {
        data: Bytes,
        stat: FileStat,
    },
    Stat(FileStat),
    Entries(Vec<(String, FileKind)>),
    Path(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileKind {
    File,
    Folder,
    Link,
    Other,
}

/// Times are in milliseconds since the epoch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileStat {
    pub kind: FileKind,
    pub size: u64,
    /// 0 on a system that does not tell.
    pub inode: u64,
    pub is_read_only: bool,
    pub accessed: f64,
    pub modified: f64,
    pub created: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileError {
    /// As in `ENOENT`.
    pub code: String,
    /// As in `no such file or directory`.
    pub reason: String,
}

impl FileError {
    pub fn new(code: &str, reason: impl Into<String>) -> Self {
        Self { code: code.to_owned(), reason: reason.into() }
    }
}
