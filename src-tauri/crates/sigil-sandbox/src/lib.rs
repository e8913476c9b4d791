//! Runs capabilities in a supervised child process.

mod contract;

pub use contract::*;
