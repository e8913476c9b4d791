//! What Sigil Console keeps: the database and its copy in memory, secrets, KV, capabilities' logs,
//! and the export.
//!
//! It must not know how a call is served. Only [`registry`] holds SQL.

pub mod capability_log;
pub mod catalog;
pub mod databases;
pub mod folders;
pub mod inbox;
pub mod kv;
pub mod registry;
pub mod secrets;
pub mod transfer;
