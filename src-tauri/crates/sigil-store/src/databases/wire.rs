//! What the app and a database's process say to each other.
//!
//! A message is two frames, each after its length: the JSON of a [`Request`] and the statements, or
//! that of a [`Reply`] and the tables.

use std::io;

use serde::{Deserialize, Serialize};

pub const RESULT_BYTES: usize = 25 << 20;
/// All that SQLite may allocate, with what it sorts and what it may have to undo.
pub const MEMORY_BYTES: usize = 512 << 20;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Run {
        client: Client,
        most_bytes: u64,
    },
    Commit,
    /// Moves all of the log into the file, which can then be copied.
    Checkpoint,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub error: Option<SqlError>,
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

/// All of a message but its second frame's content.
pub fn head(header: &impl Serialize, content: &[u8]) -> io::Result<Vec<u8>> {
    let length = |frame: &[u8]| (frame.len() as u64).to_be_bytes();
    let header = serde_json::to_vec(header)?;
    Ok([&length(&header)[..], &header, &length(content)].concat())
}
