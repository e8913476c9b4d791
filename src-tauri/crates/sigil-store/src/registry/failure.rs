//! Why the database fails, and what the owner can do about it.

use sigil_api::error::{ApiError, ErrorCode};
use sqlx::migrate::MigrateError;

// SQLite's primary result codes.
const BUSY: u32 = 5;
const READ_ONLY: u32 = 8;
const IO_ERROR: u32 = 10;
const CORRUPT: u32 = 11;
const FULL: u32 = 13;
const CANNOT_OPEN: u32 = 14;
const NOT_A_DATABASE: u32 = 26;

/// Each is a clause in which "it" is the database.
#[derive(Debug, thiserror::Error)]
pub enum RegistryError {
    #[error("its disk is full")]
    Full,
    #[error("its disk is full or failing ({0})")]
    Disk(String),
    #[error("it or its folder cannot be written ({0})")]
    Unwritable(String),
    #[error("another program has locked it")]
    Locked,
    #[error("it is too busy to answer, as while a large one is checked after a start")]
    Busy,
    #[error("it is damaged ({0})")]
    Damaged(String),
    #[error("it holds a record that cannot be read ({0})")]
    Unreadable(String),
    #[error("a newer version of Sigil Console has written it")]
    FromTheFuture,
    #[error("no backup could be made before its upgrade, since {0}")]
    NoBackup(Box<Self>),
    #[error("its upgrade has failed ({0})")]
    Migration(MigrateError),
    #[error(transparent)]
    Other(sqlx::Error),
}

impl RegistryError {
    /// Whether a smaller or another write would fail as well.
    pub fn stops_every_write(&self) -> bool {
        matches!(self, Self::Unwritable(_) | Self::Locked | Self::Busy | Self::Damaged(_))
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Full => "Make room on the disk that holds SIGIL_HOME.",
            Self::Disk(_) | Self::Other(_) => {
                "Check the disk that holds SIGIL_HOME, and its free space."
            }
            Self::Unwritable(_) => "Make SIGIL_HOME and its files writable, and restart the app.",
            Self::Locked => "Close that program.",
            Self::Busy => "Try again.",
            Self::Damaged(_) | Self::Unreadable(_) => {
                "Quit the app, and move sigil.db, sigil.db-wal and sigil.db-shm out of SIGIL_HOME. \
                 Then `sigil import` your last export, or save what is left with sqlite3's `.dump`, \
                 as docs/data.md shows."
            }
            Self::FromTheFuture => {
                "Install that version again, or go back to a before-upgrade copy in backups/."
            }
            Self::NoBackup(cause) => cause.remedy(),
            Self::Migration(_) => {
                "Go back to the earlier version, with the before-upgrade copy in backups/."
            }
        }
    }
}

impl From<sqlx::Error> for RegistryError {
    fn from(error: sqlx::Error) -> Self {
        if matches!(error, sqlx::Error::PoolTimedOut) {
            return Self::Busy;
        }
        let Some(failure) = error.as_database_error() else { return Self::Other(error) };
        let said = failure.message().to_owned();
        match failure.code().and_then(|code| code.parse::<u32>().ok()).map(|code| code & 0xFF) {
            Some(FULL) => Self::Full,
            Some(IO_ERROR) => Self::Disk(said),
            Some(READ_ONLY | CANNOT_OPEN) => Self::Unwritable(said),
            Some(BUSY) => Self::Locked,
            Some(CORRUPT | NOT_A_DATABASE) => Self::Damaged(said),
            _ => Self::Other(error),
        }
    }
}

impl From<std::io::Error> for RegistryError {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::*;
        match error.kind() {
            StorageFull | QuotaExceeded => Self::Full,
            PermissionDenied | ReadOnlyFilesystem => Self::Unwritable(error.to_string()),
            _ => Self::Disk(error.to_string()),
        }
    }
}

impl From<MigrateError> for RegistryError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::Execute(cause) => cause.into(),
            MigrateError::ExecuteMigration(cause, version) => match cause.into() {
                Self::Other(cause) => {
                    Self::Migration(MigrateError::ExecuteMigration(cause, version))
                }
                known => known,
            },
            other => Self::Migration(other),
        }
    }
}

impl From<RegistryError> for ApiError {
    fn from(error: RegistryError) -> Self {
        tracing::error!(%error, "the database failed");
        ErrorCode::StorageFailed.says(format!(
            "The database failed, and nothing was changed: {error}. {}",
            error.remedy()
        ))
    }
}
