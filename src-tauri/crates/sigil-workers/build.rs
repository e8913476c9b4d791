//! Bundles the TypeScript under `js/` into `OUT_DIR`.

#[path = "../sigil-sandbox/build/npm.rs"]
mod npm;

use std::process::ExitCode;

/// The guard shares the sandbox's `console` and its way to `scheduled`, so the copy keeps the two packages side by side.
const SOURCES: [&str; 4] = [
    "sigil-workers/js/src",
    "sigil-sandbox/js/src/console",
    "sigil-sandbox/js/src/shared/scheduled.ts",
    "sigil-sandbox/js/src/shared/webidl.ts",
];

fn main() -> ExitCode {
    npm::bundle("sigil-workers/js", &SOURCES, "bundles")
}
