//! Starts the bundler's process, and takes its answer.

use std::path::Path;

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_process::Spawned;
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::oneshot;

use crate::job::{Failure, Job, OUTPUT};
use crate::{BUNDLER_MODE, failed, too_large};

const ANSWER_BYTES: u64 = 64 << 10;

/// Dropping the future closes the child's input, at which it ends esbuild and itself.
pub async fn run(
    program: &Path,
    work: TempDir,
    job: &Job,
    limit: u64,
) -> ApiResult<Result<String, Failure>> {
    let mut command = sigil_process::command(program);
    let Spawned { mut child, stdin: mut input, stdout: output } =
        sigil_process::spawn(command.arg(BUNDLER_MODE).current_dir(work.path())).map_err(failed)?;

    let bundle = work.path().join(OUTPUT);
    let (_in_use, released) = oneshot::channel::<()>();
    tokio::spawn(async move {
        let _ = tokio::join!(child.wait(), released);
        tokio::task::spawn_blocking(|| drop(work));
    });

    let line = serde_json::to_string(job).map_err(failed)? + "\n";
    input.write_all(line.as_bytes()).await.map_err(failed)?;
    let mut answer = Vec::new();
    output.take(ANSWER_BYTES).read_to_end(&mut answer).await.map_err(failed)?;
    match serde_json::from_slice(&answer) {
        Ok(Ok(())) => {}
        Ok(Err(failure)) => return Ok(Err(failure)),
        Err(_) => {
            return Err(
                ErrorCode::SandboxFailed.says("the bundler's process ended without an answer")
            );
        }
    }
    // The child has parsed strangers' files, so a link that it left is not followed.
    let metadata = tokio::fs::symlink_metadata(&bundle).await.map_err(failed)?;
    if !metadata.is_file() {
        return Err(failed("the bundle is not a file"));
    }
    if metadata.len() > limit {
        return Err(too_large("what it takes from its packages is", limit, "packages.bundle_mb"));
    }
    tokio::fs::read_to_string(bundle).await.map(Ok).map_err(failed)
}
