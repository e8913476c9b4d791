//! The code that runs on Cloudflare (the guard, the dispatcher and the gateway), and the layout of
//! each upload. It does no I/O. `docs/developers.md` describes what the two ends say to each other.

mod program;
mod script;
#[cfg(test)]
mod tests;

pub use program::{Binding, Imports, Package, Program, Schedule, Source, Unit, Unsupported};
pub use script::{MODULE_TYPE, Module, Script};
