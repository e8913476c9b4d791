//! What the app and a database's process say to each other, in the same frames as the sandbox.

use std::io;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

/// Of one read from a pipe.
pub const CHUNK: usize = 64 << 10;
pub const RESULT_BYTES: usize = 25 << 20;
/// All that SQLite may allocate, with what it sorts and what it may have to undo.
pub const MEMORY_BYTES: usize = 512 << 20;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Run {
        client: Client,
        most_bytes: u64,
        statements: Bytes,
    },
    Commit,
    /// Moves all of the log into the file, which can then be copied.
    Checkpoint,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    /// As JSON.
    pub tables: Result<Bytes, SqlError>,
    /// The statements have changed something. Until the app says so, ending the process undoes that.
    pub awaits_commit: bool,
    pub size: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Client {
    Capability,
    /// Gets only the first rows, and exact integers.
    Owner {
        may_write: bool,
    },
}

/// Each is worded as the rest of a sentence, and SQLite's own as D1 words them.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub enum SqlError {
    #[error("{0}")]
    Refused(String),
    #[error("it would change the database")]
    WouldWrite,
    #[error("it ran for longer than the call may, so it was stopped and changed nothing")]
    Stopped,
    #[error("it needs more than {} MB of memory: SQLITE_NOMEM", MEMORY_BYTES >> 20)]
    OutOfMemory,
    #[error("the agent's databases are full (agents.d1_quota_mb), or the disk is: SQLITE_FULL")]
    Full,
    #[error("an agent can have at most {0} databases")]
    TooMany(usize),
    #[error("the result is over {} MB. Ask for fewer rows or columns at once", RESULT_BYTES >> 20)]
    TooLarge,
    #[error("the database's file or process cannot be used ({0})")]
    Unusable(String),
}

impl From<io::Error> for SqlError {
    fn from(error: io::Error) -> Self {
        Self::Unusable(error.to_string())
    }
}
