//! What a version runs, as it was made from the source at the deploy.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sigil_sandbox::Imports;

#[derive(Clone)]
pub struct Code {
    /// The source without its types and imports, on the same lines.
    pub javascript: Arc<str>,
    pub imports: Option<Imports>,
}

/// What a manifest says of a version's npm packages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Packages {
    /// A [`Bundle::digest`]. So the digest of a version, and an approval of it, cover its packages' code.
    pub bundle: String,
    /// Those that the source imports, as in `yaml@2.8.1`.
    pub versions: Vec<String>,
}

/// Stored once, for all the versions that have it.
pub struct Bundle {
    /// JSON.
    pub lock: String,
    pub code: Arc<str>,
}

impl Bundle {
    pub fn digest(lock: &str, code: &str) -> String {
        hex::encode(Sha256::new().chain_update(lock).chain_update(code).finalize())
    }
}
