//! Drives a real child process through the crate's public surface.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a helper that fails should fail its test")]

mod bindings;
mod bytecode;
mod calls;
mod containment;
mod disk;
mod fetch;
mod lifetime;
mod loading;
mod logs;
mod memory;
mod node;
mod parity;
#[cfg(unix)]
mod process;
mod reading;
mod rig;
mod sharing;
mod streaming;
#[path = "../../../../../tests/e2e/support/workerd.rs"]
mod workerd;
