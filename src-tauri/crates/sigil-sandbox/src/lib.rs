//! Runs capabilities in a supervised child process.
//!
//! `parent` is the handle that the rest of the product holds, `child` is the process itself, and
//! `wire` is all that the two have in common. `docs/developers.md` explains the design.

mod cache_folder;
#[cfg(feature = "engine")]
mod child;
mod contract;
mod files;
mod parent;
mod wire;

pub use cache_folder::prune_cache;
#[cfg(feature = "engine")]
pub use child::{read_groups_from, run_child};
pub use contract::*;
pub use files::*;
pub use parent::{Instance, Sandbox};
pub use wire::frame;

/// The hidden subcommand that makes the `sigil` program the sandbox.
pub const SANDBOX_MODE: &str = "__sandbox";
