//! Time limits that a pause of this process does not use up.
//!
//! The clock runs on while the process is stopped. So a limit is slept off in short steps, and only
//! the steps are counted: a pause takes one of them at most.

use std::time::Duration;

const STEP: Duration = Duration::from_secs(1);

pub struct Elapsed;

pub async fn sleep(mut span: Duration) {
    while !span.is_zero() {
        let step = span.min(STEP);
        tokio::time::sleep(step).await;
        span -= step;
    }
}

pub async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Result<T, Elapsed> {
    tokio::select! {
        biased;
        result = work => Ok(result),
        () = sleep(limit) => Err(Elapsed),
    }
}
