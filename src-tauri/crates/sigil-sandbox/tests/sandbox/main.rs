//! Drives a real child process through the crate's public surface.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a helper that fails should fail its test")]

mod bindings;
mod calls;
mod containment;
mod fetch;
mod lifetime;
mod loading;
mod logs;
#[cfg(unix)]
mod process;
mod rig;
mod streaming;
mod workerd;
