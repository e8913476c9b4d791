//! The app's own child processes: the sandbox, the bundler, the databases and the local models.
//!
//! Each reads what strangers wrote. So the parent gives it nothing but its pipes ([`command`]), and the
//! child gives up all that it does not need ([`confine`]).

mod confine;
mod spawn;

pub use confine::{Needs, admit, confine, limit_memory};
#[cfg(windows)]
pub use spawn::NO_WINDOW;
pub use spawn::{Spawned, command, spawn};
