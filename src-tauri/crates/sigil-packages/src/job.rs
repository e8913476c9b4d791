//! What the app and the bundler's process say to each other: a line of JSON each way.

use serde::{Deserialize, Serialize};

/// In the folder that the child works in, where it leaves the bundle.
pub const OUTPUT: &str = "packages.js";

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub packages: Vec<Tarball>,
    /// The module to bundle.
    pub entry: String,
    /// Those of the entry, from 1, whose module may be missing.
    pub optional_lines: Vec<usize>,
    pub unpacked_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Tarball {
    pub file: String,
    /// Where it is unpacked.
    pub path: String,
    /// As in `yaml@2.8.1`.
    pub label: String,
    /// By the capability itself.
    pub is_imported: bool,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    /// The packages unpack to more than this.
    TooLarge(u64),
    /// An imported package, which was to be unpacked here, is an addon.
    Native {
        path: String,
    },
    /// This line of the entry, from 1, names a module or an export that its package lacks.
    Entry {
        line: usize,
        missing_export: Option<String>,
    },
    /// The disk takes no more, for this reason.
    Storage(String),
    Other(String),
}
