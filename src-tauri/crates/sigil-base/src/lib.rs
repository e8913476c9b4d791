//! What every part of Sigil Console stands on: the settings, the model of a capability, the clock,
//! events and the audit log, the home folder, tokens, and the handling of bodies and headers.
//!
//! It must not know the database, nor how a call is served.

pub mod access;
pub mod audit;
pub mod body;
pub mod capability;
pub mod clock;
pub mod config;
pub mod events;
pub mod fallback;
pub mod files;
pub mod headers;
pub mod history;
pub mod holds;
pub mod home;
pub mod http_client;
pub mod instance;
pub mod keyed_mutex;
pub mod logging;
pub mod masking;
pub mod paths;
pub mod user;
pub mod work;
pub mod worker;
